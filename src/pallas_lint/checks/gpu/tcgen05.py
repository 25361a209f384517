"""Rules on the products of Blackwell's tensor cores, whose conditions are in `data/requirements/`."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Spoils, Stage


class Tcgen05MmaBadShape(RequirementRule):
    code, name = "PAL444", "tcgen05-mma-bad-shape"
    stage = Stage.TRACING
    spoils = Spoils.WIRING  # Which of the three shapes was meant is not known.


class Tcgen05MmaBadDtype(RequirementRule):
    code, name = "PAL445", "tcgen05-mma-bad-dtype"
    stage = Stage.LOWERING


class Tcgen05OperandTransforms(RequirementRule):
    code, name = "PAL446", "tcgen05-operand-transforms"
    stage = Stage.LOWERING


class BarrierDoesNotOrderTensorCore(RequirementRule):
    code, name = "PAL447", "barrier-does-not-order-tensor-core"
    stage = Stage.TRACING


class Tcgen05CollectiveMismatch(RequirementRule):
    code, name = "PAL449", "tcgen05-collective-mismatch"
    stage = Stage.LOWERING
