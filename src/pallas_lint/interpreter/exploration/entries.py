"""Where tracing starts: top-level statements, and the functions and methods that no traced code calls."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.exploration.inner_entries import call_inner, inner_definitions
from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.python.functions import make_function, required_arguments
from pallas_lint.interpreter.python.modules import Module
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.values import Args, Class, Instance
from pallas_lint.syntax.call_graph import names_of
from pallas_lint.syntax.launch_sites import may_launch
from pallas_lint.syntax.source import Chunk

_CONFIG = re.compile(r"(?:Config|Cfg|Options|Params|Sizes|Tiling|Settings)$")
_LIST_CASES = frozenset({"parametrize", "parameters", "named_parameters"})
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Entry(NamedTuple):
    chunk: Chunk
    start: Callable[[Tracer], object]
    is_repeat: bool = False  # A function that has already run, now with any arguments, its defaults or a real `self`.
    proves_errors: bool = True  # Its arguments are the project's own, or any. Defaults alone may be meant to fail.
    is_sized: bool = False  # It is one call that the project makes, and may lie in another file.
    written_at: int | None = None  # The line of the comment that gives that call, or 0 for the command line.
    case: int | None = None  # Which case it is of a test or a script.


def own_module(t: Tracer) -> Module:
    program = t.program
    module = t.modules[program.source] = Module(t, program.source, program.globals)
    return module


def _rebindings(program: Program, names: Iterable[str], position: int) -> list[int]:
    """The later chunks that bind anew one of the names that exist at this position."""
    places = filter(None, map(program.globals.positions.get, names))
    return [later for each in places if each[0] <= position for later in each if later > position]


def _statement(program: Program, position: int) -> Callable[[Tracer], object]:
    # What it leaves to be called later is traced before any name that it can see is bound anew.
    rebound = _rebindings(program, program.globals.rebound, position)

    def start(t: Tracer) -> None:
        t.trace.launches = True  # Top-level code is no kernel.
        module = own_module(t)
        module.position = min(rebound, default=module.position)
        t.escape([arg.value for arg in module.run(position).names.values()])

    return start


def _has_telling_defaults(chunk: Chunk) -> bool:
    """Whether the defaults hold more than flags, whose values are tried anyway."""
    function = chunk.statements[0]
    if not isinstance(function, _FUNCTIONS) or function.args.vararg or function.args.kwarg:
        return False
    defaults = filter(None, (*function.args.defaults, *function.args.kw_defaults))
    return any(not isinstance(d, ast.Constant) or type(d.value) is int for d in defaults)


def _config_parameters(chunk: Chunk) -> list[ast.arg]:
    """Those whose annotation may name a class of settings."""
    function = chunk.statements[0]
    every = [*function.args.args, *function.args.kwonlyargs] if isinstance(function, _FUNCTIONS) else []
    return [each for each in every if each.annotation and _CONFIG.search(ast.unparse(each.annotation))]


def _use_default_configs(t: Tracer, args: Args, scope: Environment) -> bool:
    """An argument that is annotated with a dataclass gets its defaults, and unknown values for its other fields.

    Returns whether there was one.
    """
    has_config = False
    for arg in args:
        annotation = arg.node.annotation if type(arg.node) is cst.Param else None
        if annotation and type(annotation.annotation) in (cst.Name, cst.Attribute):
            cls = t.eval(annotation.annotation, scope)
            if type(cls) is Class and cls.kind in (ClassKind.DATACLASS, ClassKind.NAMEDTUPLE):
                arg.value = t.call(cls, Args(annotation, []))
                has_config = True
    return has_config


def _has_sizes_by_default(chunk: Chunk) -> bool:
    function = chunk.statements[0]
    defaults = [*function.args.defaults, *function.args.kw_defaults] if isinstance(function, _FUNCTIONS) else []
    is_size = (isinstance(d, ast.Constant) and type(d.value) is int and d.value > 1 for d in defaults)
    return any(is_size) or any(isinstance(default, ast.Call | ast.Tuple) for default in defaults)


def _wraps_a_launch(program: Program, chunk: Chunk) -> bool:
    return _has_sizes_by_default(chunk) and chunk in program.routes.to_launches(program.source)


def _is_set_up_once(owner: Chunk) -> bool:
    """Whether a class has an `__init__`, and no other method may change what that sets."""
    others = [member for member in owner.members if member.name != "__init__"]
    nodes = (node for member in others for statement in member.statements for node in ast.walk(statement))
    return len(others) < len(owner.members) and not any(map(_changes_an_attribute, nodes))


def _changes_an_attribute(node: ast.AST) -> bool:
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return False
    is_inner = isinstance(node.value, ast.Attribute)
    if isinstance(node, ast.Subscript):
        return is_inner and isinstance(node.ctx, ast.Store)
    return isinstance(node.ctx, ast.Store) or (is_inner and node.attr in ("append", "extend", "insert", "update"))


def _last_chance(program: Program, chunk: Chunk, position: int) -> int | None:
    """Where to call a function in a file that defines names anew, as a notebook's cells do.

    If its own name or that of a function it uses is defined again, it was written for the time before any of the names
    in it changed.
    """
    names = program.globals.rebound & {*chunk.words, names_of(chunk.owner or chunk)[0]}
    later = _rebindings(program, names, position)
    is_outdated = any(program.source.chunks[p].name for p in later)
    return min(later) if is_outdated else None


def _function(
    chunk: Chunk, position: int, node: cst.FunctionDef, defaults: bool = False, built: bool = False
) -> Callable[[Tracer], object]:
    def start(t: Tracer) -> None:
        module, name = own_module(t), node.name.value
        top = names_of(chunk.owner or chunk)[0]
        module.position = _last_chance(t.program, chunk, position) or module.position
        t.has_listed_cases = name.startswith("test") and not _LIST_CASES.isdisjoint(chunk.words)
        t.program.entered.discard(node)
        owner = module.run(position).names.get(top)
        args = Args.unknown(node.name)
        if defaults:
            positional = (*node.params.posonly_params, *node.params.params)[chunk.owner is not None :]
            args = required_arguments(t, node.name, positional, node.params.kwonly_params)
            has_defaults = any(each.default for each in (*positional, *node.params.kwonly_params))
            if not (_use_default_configs(t, args, Environment(None, module, chunk)) or has_defaults):
                return  # It would be the first run again.
        if owner and chunk.owner is None:
            t.escape(t.call(owner.value, args))
        elif owner and type(owner.value) is Class:
            instance = (
                t.call(owner.value, Args.unknown(node.name)) if built else Instance(owner.value, {}, t.named("self"))
            )
            method = t.attribute(instance, name, node.name)
            if type(instance) is Instance:
                instance.may_be_subclass = True
            t.escape(method if node in t.program.entered else t.call(method, args))
        if node not in t.program.entered:  # Its decorators are out of sight.
            t.escape(t.call(make_function(t, node, Environment(None, module, chunk)), args))

    return start


def _inherited(position: int, name: str, node: cst.FunctionDef) -> Callable[[Tracer], object]:
    def start(t: Tracer) -> None:
        cls = own_module(t).run(position).names.get(name)
        if cls and type(cls.value) is Class:
            instance = Instance(cls.value, {}, t.named("self"), may_be_subclass=True)
            t.escape(t.call(t.attribute(instance, node.name.value, node.name), Args.unknown(node.name)))

    return start


def _heirs(program: Program, owner: Chunk, node: cst.FunctionDef) -> Iterator[Entry]:
    """The method on each subclass that inherits it, and may bring a kernel of its own."""
    family = set(names_of(owner))
    for position, chunk in enumerate(program.source.chunks):
        cls = chunk.statements[0]
        if isinstance(cls, ast.ClassDef) and any(getattr(base, "id", "") in family for base in cls.bases):
            family.add(cls.name)
            yield Entry(chunk, _inherited(position, cls.name, node))


def _is_public(chunk: Chunk) -> bool:
    return any(not name.startswith("_") or name == "__call__" for name in chunk.names)


def _fronts_a_launch(program: Program, chunk: Chunk) -> bool:
    """Whether it holds a launch, or reaches one through private functions alone."""
    if may_launch(chunk):
        return True
    graph = program.call_graph
    behind = graph.with_callees([chunk], lambda each: not _is_public(each))
    return any(map(may_launch, behind))


def entries(program: Program) -> Iterator[Entry]:
    """The entry points. Ask for each only after tracing the one before, since that may have covered it."""
    positions = {chunk: position for position, chunk in enumerate(program.source.chunks)}
    relevant = [chunk for chunk in program.source.all_chunks() if program.is_relevant(chunk) and not chunk.members]
    repeats, private = [], []  # A private function runs alone only for a launch that no caller got to.
    for chunk in program.call_graph.callers_first(relevant):
        position = positions[chunk.owner or chunk]
        if chunk.kind not in _FUNCTIONS:
            if chunk.owner is None:
                yield Entry(chunk, _statement(program, position))
            for inner in inner_definitions(chunk):
                if inner[0] not in program.entered and inner[0] not in program.wrong_on_purpose:
                    yield Entry(chunk, functools.partial(call_inner, own_module, chunk, position, inner))
            continue
        node = chunk.nodes[0] if chunk.nodes else None
        if not isinstance(node, cst.FunctionDef) or node in program.wrong_on_purpose:
            continue
        entry = Entry(chunk, _function(chunk, position, node), node in program.entered)
        if not entry.is_repeat:
            yield entry
            if may_launch(chunk) and chunk.owner:
                yield from _heirs(program, chunk.owner, node)
            has_defaults = _has_telling_defaults(chunk) and (may_launch(chunk) or _wraps_a_launch(program, chunk))
            if has_defaults or (_config_parameters(chunk) and chunk in program.routes.to_launches(program.source)):
                repeats.append((node, Entry(chunk, _function(chunk, position, node, defaults=True), True, False)))
            if may_launch(chunk) and chunk.owner and _is_set_up_once(chunk.owner):
                repeats.append((node, Entry(chunk, _function(chunk, position, node, built=True), True, False)))
        elif _is_public(chunk) and _fronts_a_launch(program, chunk):
            repeats.append((node, entry))
        elif may_launch(chunk):
            private.append((node, entry))
    yield from (entry for node, entry in repeats if node not in program.wrong_on_purpose | program.backward_passes)
    for node, entry in private:
        if node not in program.wrong_on_purpose and not program.built.issuperset(program.launch_sites(entry.chunk)):
            yield entry
