"""An entry of `input_output_aliases` that names no operand or output, or two that differ in type."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL, Launch
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.traced import Buffer
from pallas_lint.symbolic.algebra import show


def _out_of_range(launch: Launch, index: int, noun: str) -> str | None:
    count = launch.operand_leaves if noun == "operand" else launch.output_leaves
    if index >= 0 and (count is None or index < count):
        return None
    has = "indices cannot be negative" if count is None else f"the launch has {counted(count, noun)}"
    how = "count operands from 0, scalar-prefetch ones included" if noun == "operand" else "count outputs from 0"
    return f"names {noun} {index} but {has}, so JAX raises ValueError; {how}"


def _difference(operand: Buffer | None, output: Buffer | None) -> str | None:
    if not (operand and output and operand.window and output.window):
        return None
    a, b = operand.window.array_shape, output.window.array_shape
    sizes = [(len(a), len(b)), *zip(a, b, strict=False)] if a is not None and b is not None else []
    if any(type(x) is type(y) is int and x != y for x, y in sizes):
        return f"shapes {show(a)} and {show(b)}"
    types = [dtype for dtype in (operand.dtype, output.dtype) if isinstance(dtype, DType) and dtype.bits < 64]
    return f"dtypes {types[0]} and {types[1]}" if len(set(types)) == 2 else None


class AliasIndexOutOfRange(Rule):
    code, name = "PAL234", "alias-index-out-of-range"
    stage = Stage.DECLARING
    spoils = Spoils.WRITES

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        aliases = launch.arg("input_output_aliases") if launch.kind == PALLAS_CALL else None
        if aliases is None or type(aliases.value) is not dict:
            return
        operands = {buffer.position: buffer for buffer in launch.with_role(Role.PREFETCH, Role.INPUT)}
        outputs = {buffer.position: buffer for buffer in launch.with_role(Role.OUTPUT)}
        for source, target in aliases.value.items():
            if type(source) is not int or type(target) is not int:
                continue
            problem = _out_of_range(launch, source, "operand") or _out_of_range(launch, target, "output")
            if problem is None and (difference := _difference(operands.get(source), outputs.get(target))):
                problem = f"pairs {difference}, so JAX raises ValueError; alias an operand of the output's own type"
            if problem:
                self.report(aliases.passed().node, f"The alias {source}: {target} {problem}")
