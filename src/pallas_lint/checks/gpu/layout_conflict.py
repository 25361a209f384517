"""An array's register layout, as the kernel writes it out, does not fit what is done with the array."""

from __future__ import annotations

from pallas_lint.analyses.register_layouts import layout_name
from pallas_lint.analyses.smem_transforms import arrangement_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.launches import Region
from pallas_lint.ir.ops import Call, Load
from pallas_lint.ir.traced import Array, axis_list
from pallas_lint.ir.values import Value
from pallas_lint.settings import MOSAIC_GPU

_LOOPS = ("lax.fori_loop", "lax.while_loop", "pl.loop")
_REDUCTIONS = ("jnp.sum", "jnp.max", "jnp.min")


def _layout(value: Value) -> str:
    """The layout that the operation behind an array names, without its reductions; empty if it names none."""
    made = value.op if type(value) is Array else None
    if type(made) is Load and made.ref.buffer.space is Space.ACC:
        return "WGMMA"
    call = made.via if type(made) is Load else made
    if type(call) is not Call or not call.name.startswith("plgpu."):
        return ""
    given = call.args.get("new_layout", 1) if call.name == "plgpu.layout_cast" else call.args.get("layout")
    return layout_name(given).partition(".")[0]


def _is_tiled(layout: str) -> bool:
    return layout.startswith(("WGMMA", "TCGEN05"))


def _is_loaded_in_tiles(array: Array, call: Call) -> bool:
    """Whether it is read from tiled and swizzled SMEM, in rows that a warpgroup's layout takes."""
    found = arrangement_of(array.op.ref, call.constraints) if type(array.op) is Load and not array.op.via else None
    return bool(
        found and found.tiling and found.swizzle and array.shape and call.constraints.divides(64, array.shape[-2])
    )


class LayoutConflict(Rule):
    code, name = "PAL443", "layout-conflict"
    stage = Stage.LOWERING
    calls = (*_LOOPS, *_REDUCTIONS)

    def visit_Call(self, call: Call) -> None:
        if call.trace.backend != MOSAIC_GPU or not call.trace.finished:
            return
        if call.name in _LOOPS:
            self._check_carries(call)
        elif type(operand := call.args.get("a", 0)) is Array and operand.shape and call.is_lowered(call.result):
            self._check_reduction(call, operand, len(operand.shape))

    def _check_carries(self, call: Call) -> None:
        bodies = (part for part in (call.region or call.trace).body if type(part) is Region and part.node is call.node)
        for _, initial, following, _ in (carry for body in bodies for carry in body.carries):
            before, after = _layout(initial), _layout(following)
            if type(following) is Array and "WG_STRIDED" in (before, after) and (_is_tiled(before) or _is_tiled(after)):
                return self.report(
                    following.node,
                    f"The loop's carry starts in the layout {before} and leaves the body in {after}, so lowering "
                    "fails; give it the same layout in both places",
                )

    def _check_reduction(self, call: Call, operand: Array, rank: int) -> None:
        given = call.args.get("axis", 1)
        axes = list(range(rank)) if given is None else axis_list(given, rank) or []
        if len(axes) > 1 and _is_tiled(_layout(operand)) and call.trace.semantics == "Lane":
            self.report(
                call.node,
                f"An array in the layout {_layout(operand)} is reduced along one axis at a time under Lane semantics, "
                "so lowering fails; reduce once for each axis",
            )
        elif rank == 3 and axes in ([1], [2]) and (_is_tiled(_layout(operand)) or _is_loaded_in_tiles(operand, call)):
            self.report(
                call.node,
                "JAX takes the wrong dimension when it reduces a tiled array of rank 3, so lowering raises "
                "ValueError; reduce one matrix at a time, in a Python loop over the first axis",
            )
