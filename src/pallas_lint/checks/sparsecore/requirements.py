"""Rules for SparseCore whose conditions are in `data/requirements/`."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Stage


class SparsecoreMesh(RequirementRule):
    code, name = "PAL704", "sparsecore-mesh"
    stage = Stage.DECLARING
