"""The parts of the standard library that wire kernels: functools, dataclasses, math and a few more."""

from __future__ import annotations

import math

from pallas_lint.interpreter.calls import lib
from pallas_lint.interpreter.environments import Closure, ContextManager
from pallas_lint.interpreter.python.builtins import coerce, numpy_number, round_quotient
from pallas_lint.interpreter.python.operators import binary
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.tracer import LIBRARY, Tracer, models
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Args,
    Class,
    Instance,
    Lib,
    Native,
    Obj,
    Partial,
    Value,
    all_sizes,
    integers,
    is_size,
)
from pallas_lint.symbolic import symbols
from pallas_lint.symbolic.symbols import SymExpr, symbol

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "floordiv": "//", "and_": "&", "or_": "|"}


@models("functools.partial")
def _partial(t: Tracer, call: Call) -> Value:
    args = call.args
    if not args.positional or args.values[0] is UNKNOWN_ITEMS:
        return t.unknown([arg.value for arg in args])
    return Partial(args.values[0], Args(call.node, args.positional[1:], args.keywords, args.open))


@models("functools.cache functools.lru_cache functools.update_wrapper typing.final")
def _transparent(t: Tracer, call: Call) -> Value:
    first = call.args.get("", 0)
    if first is None or type(first) is int:
        return Lib("functools.cache")
    return first


@models("functools.wraps")
def _wraps(t: Tracer, call: Call) -> Value:
    return Lib("functools.cache")


@models("contextlib.contextmanager")
def _context_manager(t: Tracer, call: Call) -> Value:
    function = call.args.get("func", 0)
    if type(function) is not Closure:
        return t.unknown(function)
    return Native(call.name, call.node, lambda args: ContextManager(function, args), (function,))


@models("contextlib.nullcontext")
def _null_context(t: Tracer, call: Call) -> Value:
    return t.unknown(call.args.values)


@models("importlib.import_module")
def _import_module(t: Tracer, call: Call) -> Value:
    name = call.args.get("name", 0)
    return lib(name) if type(name) is str and name.partition(".")[0] == "jax" else t.fresh()


@models("typing.cast")
def _cast(t: Tracer, call: Call) -> Value:
    return call.args.get("val", 1)


@models("functools.reduce")
def _reduce(t: Tracer, call: Call) -> Value:
    function, start = call.args.get("", 0), call.args.values[2:]
    values = start + items(t, call.args.get("", 1), call.node)
    if not values or UNKNOWN_ITEMS in values:
        return t.unknown(function, values)
    total = values[0]
    for value in values[1:]:
        total = t.apply(function, call.node, total, value)
    return total


@models(" ".join(f"operator.{name}" for name in _OPERATORS))
def _operator(t: Tracer, call: Call) -> Value:
    if len(call.args.positional) != 2 or not call.args.has_known_length:
        return t.unknown(call.args.values)
    left, right = call.args.positional
    return binary(t, _OPERATORS[call.name.removeprefix("operator.")], left, right, call.node)


@models("operator.index")
def _index(t: Tracer, call: Call) -> Value:
    value = call.args.get("", 0)
    return value if is_size(value) else t.unknown(value)


@models("operator.itemgetter")
def _item_getter(t: Tracer, call: Call) -> Value:
    if len(call.args.positional) != 1 or not call.args.has_known_length:
        return t.fresh()
    return Native(call.name, call.node, lambda args: t.subscript(args.get("", 0), call.args.positional[0], args.node))


@models("builtins.property builtins.staticmethod builtins.classmethod functools.cached_property")
@models("dataclasses.field flax.struct.field types.SimpleNamespace")
def _record_arguments(t: Tracer, call: Call) -> Value:
    if not call.args.positional and not call.name.endswith(("field", "Namespace")):
        return t.fresh()
    if call.name.endswith("Namespace"):
        attributes = {name: arg.value for name, arg in call.args.keywords.items()}
        return Instance(Class("SimpleNamespace", [], []), attributes, t.fresh())
    return Obj(call.name, call.args, t.fresh())


@models("dataclasses.dataclass flax.struct.dataclass")
def _dataclass(t: Tracer, call: Call) -> Value:
    cls = call.args.get("cls", 0)
    if cls is None:
        return Lib(call.name)
    if type(cls) is Class:
        cls.kind = ClassKind.DATACLASS
        cls.is_tree = call.name.startswith("flax")
    return cls


@models("collections.namedtuple")
def _namedtuple(t: Tracer, call: Call) -> Value:
    given = call.args.get("field_names", 1)
    fields = given.replace(",", " ").split() if type(given) is str else items(t, given, call.node)
    names = [name for name in fields if type(name) is str]
    if call.args.keywords or len(names) < len(fields):
        return t.fresh()
    return Class(str(call.args.get("typename", 0)), [], names, ClassKind.NAMEDTUPLE)


@models("np.gcd np.lcm np.minimum np.maximum")
def _of_two_integers(t: Tracer, call: Call) -> Value:
    if call.args.keywords or len(numbers := integers(call.args.values) or ()) != 2:
        return LIBRARY["np.*"](t, call)
    name = call.name.removeprefix("np.")
    return t.apply(Lib(f"builtins.{name[:3]}" if name.endswith("imum") else f"math.{name}"), call.node, *numbers)


@models("math.prod np.prod")
def _product(t: Tracer, call: Call) -> Value:
    values = items(t, call.args.get("a", 0), call.node)
    if len(call.args.positional) == 1 and (sizes := all_sizes(values)) is not None:
        return symbols.product(sizes)
    whole = call.args.get("a", 0)
    return symbol("prod", whole, kind="int") if type(whole) is SymExpr else t.unknown(values)


@models("math.* np.ceil np.floor np.sqrt np.log2")
def _mathematics(t: Tracer, call: Call) -> Value:
    module, _, name = call.name.partition(".")
    values = call.args.values
    is_integer = module == "math" and name in ("ceil", "floor", "gcd", "lcm", "trunc", "isqrt", "comb")
    kind: symbols.Kind = "int" if is_integer else "bool" if name.startswith("is") else "float"
    if coerce(t, call, call.name) or call.args.keywords or any(type(v) not in (int, float, SymExpr) for v in values):
        return t.unknown(values)
    if call.name in ("np.sqrt", "np.log2"):  # Unlike a Python float, NumPy's promotes an array to float32.
        return symbol(name, *values, kind=kind)
    if module == "math" and len(values) == 1 and type(values[0]) is SymExpr:
        values = [numpy_number(values[0]) or values[0]]
    if SymExpr not in map(type, values):
        if name not in ("ceil", "floor", "gcd", "lcm", "isqrt", "pow", "sqrt", "log", "log2", "exp"):
            return t.fresh(kind)
        try:
            result = getattr(math, name)(*values)
        except (TypeError, ValueError, OverflowError):
            return t.fresh(kind)
        return float(result) if kind == "float" else result if abs(result) < symbols.MAX_INTEGER else t.fresh(kind)
    if is_integer and name in ("ceil", "floor") and type(values[0]) is SymExpr:
        return round_quotient(name, values[0])
    return symbol(name, *values, kind=kind)
