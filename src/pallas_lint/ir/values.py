"""The model's Python values.

Known numbers, strings, None, tuples, lists, dicts, slices and ranges are themselves. What is not known is a SymExpr.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import EllipsisType
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, final

import libcst as cst

from pallas_lint.ir.kinds import ClassKind
from pallas_lint.symbolic.symbols import Size, SymExpr, symbol
from pallas_lint.syntax.source import Chunk

if TYPE_CHECKING:
    from pallas_lint.ir.copies import Copy
    from pallas_lint.ir.dtypes import DType
    from pallas_lint.ir.traced import Array, At, Ref

Constant: TypeAlias = "bool | int | float | str | bytes | EllipsisType | range | None"
Items: TypeAlias = "tuple[Value, ...] | list[Value]"
Container: TypeAlias = "Items | dict[Value, Value] | slice[Value, Value, Value]"
UsersObject: TypeAlias = "Function | Partial | Class | Instance | Ran"
LibraryObject: TypeAlias = "Lib | Obj | Native | DType | Array | Ref | At | Copy"
Value: TypeAlias = "Constant | Container | UsersObject | LibraryObject | SymExpr | UnknownItems | Transient"


class Transient:
    """A value that only the interpreter looks into, such as an iterator or a module of the project."""

    __slots__ = ()


@final
class UnknownItems:
    """Stands in a tuple, a list or a call for any number of unknown items, and in a dict as the key of such."""

    def __repr__(self) -> str:
        return "..."


UNKNOWN_ITEMS = UnknownItems()
MAX_ITEMS = 4096
MODEL_FIELD = (
    "<model>"  # What the model keeps in a library object. No code can name it, but copying all fields copies it.
)


def has_known_length(value: Value) -> TypeGuard[Items | dict[Value, Value]]:
    """Whether it is a tuple, list or dict whose length is known."""
    return isinstance(value, (tuple, list, dict)) and UNKNOWN_ITEMS not in value


def is_known_sequence(value: Value) -> TypeGuard[Items]:
    """Whether it is a tuple or list whose length is known."""
    return isinstance(value, (tuple, list)) and UNKNOWN_ITEMS not in value


def is_size(value: Value) -> TypeGuard[Size]:
    """Whether it is an integer other than a bool, or an unknown value."""
    return type(value) is int or type(value) is SymExpr


def all_sizes(values: Iterable[Value]) -> list[Size] | None:
    """The values, if each is a size."""
    sizes = []
    for value in values:
        if not is_size(value):
            return None
        sizes.append(value)
    return sizes


def integers(value: Value) -> list[int] | None:
    """The items of a tuple or list, if each is a known integer."""
    if not isinstance(value, (tuple, list)):
        return None
    found = [item for item in value if type(item) is int]
    return found if len(found) == len(value) else None


@final
@dataclass(frozen=True, slots=True)
class Lib:
    """Something imported, by its short name: `pl.when`, `jnp.sum`, `pltpu.VMEM`, `builtins.len`."""

    name: str


class Arg:
    """A value and the expression that gave it."""

    __slots__ = ("binding", "default", "is_parameter", "is_written", "node", "parts", "value")

    def __init__(self, value: Value, node: cst.CSTNode, is_written: bool = False) -> None:
        self.value = value
        self.node = node
        self.is_written = is_written  # The node is this very value's expression, and not just the nearest one.
        self.binding: Arg | None = None  # For a name: what it was bound to.
        self.is_parameter = False  # For a name: it was bound by the call.
        self.default: cst.CSTNode | None = None  # For a field that was left at its default: that default.
        self.parts: Mapping[int, Arg] | Mapping[str, Arg] | None = None  # For a literal container: its items.

    def with_value(self, value: Value) -> Arg:
        """The same expression, for what has become of its value."""
        arg = Arg(value, self.node, self.is_written)
        arg.binding, arg.is_parameter, arg.parts = self.binding, self.is_parameter, self.parts
        arg.default = self.default
        return arg

    def origin(self) -> Arg:
        """Where the value was written out: followed back through variables and parameters."""
        arg = self
        while (found := arg.binding) and found.is_written and type(found.node) is not cst.FunctionDef:
            if found.value is not arg.value and type(found.value) is not SymExpr and found.value != arg.value:
                break
            arg = found
        return arg

    def passed(self) -> Arg:
        """Where the caller wrote it, if it only arrives here as a parameter of a wrapper."""
        arg = self
        while arg.is_parameter and arg.binding and arg.binding.is_written and arg.binding.value is arg.value:
            arg = arg.binding
        return arg

    def items(self) -> list[Arg]:
        """The items of a tuple or list, each with its own expression if the literal is in sight, else with this one."""
        parts = self.origin().parts
        values = self.value
        assert isinstance(values, (tuple, list, dict, range))
        if parts is not None and len(parts) == len(values):
            return [part.with_value(value) for value, part in zip(values, parts.values(), strict=True)]
        return [Arg(value, self.node) for value in values]


class Args:
    """The arguments of a call. With `open`, there may be keywords beyond those listed."""

    __slots__ = ("keywords", "node", "open", "positional")

    def __init__(
        self, node: cst.CSTNode, positional: list[Arg], keywords: dict[str, Arg] | None = None, open: bool = False
    ) -> None:
        self.node = node
        self.positional = positional
        self.keywords = keywords or {}
        self.open = open

    @classmethod
    def of(cls, node: cst.CSTNode, *values: Value) -> Args:
        return cls(node, [Arg(value, node) for value in values])

    @classmethod
    def unknown(cls, node: cst.CSTNode) -> Args:
        return cls(node, [Arg(UNKNOWN_ITEMS, node)], open=True)

    def arg(self, name: str, position: int | None = None) -> Arg | None:
        """The argument, None if it is surely absent, or an unknown one if `*` or `**` may hide it."""
        found = self.keywords.get(name)
        if found is not None:
            return found
        hidden = self.open
        if position is not None and self.positional:
            for index, arg in enumerate(self.positional[: position + 1]):
                if arg.value is UNKNOWN_ITEMS:
                    hidden = True
                    break
                if index == position:
                    return arg
        return Arg(symbol("hidden", name, id(self.node), may_be_traced=True), self.node) if hidden else None

    def get(self, name: str, position: int | None = None, default: Value = None) -> Value:
        found = self.arg(name, position)
        return default if found is None else found.value

    @property
    def values(self) -> list[Value]:
        """The positional values."""
        return [arg.value for arg in self.positional]

    @property
    def has_known_length(self) -> bool:
        return not self.open and not [arg for arg in self.positional if arg.value is UNKNOWN_ITEMS]

    def __iter__(self) -> Iterator[Arg]:
        return iter([*self.positional, *self.keywords.values()] if self.keywords else self.positional)

    def after(self, first: Args) -> Args:
        """These arguments as a `partial` over `first` passes them on."""
        positional = first.positional + self.positional
        return Args(self.node, positional, {**first.keywords, **self.keywords}, self.open or first.open)


@dataclass(eq=False, slots=True)
class Function:
    """One of the user's functions."""

    node: cst.FunctionDef | cst.Lambda
    chunk: Chunk  # The top-level statement or class member that holds it.

    @property
    def name(self) -> str:
        return self.node.name.value if isinstance(self.node, cst.FunctionDef) else "<lambda>"


