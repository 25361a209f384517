"""A name that no release has at this place: a typo, or a name of another Pallas module."""

from __future__ import annotations

import difflib

from pallas_lint.checks.api import wording
from pallas_lint.checks.api.rewrites.names import Renaming, experimental_twin, rename, renaming_to, successor_of
from pallas_lint.checks.base import Rule
from pallas_lint.data import api
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.names import PALLAS_MODULES
from pallas_lint.versions.events import ApiName


class UnknownName(Rule):
    code = "PAL610"
    name = "unknown-name"

    def visit_ApiName(self, event: ApiName) -> None:
        if event.status.state is not api.Availability.UNKNOWN:
            return
        advice, new, is_sure = self._suggest(event)

        def fix(edit: Editor) -> None:
            if new:
                rename(edit, event, new)
            if not is_sure:
                edit.unsafe()

        message = f"`{wording.written(event)}` does not exist and raises {wording.error(event)} in {self.jax}; {advice}"
        self.report(event.node, message, fix=fix)

    def _suggest(self, event: ApiName) -> tuple[str, Renaming | None, bool]:
        """The advice, the name that a fix writes, and whether that is surely what was meant."""
        version = self.jax.number
        if twin := experimental_twin(event, version):
            new = successor_of(event, version)
            return (f"write `{new.shown}`", new, True) if new else (f"use `{twin.path}`", twin, True)
        owner, _, leaf = event.symbol.rpartition(".")
        live = [symbol for symbol in api.symbols() if api.status(symbol, version).works]
        beside = {symbol.rpartition(".")[2]: symbol for symbol in live if symbol.rpartition(".")[0] == owner}
        cased = [symbol for name, symbol in beside.items() if name.lower() == leaf.lower()]
        moved = _elsewhere(owner, leaf, live)
        imported = [symbol for symbol in moved if symbol.partition(".")[0] in event.modules]
        # A function of a backend that the file does not use is no likely meaning: `pl.sum` is not `plgpu.sum`.
        likely = [symbol for symbol in moved if symbol == f"pl.{leaf}"] or imported
        found = likely or cased or (moved if leaf[0].isupper() else [])
        if len(found) == 1:
            new = renaming_to(found[0], event, version)
            is_sure = len(cased) + len(moved) == 1 and found in (cased, imported) and ".ops" not in owner
            return f"write `{new.shown}`", new, is_sure
        found = found or moved or [beside[name] for name in difflib.get_close_matches(leaf, beside, n=1, cutoff=0.7)]
        if found:
            return f"did you mean {' or '.join(f'`{symbol}`' for symbol in found)}?", None, False
        return "check its spelling and its module (arithmetic on arrays is in `jnp` and `lax`)", None, False


def _elsewhere(owner: str, leaf: str, symbols: list[str]) -> list[str]:
    """The same name in another Pallas module, or for an example kernel, in another folder."""
    named = [symbol for symbol in symbols if symbol.endswith(f".{leaf}")]
    if owner in PALLAS_MODULES.values():
        return [symbol for symbol in named if symbol.rpartition(".")[0] in PALLAS_MODULES.values()]
    return [symbol for symbol in named if ".ops." in symbol and ".ops" in owner]
