"""A function of `jnp`, `lax` or the like is called with arguments that it does not take in the user's release."""

from __future__ import annotations

import difflib

from pallas_lint.checks.base import Rule
from pallas_lint.checks.shapes.base import is_near_a_launch
from pallas_lint.checks.wording import counted
from pallas_lint.data.signatures import ArraySignature, history
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import UNKNOWN_ITEMS, Args


def _misfit(signature: ArraySignature | None, args: Args) -> tuple[str, str] | None:
    """What the function does not do, and the advice."""
    if signature is None:
        return "does not exist", "see JAX's changelog for what replaces it"
    names = (*signature.positional, *signature.keyword_only)
    given = sum(value is not UNKNOWN_ITEMS for value in args.values)
    for keyword in args.keywords:
        if not signature.takes_keyword(keyword):
            others = [name for name in names if signature.takes_keyword(name) and name not in args.keywords]
            close = [f"write `{name}=`" for name in difflib.get_close_matches(keyword, others, 1)]
            advice = "pass it by position" if keyword in names else next(iter(close), "leave it out")
            return f"takes no keyword `{keyword}`", advice
        if keyword in signature.positional[signature.positional_only : given]:
            return f"gets `{keyword}` twice", "pass it once"
    if given > len(signature.positional) and not signature.has_varargs:
        return f"takes {counted(len(signature.positional), 'positional argument')}", "pass the others by keyword"
    missing = [name for name in names[min(given, len(signature.positional)) :] if name in signature.required]
    missing = [name for name in missing if name not in args.keywords and args.has_known_length]
    return (f"needs `{missing[0]}`", "pass it") if missing else None


class ArgumentNotTaken(Rule):
    code, name = "PAL256", "argument-not-taken"

    def wants(self, function: str) -> bool:
        return bool(history(function))

    def _possible(self, function: str) -> list[ArraySignature | None]:
        """The signatures that the user's release may have, the likeliest first; none if it is older than the table."""
        known, version = history(function), self.jax.number
        if version < min(known):
            return []
        if self.jax.assumed or version > max(known):
            return [*reversed(known.values())]
        before, after = max(each for each in known if each <= version), min(each for each in known if each >= version)
        return [known[before], known[after]]

    def visit_Call(self, call: Call) -> None:
        signatures = self._possible(call.name) if call.spelling is Spelling.CALL else []
        found = _misfit(signatures[0], call.args) if signatures else None
        if found and all(_misfit(each, call.args) for each in signatures) and is_near_a_launch(call, call.result):
            is_new = not all(_misfit(each, call.args) for each in history(call.name).values())
            claim = f"`{call.name}` {found[0]}{f' in {self.jax}' * is_new}"
            self.report(call.node, f"{claim}, so Python raises an error; {found[1]}")
