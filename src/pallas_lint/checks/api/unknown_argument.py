"""A keyword that the callable takes in no release: a typo, or an option of something else."""

from __future__ import annotations

import difflib

from pallas_lint.checks.api.base import ArgumentRule
from pallas_lint.data import api
from pallas_lint.data.api_usages import PARAMS_CLASSES
from pallas_lint.versions.events import ApiArgument

# What is often meant for a launcher, by a keyword of something that the launcher is given.
_HOLDERS = {
    "pltpu.PrefetchScalarGridSpec": "grid_spec",
    **dict.fromkeys(PARAMS_CLASSES.values(), "compiler_params"),
}


class UnknownArgument(ArgumentRule):
    code = "PAL611"
    name = "unknown-argument"
    state = api.Availability.UNKNOWN

    def report_argument(self, event: ApiArgument) -> None:
        message = f"`{event.callee}` has no argument `{event.keyword}` and raises TypeError in {self.jax}"
        self.report(event.node, f"{message}; {self._advice(event)}")

    def _keywords(self, symbol: str) -> frozenset[str]:
        signature = api.signature(symbol, self.jax.number)
        return signature.keywords if signature else frozenset()

    def _advice(self, event: ApiArgument) -> str:
        known = self._keywords(event.callee)
        for holder, parameter in _HOLDERS.items():
            if event.keyword in self._keywords(holder):
                if parameter in known:
                    return f"write `{parameter}={holder}({event.keyword}=...)`"
                if event.callee.endswith("CompilerParams") and parameter == "compiler_params":
                    return f"it is an option of `{holder}`, for another backend"
        if event.callee.endswith("CompilerParams") and event.keyword in self._keywords("pl.pallas_call"):
            return "give it to the launcher, beside `compiler_params`"
        free = sorted(name for name in known - (event.others or set()) if not name.startswith("_"))
        if close := difflib.get_close_matches(event.keyword, free, n=1):
            return f"did you mean `{close[0]}`?"
        return f"it takes {', '.join(f'`{name}`' for name in free)}" if 0 < len(free) <= 8 else "leave it out"
