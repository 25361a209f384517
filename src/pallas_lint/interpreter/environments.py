"""Variables while a function runs, and the functions that close over them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import libcst as cst

from pallas_lint.ir.values import Arg, Args, Class, Function, Instance, Transient, Value, function_of

if TYPE_CHECKING:
    from pallas_lint.interpreter.python.modules import Module
    from pallas_lint.syntax.source import Chunk


class Environment:
    """The variables of one call of a function, or of one top-level statement."""

    __slots__ = ("arguments", "borrowed", "chunk", "module", "names", "on_yield", "outer", "owner", "parent", "yields")

    def __init__(self, parent: Environment | None, module: Module, chunk: Chunk) -> None:
        self.parent = parent
        self.module = module
        self.chunk = chunk
        self.names: dict[str, Arg] = {}
        self.arguments: dict[str, Arg] = {}  # The names as the call bound them.
        self.borrowed: dict[str, cst.Name] = {}  # Where it first read each name of a function around it.
        self.outer: frozenset[str] = frozenset()  # Declared nonlocal.
        self.yields: list[Value] | None = None
        self.on_yield: Callable[[Value], None] | None = None  # The body of the `with` that this generator manages.
        self.owner: Class | None = None  # For the scope that a class's member is defined in.

    def find(self, name: str) -> Arg | None:
        """The binding of a name in this function or one around it. Globals are the module's business."""
        scope: Environment | None = self
        while scope is not None:
            found = scope.names.get(name)
            if found is not None:
                return found
            scope = scope.parent
        return None

    def operand(self, value: Value, node: cst.CSTNode) -> Arg:
        """The value that the expression has just given, linked to where its parts were written."""
        arg = Arg(value, node, is_written=True)
        if type(node) is cst.Name:
            name = node.value
            scope: Environment | None = self
            while scope is not None and name not in scope.names:
                scope = scope.parent
            arg.binding = scope.names[name] if scope else self.module.evaluated(name)
            arg.is_parameter = scope is not None and scope.arguments.get(name) is arg.binding
        elif type(node) is cst.Attribute and type(node.value) is cst.Name and type(value) is int:
            owner = self.find(node.value.value)
            arg.default = owner.value.defaults.get(node.attr.value) if owner and type(owner.value) is Instance else None
        elif (type(node) is cst.Tuple or type(node) is cst.List) and isinstance(value, tuple | list):
            if len(node.elements) == len(value) and all(type(element) is cst.Element for element in node.elements):
                arg.parts = {i: self.operand(value[i], element.value) for i, element in enumerate(node.elements)}
        elif type(value) is dict:
            arg.parts = {key: self.operand(value[key], part) for key, part in _entries(node).items() if key in value}
        return arg


def _entries(node: cst.CSTNode) -> dict[str, cst.CSTNode]:
    """The expression for each key of `dict(a=...)` or `{"a": ...}`."""
    if type(node) is cst.Call and type(node.func) is cst.Name and node.func.value == "dict":
        return {arg.keyword.value: arg.value for arg in node.args if arg.keyword}
    keyed = [each for each in node.elements if type(each) is cst.DictElement] if type(node) is cst.Dict else []
    return {each.key.value[1:-1]: each.value for each in keyed if type(each.key) is cst.SimpleString}


@dataclass(eq=False, slots=True)
class Closure(Function):
    scope: Environment
    defaults: dict[str, Arg]


def closure_of(value: Value) -> Closure | None:
    function = function_of(value)
    return function if type(function) is Closure else None


@dataclass(eq=False, slots=True)
class ContextManager(Transient):
    """What a function under `contextlib.contextmanager` returns: a call that `with` has yet to make."""

    function: Closure
    args: Args

    @property
    def holds(self) -> tuple[Value, ...]:
        return self.function, *(arg.value for arg in self.args)
