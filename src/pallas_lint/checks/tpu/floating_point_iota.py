"""A kernel makes a range of floats, but the TPU's iota has integers only."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg
from pallas_lint.settings import TPU
from pallas_lint.syntax.editor import Editor

_DTYPE_POSITIONS = {"jnp.arange": 3, "lax.iota": 0, "lax.broadcasted_iota": 0}


class FloatingPointIota(LoweringRule):
    code = "PAL318"
    name = "floating-point-iota"
    stage = Stage.LOWERING
    backend = TPU
    calls = ("jnp.linspace", *_DTYPE_POSITIONS)

    def visit_Call(self, op: Call) -> None:
        if op.name == "jnp.linspace":
            count = op.args.get("num", 2, 50)
            if count not in (0, 1) and self.lowers(op, op.result):
                self._refuse(op, "`jnp.linspace`", "scale an integer `jnp.arange`", None)
        elif self.lowers(op, op.result):
            dtype = op.result.known_dtype if isinstance(op.result, Array) else None
            if dtype and dtype.kind == "float":
                advice = f"make it with int32 and add `.astype(jnp.{dtype})`"
                given = op.args.arg("dtype", _DTYPE_POSITIONS[op.name])
                self._refuse(op, f"`{op.name}` of {dtype}", advice, given if _counts_integers(op) else None)

    def _refuse(self, op: Call, subject: str, advice: str, dtype: Arg | None) -> None:
        fix = functools.partial(_cast_afterwards, op, dtype.node) if dtype else None
        for failure in self.failures(op, op.name):
            self.refuse(op, f"{subject}, as its iota has integers only", failure, advice, fix)


def _counts_integers(op: Call) -> bool:
    """Whether the same call with an integer dtype gives the same numbers."""
    if op.name != "jnp.arange":
        return True
    start, stop, step = (op.args.get(name, place) for place, name in enumerate(("start", "stop", "step")))
    if stop is None and step is None:
        return type(start) is not float
    return type(start) is int and type(stop) is int and (step is None or type(step) is int)


def _cast_afterwards(op: Call, dtype: cst.CSTNode, edit: Editor) -> None:
    call = op.node
    if not (isinstance(call, cst.Call) and any(arg.value is dtype and not arg.star for arg in call.args)):
        return
    edit.suffix(call, f".astype({edit.bare(dtype)})")
    edit.replace(dtype, edit.name("jnp.int32"))
    edit.harmless()
    edit.assume_library(call)
    if not (isinstance(dtype, cst.Attribute) and dtype.attr.value == "dtype"):
        edit.assume(dtype)  # None would stand for another dtype in `astype`.
    bounds = [arg.node for arg in op.args if arg.node is not dtype]
    if op.name == "jnp.arange" and len(bounds) > 1:
        edit.assume(*bounds)  # Another caller may count in fractions.
