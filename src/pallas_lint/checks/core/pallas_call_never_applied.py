"""A launch that is built, and then dropped or used as if it were its result."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.model.events import Discard, UsedAsArray
from pallas_lint.model.launches import GPU_KERNEL, PALLAS_CALL, PIPELINES, PL_KERNEL
from pallas_lint.model.values import Native, Value


def _is_launch(value: Value) -> bool:
    return type(value) is Native and value.name in (PALLAS_CALL, PL_KERNEL, GPU_KERNEL, *PIPELINES)


class PallasCallNeverApplied(Rule):
    code, name = "PAL235", "pallas-call-never-applied"

    def visit_Discard(self, event: Discard) -> None:
        if _is_launch(event.value) and event.node is event.value.node:
            self._report(event.value, event, "which is dropped here, so the kernel never runs")

    def visit_UsedAsArray(self, event: UsedAsArray) -> None:
        if _is_launch(event.value):
            use = "returned from a jitted function" if event.by == "jit" else "used as an array"
            self._report(event.value, event, f"which is then {use}, so JAX raises an error")

    def _report(self, launch: Native, event: Discard | UsedAsArray, outcome: str) -> None:
        self.report(
            launch.node,
            f"`{launch.name}(...)` only builds a function, {outcome}; call it on the operands, as in `(...)(x, y)`",
            related=[(event.node, "used here")] if event.node is not launch.node else (),
        )
