"""The user's classes: plain ones, dataclasses, NamedTuples and enums. A member is evaluated when first asked for."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.interpreter.calls import unknown_call
from pallas_lint.interpreter.environments import Closure, Environment
from pallas_lint.interpreter.python.functions import decorate
from pallas_lint.interpreter.python.targets import set_attribute
from pallas_lint.interpreter.tracer import ATTRIBUTES, CALLABLES, STATEMENTS, SUBSCRIPTS, Tracer, handles, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Class, Instance, Lib, Native, Obj, Partial, Value
from pallas_lint.symbolic.symbols import SymExpr, attribute
from pallas_lint.syntax.blocks import always_raises
from pallas_lint.syntax.source import Chunk
from pallas_lint.syntax.walk import assigned_names, code

_HARMLESS_BASES = ("typing.", "abc.", "builtins.object")
_JAX_TEST_CASE = "jax._src.pallas.pallas_test_util.Pallas"  # Its `pallas_call` only adds `interpret=self.INTERPRET`.


class _Member(NamedTuple):
    names: list[str]
    is_field: bool
    chunk: Chunk
    statement: cst.CSTNode | None  # None if it is all of the chunk, which is parsed only on demand.

    @property
    def statements(self) -> Sequence[cst.CSTNode]:
        return [self.statement] if self.statement else self.chunk.nodes


def _members(node: cst.ClassDef, scope: Environment) -> Iterator[_Member]:
    if scope.chunk.members and scope.chunk.nodes[0] is node:
        for chunk in scope.chunk.members:
            is_field = chunk.kind is ast.AnnAssign and "ClassVar" not in chunk.text and "KW_ONLY" not in chunk.text
            yield _Member(chunk.names, is_field, chunk, None)
        return
    for statement in node.body.body:
        first = statement.body[0] if isinstance(statement, cst.SimpleStatementLine) else statement
        is_field = isinstance(first, cst.AnnAssign) and "ClassVar" not in code(first.annotation.annotation)
        names = [first.name.value] if isinstance(first, cst.FunctionDef) else list(assigned_names(statement))
        yield _Member(names, is_field, scope.chunk, statement)


@handles(STATEMENTS, cst.ClassDef)
def _define(t: Tracer, node: cst.ClassDef, scope: Environment) -> None:
    members = list(_members(node, scope))
    by_name = {name: member for member in members for name in member.names}
    found: dict[str, Arg | None] = {}

    def member(cls: Class, name: str) -> Arg | None:
        if name in by_name and name not in found:
            found[name] = None
            own = Environment(scope if scope.parent else None, scope.module, by_name[name].chunk)
            own.owner = cls
            t.run(by_name[name].statements, own)
            found[name] = own.names.pop(name, None)  # Methods do not see it by its bare name.
            if by_name[name].chunk.failure:
                found[name] = Arg(t.fresh(), node)
            elif cls.kind is ClassKind.ENUM and (value := found[name]) and type(value.value) not in (Closure, Native):
                found[name] = Arg(Instance(cls, {"name": name, "value": value.value}), value.node)
        return found.get(name)

    bases = [t.eval(base.value, scope) for base in node.bases]
    fields = [name for entry in members if entry.is_field for name in entry.names]
    cls = Class(node.name.value, bases, fields, member=member)
    for base in bases:
        if type(base) is Class:
            cls.kind = base.kind
        elif type(base) is Lib and base.name.startswith(("enum.", "typing.NamedTuple")):
            cls.kind = ClassKind.ENUM if base.name.startswith("enum.") else ClassKind.NAMEDTUPLE
    if cls.kind is ClassKind.ENUM:
        cls.fields = [name for name in by_name if not name.startswith("_")]
    decorated = decorate(t, cls, node.decorators, node.name, scope)
    is_test_case = any(name == "setUp" or name.startswith("test_") for name in by_name)  # Its decorators only mark it.
    scope.names[cls.name] = Arg(cls if is_test_case else decorated, node, is_written=True)


def _unseen_bases(cls: Class) -> Iterator[Value]:
    return (base for ancestor in cls.lineage() for base in ancestor.bases if type(base) is not Class)


def is_open(cls: Class) -> bool:
    """Whether it inherits from something out of sight."""
    return any(type(base) is not Lib or not base.name.startswith(_HARMLESS_BASES) for base in _unseen_bases(cls))


def _is_jax_test_case(cls: Class) -> bool:
    return any(type(base) is Lib and base.name.startswith(_JAX_TEST_CASE) for base in _unseen_bases(cls))


def _enum_member(cls: Class, attribute: str, wanted: Value) -> Instance | None:
    """The one whose `name` or `value` is surely this."""
    for found in filter(None, map(cls.find, cls.fields)) if type(wanted) in (int, str, Instance) else ():
        if type(member := found.value) is Instance and (member is wanted or member.attributes[attribute] == wanted):
            return member
    return None


@handles(CALLABLES, Class)
def _construct(t: Tracer, cls: Class, args: Args) -> Value:
    if cls.kind is ClassKind.ENUM and (member := _enum_member(cls, "value", args.get("value", 0))):
        return member
    if cls.kind is ClassKind.ENUM or cls.find("__new__"):
        return unknown_call(t, t.fresh(), args, known=True)
    instance = Instance(cls, {}, t.named(cls.name) if is_open(cls) else None)
    if initialiser := cls.find("__init__"):
        t.call(_bound(t, initialiser, instance, args.node), args)
    elif cls.kind is ClassKind.PLAIN and not (cls.fields and instance.unknown):
        t.escape([arg.value for arg in args])
        instance.unknown = t.named(cls.name)
    else:
        for position, name in enumerate(cls.all_fields):
            given = args.arg(name, position)
            instance.attributes[name] = given.value if given else _default(t, cls.find(name), args.node)
            if not given and (declared := cls.find(name)):
                instance.defaults[name] = declared.node
        if instance.unknown:  # The fields of a base that is out of sight.
            instance.attributes = {name: arg.value for name, arg in args.keywords.items()} | instance.attributes
        if not args.has_known_length:
            t.escape(args.values)
        if checks := cls.find("__post_init__"):
            t.call(_bound(t, checks, instance, args.node), Args(args.node, [Arg(UNKNOWN_ITEMS, args.node)]))
    return instance


def _default(t: Tracer, declared: Arg | None, node: cst.CSTNode) -> Value:
    if declared is None:
        return t.fresh()
    if not is_obj(declared.value, "dataclasses.field", "flax.struct.field"):
        return declared.value
    factory = declared.value.get("default_factory")
    return declared.value.get("default", t.fresh()) if factory is None else t.apply(factory, node)


def _bound(t: Tracer, member: Arg, owner: Instance | Class, node: cst.CSTNode) -> Value:
    value = member.value
    if is_obj(value, "builtins.staticmethod"):
        return value.args.values[0]
    if is_obj(value, "builtins.classmethod"):
        return Partial(value.args.values[0], Args.of(node, owner.cls if isinstance(owner, Instance) else owner))
    if isinstance(owner, Class):
        return t.fresh() if type(value) is Obj and value.kind.endswith(("field", "property")) else value
    if is_obj(value, "builtins.property", "functools.cached_property"):
        return t.apply(value.args.values[0], node, owner)
    if type(value) in (Closure, Native):
        return Partial(value, Args.of(node, owner))
    if isinstance(member.node, cst.FunctionDef):  # A method under a decorator that is out of sight.
        t.escape(owner)
    return value


@handles(ATTRIBUTES, Class)
def _class_attribute(t: Tracer, cls: Class, name: str, node: cst.CSTNode) -> Value:
    member = cls.find(name)
    return _bound(t, member, cls, node) if member else t.fresh()


def _is_stub(member: Arg) -> bool:
    """Whether it is a method that does nothing, and is there for subclasses to replace."""
    if not isinstance(member.node, cst.FunctionDef):
        return False
    lines: Sequence[cst.CSTNode] = member.node.body.body
    parts = [part for line in lines for part in (line.body if type(line) is cst.SimpleStatementLine else [line])]
    return all(
        type(part) is cst.Pass or (type(part) is cst.Expr and type(part.value) in (cst.SimpleString, cst.Ellipsis))
        for part in parts
    )


def _is_overridden(t: Tracer, cls: Class, name: str) -> bool:
    """By a subclass in the checked file, of which an unknown instance may be one."""
    return not t.is_called_from_elsewhere and name in t.program.overridden.get(cls.name, ())


@handles(ATTRIBUTES, Instance)
def _attribute(t: Tracer, instance: Instance, name: str, node: cst.CSTNode) -> Value:
    if name in instance.attributes:
        return t.resolve(instance.attributes[name])
    cls = instance.cls
    member = cls.find(name)
    is_method = member is not None and isinstance(member.node, cst.FunctionDef)
    if member and instance.may_be_subclass and (_is_overridden(t, cls, name) or _is_stub(member)):
        member = None
    if member and (is_method or instance.unknown is None):  # In an unknown instance, a default proves nothing.
        return _bound(t, member, instance, node)
    if cls.kind is ClassKind.NAMEDTUPLE and name == "_replace":
        return Partial(Lib("dataclasses.replace"), Args.of(node, instance))
    if cls.kind is ClassKind.NAMEDTUPLE and name == "_asdict":
        return Native(name, node, lambda _: t.made({key: t.attribute(instance, key, node) for key in cls.all_fields}))
    if name == "pallas_call" and cls.find(name) is None and _is_jax_test_case(cls):
        interpret = Arg(_attribute(t, instance, "INTERPRET", node), node)
        return Partial(Lib("pl.pallas_call"), Args(node, [], {"interpret": interpret}))
    if instance.unknown is None or (t.trace.is_kernel and name not in cls.all_fields):
        t.escape(instance)
    return t.fresh() if instance.unknown is None else t.resolve(attribute(instance.unknown, name))


def annotated_method(t: Tracer, owner: SymExpr, name: str, node: cst.CSTNode) -> Arg | None:
    """A method or property of an unknown argument, if its annotation names a class that is wholly in sight."""
    annotation, scope = t.annotated[owner]
    cls = t.eval(annotation, scope) if type(annotation) in (cst.Name, cst.Attribute) else None
    if type(cls) is not Class or is_open(cls) or (member := cls.find(name)) is None:
        return None
    if type(member.node) is not cst.FunctionDef or _is_stub(member) or always_raises(member.node.body.body):
        return None
    if _is_overridden(t, cls, name):
        return None
    return Arg(_bound(t, member, Instance(cls, {}, owner, may_be_subclass=True), node), node)


@handles(CALLABLES, Instance)
def _call_instance(t: Tracer, instance: Instance, args: Args) -> Value:
    return t.call(t.attribute(instance, "__call__", args.node), args)


@handles(SUBSCRIPTS, Instance)
def _subscript(t: Tracer, instance: Instance, index: Arg, node: cst.CSTNode) -> Value:
    if instance.cls.kind is ClassKind.NAMEDTUPLE:
        return t.subscript(tuple(t.attribute(instance, name, node) for name in instance.cls.all_fields), index, node)
    return t.call(t.attribute(instance, "__getitem__", node), Args(node, [index]))


@handles(SUBSCRIPTS, Class)
def _generic(t: Tracer, cls: Class, index: Arg, node: cst.CSTNode) -> Value:
    return _enum_member(cls, "name", index.value) or t.fresh() if cls.kind is ClassKind.ENUM else cls


@models("builtins.super")
def _super(t: Tracer, call: ops.Call) -> Value:
    owner = t.frame.function.scope.owner if t.frame and type(t.frame.function) is Closure else None
    instance = t.frame.first if t.frame else None
    if owner is None or type(instance) is not Instance:
        return t.unknown(instance)
    return Instance(Class(owner.name, owner.bases, []), instance.attributes, t.named("super"))


@models("builtins.setattr builtins.object.__setattr__")
def _setattr(t: Tracer, call: ops.Call) -> None:
    values = call.args.values
    if len(values) == 3 and type(values[1]) is str:
        set_attribute(t, values[0], values[1], call.args.positional[2])
    elif values and type(values[0]) is Instance:
        t.escape(values)
        values[0].attributes.clear()
        values[0].unknown = t.fresh()
