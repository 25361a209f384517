"""Python raises on every path to a launch, or through its kernel."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.invalid import Failure


class CertainPythonError(Rule):
    code, name = "PAL257", "certain-python-error"
    stage = Stage.TYPING
    spoils = Spoils.WIRING

    def visit_Failure(self, op: Failure) -> None:
        self.report(op.node, f"{op.reason}, so Python raises {op.exception}; {op.advice}")
