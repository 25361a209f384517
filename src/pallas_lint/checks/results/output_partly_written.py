from __future__ import annotations

from pallas_lint.analyses.coverage import holes, is_needed_whole
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Launched


class OutputPartlyWritten(Rule):
    code, name = "PAL239", "output-partly-written"
    stage = Stage.RESULT

    def visit_Launched(self, op: Launched) -> None:
        for buffer, hole in holes(op):
            key = op.node, buffer.key
            if not is_needed_whole(buffer):
                self.refute(key)
            elif hole.certain and hole.axis is None:
                self.report(
                    hole.node,
                    f"No step writes {hole} of `{buffer.name}`, so it holds garbage{hole.proviso}; make the stores "
                    "and index maps cover the whole output, or alias the output to an input that has the rest",
                    dedupe_key=key,
                    on_all_paths=key,
                    about=buffer,
                )
