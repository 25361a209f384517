"""Rules for Triton whose conditions are in `data/requirements/`."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Stage


class ConcatenateOnTriton(RequirementRule):
    code, name = "PAL510", "concatenate-on-triton"
    stage = Stage.LOWERING
