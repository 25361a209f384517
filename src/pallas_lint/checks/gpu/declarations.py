"""What the rules on the `transforms` of an SMEM buffer share."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.checks.base import Rule
from pallas_lint.model.analyses.smem_transforms import Arrangement, arrangement, sizes_in
from pallas_lint.model.dtypes import DType, named
from pallas_lint.model.events import Allocation, Construct
from pallas_lint.model.symbolic.facts import Facts
from pallas_lint.model.traced import Shape
from pallas_lint.model.values import Arg, Obj, Value


class Declaration(NamedTuple):
    """A `plgpu.SMEM(...)`, or a `plgpu.BlockSpec` applied to an operand. `shape` is None if its rank is unknown."""

    shape: Shape | None
    dtype: DType | None
    arrangement: Arrangement
    shape_arg: Arg
    transforms_arg: Arg


def known_dtype(value: Value, facts: Facts) -> DType | None:
    value = facts.resolve(value)
    return value if type(value) is DType else named(value) if type(value) is str else None


class DeclarationRule(Rule):
    def check(self, declared: Declaration, facts: Facts) -> None:
        raise NotImplementedError

    def visit_Construct(self, event: Construct) -> None:
        if event.obj.kind == "plgpu.SMEM":
            self._visit(event.obj, "shape", event.obj.get("shape"), event.obj.get("dtype"), event.facts)

    def visit_Allocation(self, event: Allocation) -> None:
        buffer = event.buffer
        if buffer.space == "smem" and buffer.window and buffer.window.spec:
            self._visit(buffer.window.spec, "block_shape", buffer.shape, buffer.dtype, event.facts)

    def _visit(self, obj: Obj, field: str, shape: Value, dtype: Value, facts: Facts) -> None:
        transforms = obj.arg("transforms")
        if transforms and (found := arrangement(transforms.value, facts)):
            shape_arg = obj.arg(field) or transforms
            self.check(
                Declaration(sizes_in(shape, facts), known_dtype(dtype, facts), found, shape_arg, transforms), facts
            )
