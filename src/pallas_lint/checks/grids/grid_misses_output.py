from __future__ import annotations

from pallas_lint.analyses.coverage import grids_of, holes, is_needed_whole
from pallas_lint.checks.base import Rule
from pallas_lint.checks.grids.grid_sizes import named, round_up, size_node, steps_for
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Launched


class GridMissesOutput(Rule):
    code, name = "PAL108", "grid-misses-output"
    stage = Stage.ACCESSING

    def visit_Launched(self, op: Launched) -> None:
        for buffer, hole in holes(op):
            if hole.axis is None or hole.run is None or not (hole.certain or self.strict):
                continue
            key = op.node, buffer.key
            if not is_needed_whole(buffer):
                self.refute(key)
                continue
            launch, place = grids_of(op)[hole.axis]
            node, size, extent = (
                size_node(launch, place),
                named(hole.run.size, "the block size"),
                named(hole.run.extent, "the dimension"),
            )
            # With a BlockSpec, Pallas pads the last block. The kernel's own slices would pass the end.
            is_blocked = not (launch.is_pipeline or (buffer.window and buffer.window.whole))
            advice = f"give it {steps_for(hole.run)}" if is_blocked else "handle the rest as well"
            if launch.is_pipeline:  # Its last copy may be rounded up to whole tiles, past the end of the array.
                advice = f"give it {steps_for(hole.run)} and pad the array to whole blocks"
            is_floor = is_blocked and op.constraints.equal(hole.axis.count, hole.run.limit // hole.run.length)
            self.report(
                node,
                f"{'Grid' if hole.certain else f'Unless {size} divides {extent}, grid'} axis {place} stops short, so "
                f"{hole} of `{buffer.name}` is never written and holds garbage; "
                f"{advice}{'' if hole.certain else ', or assert that it divides'}",
                fix=round_up(node) if is_floor else None,
                dedupe_key=node,
                on_all_paths=key,
                about=buffer,
            )