@final
@dataclass(eq=False, slots=True)
class Partial:
    """A `functools.partial`, or a bound method."""

    function: Value
    args: Args


@final
@dataclass(eq=False, slots=True)
class Native:
    """A callable that a library call made, such as the result of `pl.when(c)` or `jax.jit(f)`.

    `name` is that call's. `holds` lists the values inside it, which escape if it does.
    """

    name: str
    node: cst.CSTNode
    call: Callable[[Args], Value]
    holds: tuple[Value, ...] = ()
    attributes: dict[str, Value] = field(default_factory=dict)


@final
@dataclass(eq=False, slots=True)
class Class:
    name: str
    bases: list[Value]
    fields: list[str]  # Annotated names, without those of the bases.
    kind: ClassKind = ClassKind.PLAIN
    is_tree: bool = False  # Registered as a pytree, field by field.
    member: Callable[[Class, str], Arg | None] | None = None  # Looks in this class alone.
    static: list[Value] = field(default_factory=list)  # The fields that the registration calls static.

    def lineage(self) -> list[Class]:
        """This class, then its bases that are in sight."""
        found = [self]
        for cls in found:
            found += [base for base in cls.bases if type(base) is Class and base not in found]
        return found

    def find(self, name: str) -> Arg | None:
        for cls in self.lineage():
            if cls.member and (found := cls.member(cls, name)):
                return found
        return None

    @property
    def all_fields(self) -> list[str]:
        return list(dict.fromkeys(name for cls in reversed(self.lineage()) for name in cls.fields))


@final
@dataclass(eq=False, slots=True)
class Instance:
    """An object of a class in sight. With `unknown`, its unset attributes are unknown, not absent."""

    cls: Class
    attributes: dict[str, Value]
    unknown: SymExpr | None = None
    defaults: dict[str, cst.CSTNode] = field(default_factory=dict)  # Of the fields that were left at theirs.
    may_be_subclass: bool = False  # It is the `self` of an entry point.


@final
@dataclass(eq=False, slots=True)
class Obj:
    """What a library's constructor made: a BlockSpec, CompilerParams, `pltpu.VMEM(shape, dtype)`, a layout.

    `kind` is the constructor's short name. Positional arguments are also filed under their parameters' names.
    """

    kind: str
    args: Args
    unknown: SymExpr  # Its identity, for the attributes that were not passed.

    @property
    def node(self) -> cst.CSTNode:
        return self.args.node

    def arg(self, name: str) -> Arg | None:
        return self.args.arg(name)

    def get(self, name: str, default: Value = None) -> Value:
        return self.args.get(name, None, default)


@final
class Members(list[Value]):
    """A set. It can be iterated and searched like a list, and is otherwise an unknown value."""


@final
@dataclass(eq=False, slots=True)
class Cursor(Transient):
    """The result of `iter()`: the items that are left, and all that there were."""

    holds: list[Value]
    whole: tuple[Value, ...] = ()
    drained: bool = False  # By a loop or a `zip`, which may in fact have stopped early.


@final
@dataclass(frozen=True, slots=True)
class Count(Transient):
    """A `range` whose bounds are not all known."""

    length: Size
    start: Size = 0
    step: Size = 1


@final
@dataclass(eq=False, slots=True)
class Ran:
    """The None that `@pl.when(c)` or `@pl.loop(a, b)` leaves in a function's name."""

    decorator: str
    definition: cst.Name


def function_of(value: Value) -> Function | None:
    """The function behind partials, bound methods and transparent wrappers."""
    while isinstance(value, Partial) or (isinstance(value, Native) and value.holds):
        value = value.function if isinstance(value, Partial) else value.holds[0]
    return value if isinstance(value, Function) else None
