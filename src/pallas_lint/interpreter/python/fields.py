"""The functions of `dataclasses` and `copy` that go through an object's fields."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Args, Class, Instance, Obj, Value

_HOLD_OTHERS = (Instance, list, dict)  # `asdict` and `astuple` would go on into these.


def field_names(value: Value) -> list[str] | None:
    """Of a dataclass or an instance of one, if all its fields are in sight."""
    cls = value.cls if type(value) is Instance else value
    if type(cls) is not Class or cls.kind is not ClassKind.DATACLASS:
        return None
    return cls.all_fields if all(type(base) is Class for each in cls.lineage() for base in each.bases) else None


@models("dataclasses.replace")
def _replace(t: Tracer, call: Call) -> Value:
    old, changes = call.args.get("", 0), call.args.keywords
    if type(old) is Instance and not call.args.open:
        return Instance(old.cls, old.attributes | {name: arg.value for name, arg in changes.items()}, old.unknown)
    if type(old) is Obj and not call.args.open:
        return Obj(old.kind, Args(call.node, [], old.args.keywords | changes, old.args.open), t.fresh())
    return t.unknown([arg.value for arg in call.args])


@models("dataclasses.asdict dataclasses.astuple")
def _as_container(t: Tracer, call: Call) -> Value:
    given = call.args.get("obj", 0)
    if (names := field_names(given)) is None or call.args.keywords:
        return t.unknown(given)
    values = {name: t.attribute(given, name, call.node) for name in names}
    kept: dict[Value, Value] = {k: t.unknown(v) if type(v) in _HOLD_OTHERS else v for k, v in values.items()}
    return t.made(kept) if call.name.endswith("asdict") else tuple(kept.values())


def _copied(t: Tracer, value: Value, depth: int) -> Value:
    """So many levels deep. Below that a container may be shared or not, so it is unknown."""

    def inner(part: Value) -> Value:
        if depth < 0:
            return part
        return _copied(t, part, depth - 1) if depth or type(part) not in _HOLD_OTHERS else t.unknown(part)

    t.tick()
    if type(value) is Instance and value.cls.kind is not ClassKind.ENUM:
        if value.cls.find("__copy__") or value.cls.find("__deepcopy__"):
            return t.unknown(value)
        return Instance(value.cls, {name: inner(part) for name, part in value.attributes.items()}, value.unknown)
    if type(value) is dict:
        return t.made({key: inner(part) for key, part in value.items()})
    return t.made(type(value)(map(inner, value))) if isinstance(value, list | tuple) else value


@models("copy.copy copy.deepcopy")
def _copy(t: Tracer, call: Call) -> Value:
    return _copied(t, call.args.get("x", 0), 3 if call.name == "copy.deepcopy" else -1)
