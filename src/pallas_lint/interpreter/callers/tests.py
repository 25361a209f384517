"""Running a test as pytest or unittest would: with one of its cases, its fixtures and its `setUp`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import libcst as cst

from pallas_lint.interpreter.callers.parameters import (
    Axis,
    Case,
    count_cases,
    decorator_axes,
    is_ruled_out,
    pytest_axis,
    spread,
)
from pallas_lint.interpreter.callers.patches import patched_names
from pallas_lint.interpreter.environments import Closure, Environment
from pallas_lint.interpreter.python.expressions import arguments
from pallas_lint.interpreter.python.functions import enter, make_function, unknown_argument
from pallas_lint.interpreter.python.modules import Module, open_module
from pallas_lint.interpreter.tracer import PathEnds, Tracer
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.values import Arg, Args, Class, Instance, Value
from pallas_lint.project import disk, neighbours
from pallas_lint.project.imports import project_root
from pallas_lint.syntax.source import Chunk, Source
from pallas_lint.syntax.walk import last_name

_INTERPRETS = re.compile(r"(?:force|set)_[gt]pu_interpret_mode")
_FOR_SOME_CHIPS = re.compile(
    r"at_least|generation|capability|device_kind|tpu_version|(?:\b|_)v?[4-8][epx]\b", re.IGNORECASE
)
_SET_UP = ("setUp", "setup_method")


def is_test(chunk: Chunk) -> bool:
    return chunk.kind is ast.FunctionDef and chunk.name.startswith("test")


def _conftests(path: Path) -> Iterator[Source]:
    root = project_root(path.parent) or path.parent
    for folder in path.parents[: len(path.parts) - len(root.parts)]:
        if disk.is_file(folder / "conftest.py") and (found := neighbours.load(folder / "conftest.py")):
            yield found.source


def _set_ups(source: Source) -> list[Chunk]:
    names = (*_SET_UP, "pytestmark")
    return [c for c in source.all_chunks() if "autouse" in c.words or (c.names and c.names[0].startswith(names))]


def _preparations(chunk: Chunk) -> list[Chunk]:
    """The code that runs for a test without being called by it, and the test itself."""
    around = (each for each in chunk.source.derived(_set_ups) if each.owner in (None, chunk.owner))
    return [chunk, *filter(None, [chunk.owner]), *around]


def patched_for(chunk: Chunk) -> frozenset[str] | None:
    """The names that are replaced while a caller runs. None if any may be."""
    return patched_names(chunk.source, _preparations(chunk))


def _interprets_outside_tests(source: Source) -> bool:
    return any(_INTERPRETS.search(each.code) for each in source.all_chunks() if not (is_test(each) or each.members))


def hides_hardware(chunk: Chunk, has_device: bool) -> bool:
    """Whether a caller may run in an interpreter, or only on other chips than the one that is set."""
    path = chunk.source.path
    sources = [chunk.source, *(_conftests(disk.real_path(path)) if path and is_test(chunk) else ())]
    own = [each.text for each in _preparations(chunk)]
    if any(source.derived(_interprets_outside_tests) for source in sources) or any(map(_INTERPRETS.search, own)):
        return True
    return has_device and any(_FOR_SOME_CHIPS.search(text) for text in own if "skip" in text.lower())


class _Run:
    """One run of one test."""

    def __init__(self, t: Tracer, module: Module, chunk: Chunk) -> None:
        self.t, self.module, self.chunk = t, module, chunk
        self.fixtures: dict[str, tuple[Closure, bool]] = {}  # Each with whether it is a method.
        self.axes: list[Axis] = []
        self.case: Case = {}
        self.instance: Instance | None = None

    def _definitions(self) -> Iterator[tuple[Module, Chunk]]:
        members = self.chunk.owner.members if self.chunk.owner else []
        yield from ((self.module, chunk) for chunk in (*members, *self.module.source.chunks))
        path = self.module.source.path
        for source in _conftests(disk.real_path(path)) if path else ():
            if source.path and (module := open_module(self.t, source.path)):
                yield from ((module, chunk) for chunk in module.source.chunks)

    def find_fixtures(self, function: Closure) -> None:
        """Those that the function asks for and no case gives. One with `params` adds an axis."""
        given = {key for axis in self.axes for case in axis for key in case}
        for name in (parameter.name.value for parameter in function.node.params.params):
            found = ((m, c) for m, c in self._definitions() if "fixture" in c.words and c.names == [name])
            module, chunk = (None, None) if name in given or name in self.fixtures else next(found, (None, None))
            if module and chunk and chunk.nodes and type(node := chunk.nodes[0]) is cst.FunctionDef:
                scope = Environment(None, module, chunk)
                self.fixtures[name] = make_function(self.t, node, scope), chunk.owner is not None
                for call in (each.decorator for each in node.decorators if last_name(each.decorator) == "fixture"):
                    if type(call) is cst.Call and (rows := arguments(self.t, call, scope).get("params")) is not None:
                        self.axes.append(pytest_axis(self.t, f"{name}.param", rows, call))
                self.find_fixtures(self.fixtures[name][0])

    def _fixture(self, name: str) -> Value:
        function, is_method = self.fixtures.pop(name)
        attributes = {"param": self.case[key]} if (key := f"{name}.param") in self.case else {}
        self.case["request"] = Instance(Class("request", [], [], ClassKind.PLAIN), attributes, self.t.fresh())
        result = self.call(function, is_method)
        yields = "yield" in function.chunk.words and type(result) is list
        return result[0] if type(result) is list and yields and result else result

    def call(self, function: Closure, is_method: bool) -> Value:
        node, spec = function.node, function.node.params
        args = Args.of(node, *[self.instance] * is_method)
        for position, parameter in enumerate([*spec.params[is_method:], *spec.kwonly_params]):
            name = parameter.name.value
            if name in self.fixtures:
                self.case[name] = self._fixture(name)
            if name in self.case or position in self.case:
                args.keywords[name] = Arg(self.case[name if name in self.case else position], parameter)
            elif parameter.default is None:
                args.keywords[name] = unknown_argument(self.t, parameter)
        if spec.star_kwarg:
            others = {key: Arg(value, node) for key, value in self.case.items() if type(key) is str}
            args.keywords = others | args.keywords
        return enter(self.t, function, args, False)

    def set_up(self, owner: Chunk) -> None:
        """A subclass may run the test with other attributes, but this class runs it with its own."""
        cls = self.module.lookup(owner.names[0])
        cls = cls if type(cls) is Class else Class(owner.names[0], [], [])
        self.instance = Instance(cls, {}, self.t.named("self"))
        for name in {name for member in owner.members if "def" not in member.words for name in member.names}:
            if (member := cls.find(name)) and member.value is not None:
                self.instance.attributes[name] = member.value
        for name in _SET_UP:
            if (method := cls.find(name)) and type(method.value) is Closure:
                self.call(method.value, is_method=True)


def run_test(t: Tracer, module: Module, chunk: Chunk, number: int, counts: dict[Chunk, int]) -> None:
    """Run the case with this number, and say in `counts` how many there are."""
    node, header = chunk.nodes[0], chunk.owner.nodes[0] if chunk.owner and chunk.owner.nodes else None
    assert isinstance(node, cst.FunctionDef)
    scope, run = Environment(None, module, chunk), _Run(t, module, chunk)
    if "pytestmark" in module.globals.positions and is_ruled_out(module.lookup("pytestmark")):
        raise PathEnds
    run.axes = decorator_axes(
        t, [*node.decorators, *(header.decorators if type(header) is cst.ClassDef else ())], scope
    )
    function = make_function(t, node, scope)
    run.find_fixtures(function)
    counts[chunk] = count_cases(run.axes)
    if number >= counts[chunk]:
        raise PathEnds
    if chunk.owner:
        run.set_up(chunk.owner)
    run.case = spread(run.axes, number)
    t.escape(run.call(function, is_method=chunk.owner is not None and "staticmethod" not in chunk.words))
