"""A call that a `# pallas-lint: call` comment or `inspect --call` gives, as in `matmul(bf16[512, 256], block=128)`."""

from __future__ import annotations

import ast
import builtins
import re
from dataclasses import dataclass

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.python.modules import Module
from pallas_lint.interpreter.tracer import SUBSCRIPTS, Tracer, handles
from pallas_lint.ir import dtypes
from pallas_lint.ir.values import Arg, Lib, Transient, Value, integers
from pallas_lint.syntax.globals import Globals
from pallas_lint.syntax.source import Chunk, parse_ast
from pallas_lint.syntax.walk import walk

MAX_CHARACTERS = 1000
EXAMPLE = "`f(bf16[2, 128], block=64)`"

_PREFIXES = {"f": "float", "bf": "bfloat", "i": "int", "s": "int", "u": "uint", "c": "complex"}
_MODULES = {"jnp": Lib("jnp"), "jax": Lib("jax"), "np": Lib("np")}


class WrongCall(Exception):
    """Its text says why."""


@dataclass(frozen=True)
class _ArrayType(Transient):
    dtype: dtypes.DType


def _dtype(name: str) -> dtypes.DType | None:
    return dtypes.named(name) or dtypes.named(re.sub(r"^[a-z]+", lambda start: _PREFIXES.get(start[0], "?"), name))


@handles(SUBSCRIPTS, _ArrayType)
def _array(t: Tracer, kind: _ArrayType, index: Arg, node: cst.CSTNode) -> Value:
    sizes = integers(index.value if type(index.value) is tuple else (index.value,))
    if sizes is None or min(sizes, default=0) < 0:
        raise WrongCall("a size is no known integer of 0 or more")
    return t.array(tuple(sizes), kind.dtype, node)


def parse_call(text: str, names: Globals) -> cst.Call:
    """Raises WrongCall."""
    if len(text) > MAX_CHARACTERS:
        raise WrongCall(f"it is longer than {MAX_CHARACTERS:,} characters")
    text = text.replace("[]", "[()]")
    try:
        tree = parse_ast(text)
        node = cst.parse_expression(text)
    except (SyntaxError, cst.ParserSyntaxError) as error:
        raise WrongCall("it is no Python expression") from error
    if type(node) is not cst.Call:
        raise WrongCall("it is no call")
    types = {each.value for each in ast.walk(tree) if isinstance(each, ast.Subscript)}
    for name in (each for each in ast.walk(tree) if isinstance(each, ast.Name)):
        if name.id not in names.positions and not (
            _dtype(name.id) or name.id in _MODULES or hasattr(builtins, name.id)
        ):
            raise WrongCall(f"`{name.id}` is no dtype" if name in types else f"the file does not define `{name.id}`")
    return node


def run_call(t: Tracer, module: Module, chunk: Chunk, node: cst.Call) -> None:
    """Raises WrongCall."""
    scope = Environment(None, module, chunk)
    for part in walk(node):
        if type(part) is cst.Subscript and type(part.value) is cst.Name and (dtype := _dtype(part.value.value)):
            scope.names[part.value.value] = Arg(_ArrayType(dtype), part)
    scope.names.update(
        {name: Arg(value, node) for name, value in _MODULES.items() if name not in module.globals.positions}
    )
    t.escape(t.eval(node, scope))
