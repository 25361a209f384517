"""A matrix product has a result narrower than the 32 bits that the TPU accumulates in."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.matmuls import matmul_operands
from pallas_lint.data.limits import BFLOAT16_ACCUMULATOR
from pallas_lint.ir.contractions import PRODUCTS
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg
from pallas_lint.syntax.editor import Editor

_KEYWORD = "preferred_element_type"


class MatmulAccumulatorNot32Bit(Rule):
    code = "PAL310"
    name = "matmul-accumulator-not-32-bit"
    stage = Stage.LOWERING
    calls = PRODUCTS

    def visit_Call(self, call: Call) -> None:
        dtype = call.result.known_dtype if isinstance(call.result, Array) else None
        if dtype is None or dtype.bits >= 32 or dtype.kind not in ("float", "int") or dtype.name == "float16":
            return
        if dtype.name == "bfloat16" and not BFLOAT16_ACCUMULATOR.include(self.jax.number):
            return
        if operands := matmul_operands(call, self.strict):
            wide = "jnp.int32" if dtype.is_integer else "jnp.float32"
            advice = "write `jnp.matmul` with" if call.spelling is Spelling.OPERATOR else "pass"
            cast = "" if dtype.is_integer else " and cast the result"
            self.report(
                call.node,
                f"This product accumulates in {dtype}, but the TPU needs 32 bits, so lowering fails with an internal "
                f"verification error; {advice} `{_KEYWORD}={wide}`{cast}",
                fix=functools.partial(_widen, call, operands, dtype, wide),
            )


def _widen(call: Call, operands: list[Arg], narrow: DType, wide: str, edit: Editor) -> None:
    node = call.node
    given = call.args.arg(_KEYWORD, {"lax.dot_general": 4, "lax.dot": 3}.get(call.name))
    if narrow.is_integer:
        edit.unsafe()  # The narrow result would have wrapped around, which is hardly what was meant.
    if isinstance(node, cst.BinaryOperation):
        product = f"{edit.bare(node.left)}, {edit.bare(node.right)}, {_KEYWORD}={edit.name(wide)}"
        edit.replace(node, f"{edit.name('jnp.matmul')}({product}){_cast(operands, narrow, edit)}")
    elif isinstance(node, cst.Call) and given is None:
        edit.add_argument(node, f"{_KEYWORD}={edit.name(wide)}")
        edit.suffix(node, _cast(operands, narrow, edit))
        edit.assume_library(node)
    elif isinstance(node, cst.Call) and given and given.value and any(arg.value is given.node for arg in node.args):
        edit.suffix(node, f".astype({edit.bare(given.node)})")
        edit.replace(given.node, edit.name(wide))
        edit.assume_library(node)
        edit.assume(given.node)
        edit.assume_traced(*(operand.node for operand in operands))


def _cast(operands: list[Arg], dtype: DType, edit: Editor) -> str:
    """The way back to the dtype that the product had. Integers stay wide."""
    if dtype.is_integer:
        return ""
    for operand in operands:  # Another launch may pass other dtypes, unless the kernel itself converts them.
        written = operand.origin()
        is_local = edit.source.function_around(written.node) is edit.source.function_around(operand.node)
        edit.assume_traced(operand.node)
        if is_local and (target := _converted_to(written.node)):
            edit.assume(target)
        else:
            edit.unsafe()
    first = operands[0]
    if type(first.value) is Array and first.value.dtype == dtype:
        match first.node:
            case cst.Name(name) | cst.Subscript(cst.Name(name)):
                return f".astype({name}.dtype)"
            case node if target := _converted_to(node):
                return f".astype({edit.bare(target)})"
    return f".astype({edit.name(f'jnp.{dtype}')})"


def _converted_to(node: cst.CSTNode) -> cst.BaseExpression | None:
    """The `dtype` of `x.astype(dtype)`."""
    match node:
        case cst.Call(cst.Attribute(attr=cst.Name("astype")), [cst.Arg(dtype, star="")]):
            return dtype
    return None
