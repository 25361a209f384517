"""What the rules on the `transforms` of an SMEM buffer share."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.analyses.smem_transforms import Arrangement, arrangement, sizes_in
from pallas_lint.checks.base import Rule
from pallas_lint.ir.dtypes import DType, named
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.ops import Allocation, Construct
from pallas_lint.ir.traced import Shape
from pallas_lint.ir.values import Arg, Obj, Value
from pallas_lint.symbolic.constraints import Constraints


class SmemDeclaration(NamedTuple):
    """A `plgpu.SMEM(...)`, or a `plgpu.BlockSpec` applied to an operand. `shape` is None if its rank is unknown."""

    shape: Shape | None
    dtype: DType | None
    arrangement: Arrangement
    shape_arg: Arg
    transforms_arg: Arg


def known_dtype(value: Value, constraints: Constraints) -> DType | None:
    value = constraints.resolve(value)
    return value if type(value) is DType else named(value) if type(value) is str else None


class DeclarationRule(Rule):
    def check(self, declared: SmemDeclaration, constraints: Constraints) -> None:
        raise NotImplementedError

    def visit_Construct(self, op: Construct) -> None:
        if op.obj.kind == "plgpu.SMEM":
            self._visit(op.obj, "shape", op.obj.get("shape"), op.obj.get("dtype"), op.constraints)

    def visit_Allocation(self, op: Allocation) -> None:
        buffer = op.buffer
        if buffer.space is Space.SMEM and buffer.window and buffer.window.spec:
            self._visit(buffer.window.spec, "block_shape", buffer.shape, buffer.dtype, op.constraints)

    def _visit(self, obj: Obj, field: str, shape: Value, dtype: Value, constraints: Constraints) -> None:
        transforms = obj.arg("transforms")
        if transforms and (found := arrangement(transforms.value, constraints)):
            shape_arg = obj.arg(field) or transforms
            self.check(
                SmemDeclaration(
                    sizes_in(shape, constraints), known_dtype(dtype, constraints), found, shape_arg, transforms
                ),
                constraints,
            )
