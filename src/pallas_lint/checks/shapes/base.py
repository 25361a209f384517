"""What the rules on shapes share: which code they look at, and how they report what a shape rule refused."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import libcst as cst

from pallas_lint.checks.base import Fixer, Rule
from pallas_lint.checks.shapes.described import described, shape_sources, subjects
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir import ops
from pallas_lint.ir.invalid import Fault, Invalid
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg, Value
from pallas_lint.syntax.launch_sites import may_launch

IF_THEY_DIFFER = "so JAX raises an error if they differ; check them with an `assert`, or take both from one place"


def is_near_a_launch(op: ops.Op, result: Value = None) -> bool:
    """Whether it is in a kernel, in a function that leads to one, in a helper beside a launch, or feeds an operand."""
    if op.in_kernel:
        return True
    frames = op.frames
    if any(may_launch(frame.function.chunk) for frame in frames):
        return True
    for launched in op.trace.of_type(ops.Launched):
        leading = {frame.function.chunk for frame in launched.frames}
        if not frames or frames[0].function.chunk in leading:
            return True
        if any(may_launch(chunk) and chunk.source is frames[0].function.chunk.source for chunk in leading):
            return True
        operands = (buffer.origin.value for buffer in launched.owner.buffers)
        if type(result) is Array and any(type(each) is Array and result in each.ancestors() for each in operands):
            return True
    return False


def shows_all_ties(op: ops.Op) -> bool:
    """The sizes of a kernel whose launch is out of sight may be tied together there."""
    return not op.in_kernel or op.trace.launch is not None


class ShapeRule(Rule):
    stage, spoils = Stage.TYPING, Spoils.EFFECTS
    rests_on_sizes = True

    def refuse(
        self,
        op: ops.Op,
        operands: Sequence[Arg],
        reason: str,
        advice: str,
        *,
        at: cst.CSTNode | None = None,
        fix: Fixer | None = None,
    ) -> None:
        """`reason` goes on from the operands' types; without operands it stands alone."""
        claim = f"{described(operands, op)}, {reason}" if operands else reason[0].upper() + reason[1:]
        message = f"{claim}, so JAX raises an error; {advice}"
        self.report(at or op.node, message, related=shape_sources(dict(subjects(operands))), fix=fix)


class FaultRule(ShapeRule):
    """Reports one kind of refusal by the library's shape rules."""

    fault: ClassVar[Fault]

    def visit_Invalid(self, op: Invalid) -> None:
        if op.fault is not self.fault or (op.is_untied and not (self.strict and shows_all_ties(op))):
            return
        if not is_near_a_launch(op, op.result):
            return
        if op.is_untied:
            message = f"{described(op.operands, op)}, {op.reason}, {IF_THEY_DIFFER}"
            self.report(op.node, message, related=shape_sources(dict(subjects(op.operands))), dedupe_key=op.reason)
        else:
            self.refuse(op, op.operands, op.reason, op.advice)
