"""Assignment to names, attributes, items and patterns of them."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.python.errors import fail_unpacking
from pallas_lint.interpreter.python.expressions import index_of
from pallas_lint.interpreter.python.sequences import unpack
from pallas_lint.interpreter.python.starred import note_unpacking
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import Arg, Instance, has_known_length


def bind(t: Tracer, name: str, value: Arg, scope: Environment, statement: cst.CSTNode | None = None) -> None:
    """Bind a name. With a `statement`, it is a plain assignment, which may be meant as a store."""
    if statement is not None and t.trace.is_kernel and (before := scope.find(name)):
        is_rebound = type(before.value) is Ref and type(value.value) is not Ref
        is_loaded = type(value.value) is Array and type(value.value.op) is ops.Load
        if name in scope.borrowed and name not in scope.outer and (is_loaded or not is_rebound):
            t.emit(ops.Shadowed(scope.borrowed.pop(name), name, before.value, statement))
        elif is_rebound and type(before.value) is Ref:
            t.emit(ops.Rebind(statement, name, before.value, value, name in scope.outer))
    if name in scope.outer:
        owner = scope.parent
        while owner is not None and name not in owner.names:
            owner = owner.parent
        scope = owner or scope.parent or scope
        if t.repetitions or (t.region is not None and t.region.kind is RegionKind.UNKNOWN):
            value = Arg(t.unknown(value.value), value.node)
    scope.names[name] = value


def assign(
    t: Tracer, target: cst.CSTNode, value: Arg, scope: Environment, statement: cst.CSTNode | None = None
) -> None:
    if type(target) is cst.Name:
        if type(value.value) is Ref and value.value.buffer.parameter is None:
            value.value.buffer.name_as(target)
        if t.watch:
            t.watch.note(target, value.value, t, is_binding=type(statement) is not cst.AugAssign)
        bind(t, target.value, value, scope, statement)
    elif type(target) is cst.Subscript:
        t.set_item(t.eval(target.value, scope), index_of(t, target, scope), value, target)
    elif type(target) is cst.Attribute:
        set_attribute(t, t.eval(target.value, scope), target.attr.value, value)
    elif isinstance(target, cst.Tuple | cst.List):
        _destructure(t, target, value, scope, statement)


def set_attribute(t: Tracer, owner: object, name: str, value: Arg) -> None:
    if type(owner) is Instance:
        owner.attributes[name] = t.unknown(value.value) if t.repetitions else value.value
    else:
        t.escape(value.value)


def _destructure(
    t: Tracer, target: cst.Tuple | cst.List, value: Arg, scope: Environment, at: cst.CSTNode | None
) -> None:
    elements = target.elements
    star = next((i for i, element in enumerate(elements) if type(element) is cst.StarredElement), None)
    parts = unpack(t, value.value, len(elements), star, target)
    if t.starred and has_known_length(value.value):
        count = len(elements)
        note_unpacking(t, target, list(value.value), count - (star is not None), count if star is None else None)
    if parts is None:
        fail_unpacking(t, target, t.expand(value.value), len(elements))
    if star is None and type(value.node) in (cst.Tuple, cst.List) and has_known_length(value.value):
        args = value.items()
    else:
        args = [Arg(part, value.node) for part in parts]
    for element, arg in zip(elements, args, strict=True):
        assign(t, element.value, arg, scope, at)
