"""The two blocks of a product follow different grid axes in the dimension that it sums over."""

from __future__ import annotations

from pallas_lint.analyses import steps
from pallas_lint.analyses.summed_blocks import BlockDimension, block_dimension
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.contractions import PRODUCTS, contraction
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Call
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.symbols import Axis, Size

_TENSOR_CORE = ("plgpu.wgmma", "plgpu.tcgen05_mma")


def _summed_dimensions(call: Call) -> list[BlockDimension | None]:
    if call.name in _TENSOR_CORE:
        return [block_dimension(call.args.get("a", 1), -1), block_dimension(call.args.get("b", 2), -2)]
    operands, dims = contraction(call)
    return [
        block_dimension(arg.value, own[0]) if own and len(own) == 1 else None
        for arg, own in zip(operands, dims, strict=True)
    ]


def _index(side: BlockDimension) -> Size:
    assert side.buffer.window and side.buffer.window.indices
    return side.buffer.window.indices[side.place]


def _extent(side: BlockDimension) -> Size | None:
    shape = side.buffer.window.array_shape if side.buffer.window else None
    return shape[side.place] if shape and side.place < len(shape) else None


def _is_summed_over(axis: Axis, launch: Launch) -> bool:
    """Whether all steps along the axis go to the same blocks of the outputs."""
    windows = [buffer.window for buffer in launch.with_role(Role.OUTPUT)]
    indices = [index for window in windows for index in (window.indices if window and window.indices else [None])]
    return (
        None not in indices
        and algebra.is_exact(*indices)
        and axis not in algebra.axes(*indices)
        and bool(windows or launch.is_pipeline)
    )


class SummedBlocksMismatch(Rule):
    code, name = "PAL283", "summed-blocks-mismatch"
    stage = Stage.RESULT
    calls = (*PRODUCTS, *_TENSOR_CORE)

    def visit_Call(self, call: Call) -> None:
        sides = [side for side in _summed_dimensions(call) if side] if call.in_kernel else []
        if len(sides) == 2 and (launch := sides[0].buffer.launch) and launch is sides[1].buffer.launch:
            for right, wrong in (sides, sides[::-1]):
                if self._strays(call, launch, right, wrong):
                    return self._report(call, launch, right, wrong)

    def _strays(self, call: Call, launch: Launch, right: BlockDimension, wrong: BlockDimension) -> bool:
        """Whether one block walks through the summed dimension along an axis, and the other does not go with it."""
        constraints, own, other = call.constraints, algebra.axes(_index(right)), algebra.axes(_index(wrong))
        if len(own) != 1 or own[0] in other or not algebra.is_exact(_index(right), _index(wrong)):
            return False
        if not (steps.has_second_step(own[0], constraints) and _is_summed_over(own[0], launch)):
            return False
        if (guards := steps.guards(call)) is None or own[0] in algebra.axes(*guards):
            return False
        first, second = _extent(right), _extent(wrong)
        is_same = None if first is None or second is None else constraints.equal(first, second)
        window = wrong.buffer.window
        is_exchanged = bool(other) and own[0] in algebra.axes(*(window.indices or () if window else ()))
        return bool(is_same) or (is_same is None and is_exchanged)

    def _report(self, call: Call, launch: Launch, right: BlockDimension, wrong: BlockDimension) -> None:
        def follows(side: BlockDimension) -> str:
            places = [str(launch.axes.index(axis)) for axis in algebra.axes(_index(side)) if axis in launch.axes]
            return f"follows grid axis {' and '.join(places)}" if places else "stays where it is"

        window = wrong.buffer.window
        assert window is not None
        self.report(
            window.results[wrong.place].node if window.results else window.site.node,
            f"Along the dimension that their product sums over, the block of `{right.buffer.name}` {follows(right)} "
            f"and that of `{wrong.buffer.name}` {follows(wrong)}, so blocks that do not belong together are "
            "multiplied; give both the same index there",
            related=[(call.node, "multiplied here")],
            about=wrong.buffer,
        )
