"""A BlockSpec leaves its array in HBM and also cuts it into blocks."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_tensorcore_call, label, windows
from pallas_lint.data.limits import BLOCKS_IN_EXPLICIT_HBM
from pallas_lint.model.events import Launched, Load
from pallas_lint.model.launches import Window
from pallas_lint.model.symbolic.algebra import axes
from pallas_lint.model.symbolic.facts import Facts
from pallas_lint.model.traced import Array, kind_of


class BlockedSpecInHbm(Rule):
    code = "PAL322"
    name = "blocked-spec-in-hbm"
    stage = Stage.LOWERING

    def visit_Launched(self, event: Launched) -> None:
        for buffer, window in windows(event.owner, "input", "output") if is_tensorcore_call(event) else ():
            if buffer.space == "hbm" and window.spec and (cause := _cut(window, event.facts)):
                is_explicit = kind_of(window.spec.get("memory_space")).endswith(".HBM")
                if is_explicit and not BLOCKS_IN_EXPLICIT_HBM.include(self.jax.number):
                    continue
                self.report(
                    window.spec.node,
                    f"The spec leaves {label(buffer)} in HBM but has {cause}, so TPU lowering fails; "
                    "give it only `memory_space` and slice with `.at[]` in the kernel, or drop `memory_space`",
                )


def _cut(window: Window, facts: Facts) -> str | None:
    indices = window.indices or ()
    is_loaded = any(isinstance(arg.value, Array) and isinstance(arg.value.event, Load) for arg in window.results)
    if is_loaded or axes(*indices) or any(type(index) is int and index for index in indices):
        return "an index map that is not all zeros"
    block, shape = window.block or (), window.array_shape or ()
    pairs = zip(block, shape, strict=True) if len(block) == len(shape) else ()
    if any(dim.size is not None and facts.equal(dim.size, size) is False for dim, size in pairs):
        return "a block that is not the whole array"
    return None
