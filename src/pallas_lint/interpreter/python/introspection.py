"""The built-in functions that ask what a value is, or what it has."""

from __future__ import annotations

from pallas_lint.data import api
from pallas_lint.interpreter.calls import PALLAS
from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.python.builtins import first_argument
from pallas_lint.interpreter.python.truth import CONSTANTS, is_none
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import dtypes
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Ref, is_obj, kind_of
from pallas_lint.ir.values import Class, Instance, Lib, Native, Obj, Partial, Value
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.symbols import SymExpr, symbol

_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int, bool),
    "float": (float,),
    "bool": (bool,),
    "str": (str,),
    "tuple": (tuple,),
    "list": (list,),
    "dict": (dict,),
    "slice": (slice,),
    "Sequence": (tuple, list, str),
    "Mapping": (dict,),
}
_BUILT_IN = (int, float, bool, str, tuple, list, dict, slice, type(None))


@models("builtins.print builtins.repr builtins.str builtins.type builtins.id builtins.hash")
def _inspect(t: Tracer, call: Call) -> Value:
    if call.name == "builtins.print":
        return None
    value = first_argument(t, call)
    if call.name == "builtins.type" and (type(value) in _BUILT_IN or (type(value) is Array and value.is_leaf)):
        return t.builtin(type(value).__name__)
    if call.name == "builtins.str" and type(value) in (int, str):
        return str(value)
    result = symbol(call.name, value) if type(value) in (SymExpr, int, str, dtypes.DType) else t.fresh()
    if type(value) is Array:
        t.from_tracers.add(result)
    return result


@models("builtins.callable")
def _callable(t: Tracer, call: Call) -> Value:
    kind = type(first_argument(t, call))
    if kind in (*CONSTANTS, tuple, list, dict, Array, Ref):
        return False
    return kind in (Closure, Partial, Native, Class) or t.fresh("bool")


@models("builtins.isinstance")
def _isinstance(t: Tracer, call: Call) -> Value:
    value, wanted = first_argument(t, call), call.args.get("", 1)
    return conditions.any_of([_is_a(t, value, cls) for cls in (wanted if type(wanted) is tuple else (wanted,))])


def _is_a(t: Tracer, value: Value, cls: Value) -> Condition:
    name = cls.name.rpartition(".")[2] if type(cls) is Lib else ""
    if cls is None:  # From a union.
        return is_none(t, value)
    if type(value) is SymExpr:
        if value.kind in ("int", "size") and not value.may_be_traced and name in (*_TYPES, "Array"):
            return name == "int"
        is_set = conditions.negate(conditions.same(value, None))
        label = cls.name if isinstance(cls, (Lib, Class)) else cls if type(cls) is SymExpr else t.fresh()
        return conditions.all_of([is_set, symbol("isinstance", value, label, kind="bool")])
    if type(cls) is dtypes.DType and type(value) is not Obj:  # NumPy's scalars are unknown values here.
        return False
    if isinstance(value, (Array, Ref)) and not value.is_leaf and name not in ("int", "float", "bool", "str"):
        return _is_a(t, value.source, cls) if value.source else t.fresh("bool")
    if type(value) is Instance:
        if type(cls) is Class and (cls in value.cls.lineage() or value.unknown is None):
            return cls in value.cls.lineage()
        return t.fresh("bool") if value.unknown or name in ("", "tuple", "Sequence") else False
    if name == "Slice" and (type(value) in (Array, int, slice) or is_obj(value, "pl.ds")):
        return type(value) is Obj
    if type(value) is Lib or (type(value) is Obj and type(cls) is Lib and name not in _TYPES):
        return (type(value) is Obj and value.kind == kind_of(cls)) or t.fresh("bool")
    if name in _TYPES:
        return type(value) in _TYPES[name]
    if name == "Array" and type(value) is not Ref:
        return type(value) is Array and not value.numpy
    return False if value is None or type(cls) is Class else t.question_about(value)


def _has_only_its_fields(instance: Instance) -> bool:
    cls = instance.cls
    return cls.kind is ClassKind.DATACLASS and instance.unknown is None and not cls.find("__getattr__")


def _has(t: Tracer, owner: Value, name: Value) -> Condition:
    if type(name) is str and type(owner) is Lib and (owner.name + ".").startswith(PALLAS) and not t.program.jax.assumed:
        known = api.exists(f"{owner.name}.{name}", t.program.jax.number)
        if known is not None:
            return known
    if type(name) is str and type(owner) is Instance and (name in owner.attributes or owner.cls.find(name)):
        return True
    if type(name) is str and type(owner) is Instance and _has_only_its_fields(owner) and not name.startswith("_"):
        return False
    if isinstance(owner, (Array, Ref)) and owner.is_leaf and name in ("shape", "dtype", "ndim", "at"):
        return True
    if owner is None:
        return False
    return symbol("hasattr", owner, name, kind="bool") if type(owner) in (Lib, SymExpr) else t.question_about(owner)


@models("builtins.hasattr")
def _hasattr(t: Tracer, call: Call) -> Value:
    return _has(t, first_argument(t, call), call.args.get("", 1))


@models("builtins.getattr")
def _getattr(t: Tracer, call: Call) -> Value:
    owner, name, default = first_argument(t, call), call.args.get("", 1), call.args.arg("", 2)
    if type(name) is not str:
        return t.unknown(call.args.values)
    if default is not None and type(owner) is SymExpr:
        return symbol("getattr", owner, name)
    if default is None or t.decide(_has(t, owner, name), call.node):
        return t.attribute(owner, name, call.node)
    return default.value
