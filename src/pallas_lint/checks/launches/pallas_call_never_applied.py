"""A launch that is built, and then dropped or used as if it were its result."""

from __future__ import annotations

from typing import TypeGuard

from pallas_lint.checks.base import Rule
from pallas_lint.ir.launches import GPU_KERNEL, PALLAS_CALL, PIPELINES, PL_KERNEL
from pallas_lint.ir.ops import Discard, UsedAsArray
from pallas_lint.ir.values import Native, Value


def _is_launch(value: Value) -> TypeGuard[Native]:
    return type(value) is Native and value.name in (PALLAS_CALL, PL_KERNEL, GPU_KERNEL, *PIPELINES)


class PallasCallNeverApplied(Rule):
    code, name = "PAL235", "pallas-call-never-applied"

    def visit_Discard(self, op: Discard) -> None:
        if _is_launch(op.value) and op.node is op.value.node:
            self._report(op.value, op, "which is dropped here, so the kernel never runs")

    def visit_UsedAsArray(self, op: UsedAsArray) -> None:
        if _is_launch(op.value):
            use = "returned from a jitted function" if op.by == "jit" else "used as an array"
            self._report(op.value, op, f"which is then {use}, so JAX raises an error")

    def _report(self, launch: Native, op: Discard | UsedAsArray, outcome: str) -> None:
        self.report(
            launch.node,
            f"`{launch.name}(...)` only builds a function, {outcome}; call it on the operands, as in `(...)(x, y)`",
            related=[(op.node, "used here")] if op.node is not launch.node else (),
        )
