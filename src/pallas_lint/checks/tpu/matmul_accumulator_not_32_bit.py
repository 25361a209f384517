"""A matrix product has a result narrower than the 32 bits that the TPU accumulates in."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.tpu.matmuls import matmul_operands
from pallas_lint.data.limits import BFLOAT16_ACCUMULATOR
from pallas_lint.model.dtypes import DType
from pallas_lint.model.events import Call
from pallas_lint.model.jax.products import PRODUCTS
from pallas_lint.model.traced import Array
from pallas_lint.model.values import Arg
from pallas_lint.syntax.editor import Editor

_KEYWORD = "preferred_element_type"


class MatmulAccumulatorNot32Bit(Rule):
    code = "PAL310"
    name = "matmul-accumulator-not-32-bit"
    calls = PRODUCTS

    def visit_Call(self, call: Call) -> None:
        dtype = call.result.known_dtype if isinstance(call.result, Array) else None
        if dtype is None or dtype.bits >= 32 or dtype.kind not in ("float", "int") or dtype.name == "float16":
            return
        if dtype.name == "bfloat16" and not BFLOAT16_ACCUMULATOR.include(self.jax.number):
            return
        if operands := matmul_operands(call, self.strict):
            wide = "jnp.int32" if dtype.is_integer else "jnp.float32"
            advice = "write `jnp.matmul` with" if call.spelling == "operator" else "pass"
            self.report(
                call.node,
                f"This product accumulates in {dtype}, but the TPU needs 32 bits, so lowering fails with an internal "
                f"verification error; {advice} `{_KEYWORD}={wide}` and cast the result",
                fix=functools.partial(_widen, call, operands, dtype, wide),
            )


def _widen(call: Call, operands: list[Arg], narrow: DType, wide: str, edit: Editor) -> None:
    node = call.node
    given = call.args.arg(_KEYWORD, {"lax.dot_general": 4, "lax.dot": 3}.get(call.name))
    if isinstance(node, cst.BinaryOperation):
        product = f"{edit.bare(node.left)}, {edit.bare(node.right)}, {_KEYWORD}={edit.name(wide)}"
        edit.replace(node, f"{edit.name('jnp.matmul')}({product}).astype({_spelling(operands[0], narrow, edit)})")
    elif isinstance(node, cst.Call) and given is None:
        edit.add_argument(node, f"{_KEYWORD}={edit.name(wide)}")
        edit.suffix(node, f".astype({_spelling(operands[0], narrow, edit)})")
    elif isinstance(node, cst.Call) and given and given.value and any(arg.value is given.node for arg in node.args):
        edit.suffix(node, f".astype({edit.bare(given.node)})")
        edit.replace(given.node, edit.name(wide))


def _spelling(operand: Arg, dtype: DType, edit: Editor) -> str:
    """The operand's dtype, in words that stay right if another caller passes another."""
    node = operand.node
    if operand.value.dtype == dtype:
        match node:
            case cst.Name(name) | cst.Subscript(cst.Name(name)):
                return f"{name}.dtype"
            case cst.Call(cst.Attribute(attr=cst.Name("astype")), [argument]) if not argument.star:
                return edit.bare(argument.value)
    edit.unsafe()
    return edit.name(f"jnp.{dtype}")
