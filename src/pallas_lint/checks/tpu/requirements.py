"""Rules for a TensorCore whose conditions are in `data/requirements/`."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Stage


class PrngMisuse(RequirementRule):
    code, name = "PAL340", "prng-misuse"
    stage = Stage.LOWERING
