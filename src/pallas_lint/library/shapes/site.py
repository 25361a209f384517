"""A call as a shape rule sees it: arguments bound by the function's signature, and the means to answer or to refuse."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import libcst as cst

from pallas_lint.data import signatures
from pallas_lint.data.limits import LAX_NEEDS_A_DTYPE
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import dtypes, shapes
from pallas_lint.ir.dtypes import INT32, DType, ElementType
from pallas_lint.ir.invalid import Fault, Invalid
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Ref, Shape
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Value, is_known_sequence
from pallas_lint.library.operands import (
    any_function,
    as_dims,
    as_dtype,
    as_size,
    consume,
    dims_of,
    dtype_of,
    parts_of,
    result_of,
)
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, SymExpr
from pallas_lint.syntax.walk import code

Key = int | str  # A parameter, by its position or its name.

_MAX_SPELT = 24


@dataclass(slots=True)
class Operand:
    """An argument that a function computes with. Unless it `is_firm`, its type is a guess, and proves no mistake."""

    arg: Arg
    dims: Dims
    dtype: ElementType
    weak: bool
    is_firm: bool

    @classmethod
    def of(cls, t: Tracer, arg: Arg) -> Operand:
        value = arg.value
        is_firm = bool(value.kind) or not t.in_launch if type(value) is SymExpr else True
        return cls(arg, dims_of(t, value), *dtype_of(t, value), is_firm)

    @property
    def shape(self) -> Shape | None:
        return self.dims if type(self.dims) is tuple else None

    @property
    def kind(self) -> str | None:
        return self.dtype.kind if isinstance(self.dtype, DType) else None

    def spelt(self, otherwise: str = "value") -> str:
        """Its expression, for a piece of advice, if that is short and may be followed by a dot."""
        node = self.arg.node
        text = code(node) if isinstance(node, cst.Name | cst.Attribute | cst.Subscript | cst.BaseNumber) else otherwise
        return text if len(text) <= _MAX_SPELT and not set(text) & set(";#`") else otherwise


class Refused(Exception):
    """Ends a shape rule that has found a mistake. The result is then unknown."""

    def __init__(self, op: Invalid | None) -> None:
        self.op = op


class _Unbound(Exception):
    """The rule does not follow this call, as when a required argument is missing."""


def note_invalid(
    t: Tracer, node: cst.CSTNode, fault: Fault, reason: str, advice: str, *operands: Operand
) -> Invalid | None:
    """Tell the rules, unless the mistake rests on a guess."""
    if not all(operand.is_firm for operand in operands):
        return None
    return t.emit(Invalid(node, fault, tuple(operand.arg for operand in operands), reason, advice))


class Site:
    def __init__(self, t: Tracer, call: Call, is_numpy: bool = False) -> None:
        self.t, self.call, self.name = t, call, call.name
        self.is_numpy = is_numpy  # NumPy does the work, so nothing is traced, and its dtypes follow other rules.
        self.taken: list[Value] = []

    @functools.cached_property
    def signature(self) -> signatures.ArraySignature:
        return signatures.nearest(self.name, self.t.program.jax.number)

    @property
    def is_lax(self) -> bool:
        return self.name.startswith("lax.")

    @property
    def written(self) -> str:
        """The function as a message names it."""
        return "the operator" if self.call.spelling is Spelling.OPERATOR else f"`{self.name.rpartition('.')[2]}`"

    def arg(self, key: Key) -> Arg | None:
        args = self.call.args
        if isinstance(key, str):
            names = self.signature.positional
            is_taken = key in names or key in self.signature.keyword_only or self.signature.has_keywords
            return args.arg(key, names.index(key) if key in names else None) if is_taken else None
        if key < len(args.positional) or not (args.keywords or args.open):
            return args.arg("", key)
        return args.arg("".join(self.signature.positional[key : key + 1]), key)

    def get(self, key: Key, default: Value = None) -> Value:
        found = self.arg(key)
        value: Value = default if found is None else self.t.constraints.expand(found.value)
        return value

    def required(self, key: Key) -> Arg:
        if (found := self.arg(key)) is None:
            raise _Unbound
        return found

    def take(self, arg: Arg) -> Operand:
        by = "operator" if self.call.spelling is Spelling.OPERATOR else self.name
        value = arg.value if self.is_numpy else consume(self.t, arg, by)
        self.taken.append(value)
        operand = Operand.of(self.t, arg if value is arg.value else arg.with_value(value))
        operand.is_firm &= type(value) is not Ref and not self.is_numpy
        return operand

    def operand(self, key: Key = 0) -> Operand:
        return self.take(self.required(key))

    def operands(self, key: Key = 0) -> list[Operand]:
        """The items of an argument that is a sequence of arrays."""
        group = self.required(key)
        if not is_known_sequence(group.value):
            raise _Unbound
        return [self.take(part) for part in parts_of(group, self.call.node)]

    def dtype(self, default: ElementType = None, key: Key = "dtype") -> ElementType:
        given = self.get(key)
        return default if given is None else as_dtype(self.t, given)

    def needs_dtype(self, key: Key) -> None:
        if self.is_lax and self.get(key) is None and LAX_NEEDS_A_DTYPE.include(self.t.program.jax.number):
            self.refuse(Fault.DTYPE, f"{self.written} gets None as its dtype", "give one")

    def size(self, value: Value) -> Size:
        """A size that must be known while tracing."""
        if type(value) is Array and value.dims == () and not value.numpy and self.t.trace.is_kernel:
            reason, advice = "and gives a size, which must be a Python integer", "use a static size, and a mask"
            self.refuse(Fault.TRACED_SIZE, reason, advice, Operand.of(self.t, Arg(value, value.node)))
        if type(value) is float:
            reason = f"{self.written} gets the float {value} as a size"
            self.refuse(Fault.SIZE, reason, "use an integer, dividing with `//`")
        return as_size(self.t, value)

    def sizes(self, value: Value) -> Dims:
        """A sequence of such sizes, or one alone."""
        if is_known_sequence(value := self.t.constraints.expand(value)):
            return tuple(map(self.size, value))
        is_scalar = type(value) is float or (type(value) is Array and value.dims == ())
        return (self.size(value),) if is_scalar else as_dims(self.t, value)

    def shape(self, key: Key = "shape") -> Dims:
        dims = self.sizes(self.required(key).value)
        if type(dims) is tuple and any(type(size) is int and size < 0 for size in dims):
            self.refuse(Fault.SIZE, f"{self.written} gets the shape {show(dims)}", "give no negative size")
        return dims

    def axis(self, value: Value, x: Operand, added: int = 0) -> int | None:
        """One axis of the operand, once that has `added` more, counted from the front. None if it is not known."""
        if isinstance(value, tuple | list | float):
            self.refuse(Fault.AXIS, f"but {self.written} gets {show(value)} as an axis", "give one integer", x)
        if type(value) is not int or x.shape is None:
            return None
        rank = len(x.shape) + added
        if not -rank <= value < rank:
            advice = f"use an axis from {-rank} to {rank - 1}" if rank else "a scalar has no axis, so leave it out"
            self.refuse(Fault.AXIS, f"but {self.written} gets axis {value}", advice, x)
        return value % rank

    def axes(self, value: Value, x: Operand, added: int = 0) -> list[int] | None:
        """One axis or several, none of them twice."""
        if value is None or (self.is_lax and type(value) is int):
            self.refuse(Fault.AXIS, f"but {self.written} gets {value} as its axes", "give a tuple of them", x)
        listed = value if is_known_sequence(value) or (type(value) is range and len(value) < 64) else [value]
        if isinstance(value, tuple | list) and listed is not value:
            return None
        found = [self.axis(self.t.resolve(each), x, added) for each in listed]
        axes = [axis for axis in found if axis is not None]
        if len(set(axes)) < len(axes):
            self.refuse(Fault.AXIS, f"but {self.written} gets the axes {show(tuple(listed))}", "name each just once", x)
        return axes if len(axes) == len(found) and x.shape is not None else None

    def ranked(self, x: Operand, least: int, most: int | None = None, fault: Fault = Fault.AXIS) -> None:
        """Refuse an operand with too few dimensions or too many."""
        if x.shape is not None and not least <= len(x.shape) <= (len(x.shape) if most is None else most):
            wanted = f"at least {least}" if most is None else str(least) if least == most else f"{least} to {most}"
            self.refuse(fault, f"but {self.written} needs a rank of {wanted}", "add or drop axes to match", x)

    def promoted(self, operands: Sequence[Operand]) -> tuple[ElementType, bool]:
        dtype, weak = operands[0].dtype, operands[0].weak
        for operand in operands[1:]:
            if type(dtype) is SymExpr and operand.weak and operand.dtype == INT32:
                continue  # An integer literal changes no numeric type.
            dtype, weak = dtypes.promote(dtype, weak, operand.dtype, operand.weak)
        return dtype, weak

    def promotable(self, operands: Sequence[Operand]) -> tuple[ElementType, bool]:
        """As `promoted`, for a function that refuses the narrow types that promote to no other."""
        dtype, weak = self.promoted(operands)
        for position, b in enumerate(operands if dtype is None else ()):
            for a in operands[:position]:
                x, y = a.dtype, b.dtype
                if isinstance(x, DType) and isinstance(y, DType) and not dtypes.join(x, a.weak, y, b.weak):
                    narrow = a if x.bits <= y.bits else b
                    advice = f"convert first, with `{narrow.spelt()}.astype(...)`"
                    self.refuse(Fault.DTYPE, "which have no common type", advice, a, b)
        return dtype, weak

    def same_dtype(self, operands: Sequence[Operand]) -> tuple[ElementType, bool]:
        """For a function of `lax`, which promotes nothing."""
        a = operands[0]
        for b in operands[1:]:
            x, y = a.dtype, b.dtype
            if isinstance(x, DType) and isinstance(y, DType) and x != y:
                if dtypes.is_wide(x) or dtypes.is_wide(y):
                    return None, False
                odd, other = (a, b) if a.weak and not b.weak else (b, a)
                advice = f"write `jnp.asarray({odd.spelt('y')}, {other.spelt()}.dtype)`, or use `jnp`, which promotes"
                self.refuse(Fault.DTYPE, f"but `{self.name}` needs one dtype", advice, a, b)
            self.tie(Fault.DTYPE, x, y, a, b)
        known = next((each.dtype for each in operands if isinstance(each.dtype, DType)), a.dtype)
        is_mixed = any(each.dtype != known for each in operands)
        is_weak = all(each.weak for each in operands if each.dtype == known)
        return (None, False) if is_mixed and is_weak else (known, is_weak)

    def broadcast(self, all_dims: Iterable[Dims]) -> Dims:
        """The shape that these broadcast to, if they do."""
        left = [dims for dims in all_dims if dims != ()]
        if not left or all(dims == left[0] for dims in left[1:]):
            return left[0] if left else ()
        known = [dims for dims in left if type(dims) is tuple]
        if len(known) < len(left):
            return None
        return tuple(self.t.fresh("size") if size is None else size for size in shapes.broadcast(known))

    def tie(self, fault: Fault, x: Size | ElementType, y: Size | ElementType, *operands: Operand) -> None:
        """Note that two sizes or dtypes must be equal."""
        if shapes.are_untied(x, y) and all(operand.is_firm for operand in operands):
            names = [str(each) if isinstance(each, DType) else show(each) for each in (x, y)]
            reason = f"and nothing ties {names[0]} to {names[1]}"
            self.t.emit(Invalid(self.call.node, fault, tuple(each.arg for each in operands), reason, is_untied=True))

    def give_up(self) -> NoReturn:
        raise _Unbound

    def refuse(self, fault: Fault, reason: str, advice: str, *operands: Operand) -> NoReturn:
        raise Refused(None if self.is_numpy else note_invalid(self.t, self.call.node, fault, reason, advice, *operands))

    def result(self, dims: Dims, dtype: ElementType, weak: bool = False, computed: bool = True) -> Value:
        """`computed` says that the arrays among the arguments flow into it."""
        parents = [*self.taken, *(arg.value for arg in self.call.args if arg.value not in self.taken)] * computed
        if self.is_numpy and (not dims or any(type(x) is SymExpr and x.may_be_traced for x in parents)):
            return self.t.fresh(may_be_traced=False) if dims == () else self.t.unknown(parents)
        result = result_of(self.t, self.call, dims, dtype, parents)
        result.weak, result.numpy = weak, self.is_numpy
        if self.is_numpy and not self._keeps_dtype(dtype):
            result.dtype, result.weak = None, False
        return result

    def like(self, x: Operand, dims: Dims) -> Value:
        """The same elements in another shape."""
        result, value = self.result(dims, x.dtype, x.weak), x.arg.value
        if type(result) is Array and self.call.spelling is not Spelling.CALL and not self.is_numpy:
            result.is_leaf = type(value) is Array and value.is_leaf and value.source is None  # Refs have such methods.
        return result

    def _keeps_dtype(self, dtype: ElementType) -> bool:
        """Whether NumPy, too, gives this dtype: it was asked for, or every array among the operands has it."""
        arrays = [each for each in self.taken if type(each) is Array]
        is_kept = bool(arrays) and all(each.dtype == dtype for each in arrays) and self.name not in _WIDENS_IN_NUMPY
        return is_kept or (dtype is not None and dtype == self.dtype())


_WIDENS_IN_NUMPY = ("jnp.sum", "jnp.prod", "jnp.cumsum", "jnp.cumprod", "jnp.argsort", "jnp.argmax", "jnp.argmin")

ShapeRule = Callable[[Site], Value]
SHAPE_RULES: dict[str, ShapeRule] = {}


def apply_rule(t: Tracer, call: Call, is_numpy: bool = False) -> Value:
    given = call.args.positional
    if call.spelling is not Spelling.CALL:
        arrays = [arg.value for arg in given if type(arg.value) is Array]
        is_numpy = bool(arrays) and all(array.numpy for array in arrays)
    if len(given) > 1 and UNKNOWN_ITEMS in (values := call.args.values):
        t.escape(values[values.index(UNKNOWN_ITEMS) :])
    site = Site(t, call, is_numpy)
    try:
        return SHAPE_RULES[call.name](site)
    except _Unbound:
        return t.unknown([arg.value for arg in call.args]) if is_numpy else any_function(t, call)
    except Refused as refusal:
        result = result_of(t, call, None, None, site.taken)
        result.is_leaf, result.numpy = False, is_numpy
        if refusal.op:
            refusal.op.result = result
        return result


def shape_rule(names: str) -> Callable[[ShapeRule], ShapeRule]:
    """Register the rule of the functions with these short names, separated by spaces."""

    def register(rule: ShapeRule) -> ShapeRule:
        SHAPE_RULES.update(dict.fromkeys(names.split(), rule))
        models(names)(apply_rule)
        return rule

    return register
