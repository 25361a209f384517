"""Rules on the arguments of Pallas's functions, whose conditions are in `data/requirements/`."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import AccessRule, RequirementRule
from pallas_lint.checks.stages import Spoils, Stage


class DebugPrintFormat(RequirementRule):
    code, name = "PAL262", "debug-print-format"
    stage = Stage.LOWERING


class InvalidArgument(RequirementRule):
    code, name = "PAL264", "invalid-argument"
    stage = Stage.TRACING
    spoils = Spoils.EFFECTS


class InvalidOperand(AccessRule):
    code, name = "PAL265", "invalid-operand"
    stage = Stage.TYPING


class ArgumentNotLowered(RequirementRule):
    code, name = "PAL266", "argument-not-lowered"
    stage = Stage.LOWERING


class DtypeNotLowered(AccessRule):
    code, name = "PAL267", "dtype-not-lowered"
    stage = Stage.LOWERING


class OperandInWrongMemorySpace(RequirementRule):
    code, name = "PAL268", "operand-in-wrong-memory-space"
    stage = Stage.TRACING
    spoils = Spoils.EFFECTS
