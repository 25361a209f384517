"""`program_id` or `num_programs` while no kernel is being traced."""

from __future__ import annotations

from pallas_lint.checks.base import Context, Rule
from pallas_lint.ir.ops import Launched, ProgramId
from pallas_lint.settings import TPU


class ProgramIdOutsideKernel(Rule):
    code, name = "PAL209", "program-id-outside-kernel"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._in_index_maps: list[ProgramId] = []  # Judged once their launch's backend is known.

    def visit_ProgramId(self, op: ProgramId) -> None:
        trace = op.trace
        if trace.launch is None and trace.launches and op.region is None:
            advice = "call it inside the kernel" + (", or use the grid's size" * (op.name == "pl.num_programs"))
            self.report(
                op.node,
                f"`{op.name}` runs here before any kernel is traced, so it raises a bare AssertionError; {advice}",
            )
        elif trace.is_index_map and op.name == "pl.program_id":
            self._in_index_maps.append(op)

    def visit_Launched(self, op: Launched) -> None:
        for call in self._in_index_maps:
            if call.owner is op.owner and op.body.backend == TPU:
                message = "`pl.program_id` in an index map fails when it is lowered for TPU"
                self.report(call.node, f"{message}; use the index map's own parameter")
