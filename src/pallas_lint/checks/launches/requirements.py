"""Rules on what a launch declares, whose conditions are in `data/requirements/`."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Spoils, Stage


class ScratchWithoutMemorySpace(RequirementRule):
    code, name = "PAL260", "scratch-without-memory-space"
    stage = Stage.DECLARING
    spoils = Spoils.WIRING
    once_for_a_launch = True


class SizeNotAnInteger(RequirementRule):
    code, name = "PAL263", "size-not-an-integer"
    stage = Stage.DECLARING


class BlockSpecUnsupported(RequirementRule):
    code, name = "PAL269", "block-spec-unsupported"
    stage = Stage.LOWERING
