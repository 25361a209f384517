"""`program_id` or `num_programs` while no kernel is being traced."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.model.events import ProgramId


class ProgramIdOutsideKernel(Rule):
    code, name = "PAL209", "program-id-outside-kernel"

    def visit_ProgramId(self, event: ProgramId) -> None:
        trace = event.trace
        if trace.launch is None and trace.launches and event.region is None:
            advice = "call it inside the kernel" + (", or use the grid's size" * (event.name == "pl.num_programs"))
            self.report(
                event.node,
                f"`{event.name}` runs here before any kernel is traced, so it raises a bare AssertionError; {advice}",
            )
        elif trace.is_index_map and event.owner is not None and event.name == "pl.program_id":
            self.report(
                event.node,
                "`pl.program_id` in an index map traces, then fails in lowering; use the index map's own parameter",
            )
