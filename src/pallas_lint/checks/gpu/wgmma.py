"""What the rules on `plgpu.wgmma` share."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.analyses.smem_transforms import Arrangement, arrangement_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.gpu.declarations import known_dtype
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Ref, Shape
from pallas_lint.syntax.walk import quote


class MmaOperand(NamedTuple):
    name: str
    value: Array | Ref | None
    shape: Shape | None  # Only if it is a matrix.
    dtype: DType | None
    arrangement: Arrangement | None

    @property
    def transposes(self) -> int:
        return self.value.steps.count("transpose") if isinstance(self.value, Ref) else 0


def _operand(call: Call, name: str, position: int, otherwise: str) -> MmaOperand:
    arg, constraints = call.args.arg(name, position), call.constraints
    if arg is None or not isinstance(arg.value, (Array, Ref)):
        return MmaOperand(otherwise, None, None, None, None)
    value = arg.value
    shape = constraints.resolve(value.shape) if len(value.shape or ()) == 2 else None
    arrangement = arrangement_of(value, constraints, transposed=True)
    return MmaOperand(quote(arg.node, otherwise), value, shape, known_dtype(value.dtype, constraints), arrangement)


class WgmmaRule(Rule):
    calls = ("plgpu.wgmma",)

    def problem(self, call: Call, acc: MmaOperand, a: MmaOperand, b: MmaOperand) -> str | None:
        raise NotImplementedError

    def visit_Call(self, call: Call) -> None:
        acc = _operand(call, "acc", 0, "the accumulator")
        a, b = _operand(call, "a", 1, "the left operand"), _operand(call, "b", 2, "the right operand")
        if call.trace.backend is not None and (message := self.problem(call, acc, a, b)):
            declared = [each.value.buffer for each in (acc, a, b) if isinstance(each.value, Ref)]
            related = [(buffer.origin.node, f"`{buffer.name}` comes from here") for buffer in declared]
            self.report(call.node, message, related=related, dedupe_key=(message, *(node for node, _ in related)))
