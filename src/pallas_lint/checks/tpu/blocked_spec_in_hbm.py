"""A BlockSpec leaves its array in HBM and also cuts it into blocks."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_tensorcore_call, label, windows
from pallas_lint.data.limits import BLOCKS_IN_EXPLICIT_HBM
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.launches import BlockMapping
from pallas_lint.ir.ops import Launched, Load
from pallas_lint.ir.traced import Array, kind_of
from pallas_lint.symbolic.algebra import axes
from pallas_lint.symbolic.constraints import Constraints


class BlockedSpecInHbm(Rule):
    code = "PAL322"
    name = "blocked-spec-in-hbm"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        for buffer, window in windows(op.owner, Role.INPUT, Role.OUTPUT) if is_tensorcore_call(op) else ():
            if buffer.space is Space.HBM and window.spec and (cause := _cut(window, op.constraints)):
                is_explicit = kind_of(window.spec.get("memory_space")).endswith(".HBM")
                if is_explicit and not BLOCKS_IN_EXPLICIT_HBM.include(self.jax.number):
                    continue
                self.report(
                    window.spec.node,
                    f"The spec leaves {label(buffer)} in HBM but has {cause}, so TPU lowering fails; "
                    "give it only `memory_space` and slice with `.at[]` in the kernel, or drop `memory_space`",
                )


def _cut(window: BlockMapping, constraints: Constraints) -> str | None:
    indices = window.indices or ()
    is_loaded = any(isinstance(arg.value, Array) and isinstance(arg.value.op, Load) for arg in window.results)
    if is_loaded or axes(*indices) or any(type(index) is int and index for index in indices):
        return "an index map that is not all zeros"
    block, shape = window.block or (), window.array_shape or ()
    pairs = zip(block, shape, strict=True) if len(block) == len(shape) else ()
    if any(dim.size is not None and constraints.equal(dim.size, size) is False for dim, size in pairs):
        return "a block that is not the whole array"
    return None
