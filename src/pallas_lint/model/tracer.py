"""The state of one path through one entry point, and the operations that every part of the model shares."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import libcst as cst

from pallas_lint.model import events
from pallas_lint.model.dtypes import ElementType
from pallas_lint.model.exploration.paths import Basis, Path
from pallas_lint.model.launches import Launch, Region, Trace
from pallas_lint.model.symbolic.algebra import atoms
from pallas_lint.model.symbolic.conditions import Condition, equal, flag_owner
from pallas_lint.model.symbolic.facts import Facts
from pallas_lint.model.symbolic.symbols import Axis, Size, Unknown, attribute, length, numbered, of, symbol
from pallas_lint.model.traced import Array, At, Dims, Ref
from pallas_lint.model.values import Arg, Args, Function, Instance, Lib, Native, Obj, Partial, Scope, Value

if TYPE_CHECKING:
    from pallas_lint.model.program import Program
    from pallas_lint.model.python.modules import Module
    from pallas_lint.syntax.source import Source

MAX_STEPS = 100_000
_HOLD_NOTHING = frozenset({Unknown, Lib, int, float, bool, str, type(None)})

E = TypeVar("E", bound=events.Event)
F = TypeVar("F", bound=Callable[..., Any])

# Filled by the modules that know each kind of node or value, so that none of them has to import the others.
EXPRESSIONS: dict[type, Callable[[Tracer, Any, Scope], Value]] = {}
STATEMENTS: dict[type, Callable[[Tracer, Any, Scope], Any]] = {}
CALLABLES: dict[type, Callable[[Tracer, Any, Args], Value]] = {}
ATTRIBUTES: dict[type, Callable[[Tracer, Any, str, cst.CSTNode], Value]] = {}
SUBSCRIPTS: dict[type, Callable[[Tracer, Any, Arg, cst.CSTNode], Value]] = {}
ITEM_STORES: dict[type, Callable[[Tracer, Any, Arg, Arg, cst.CSTNode], object]] = {}
LIBRARY: dict[str, Callable[[Tracer, events.Call], Value]] = {}


def handles(table: dict[Any, Any], *keys: object) -> Callable[[F], F]:
    def register(function: F) -> F:
        table.update(dict.fromkeys(keys, function))
        return function

    return register


def models(names: str) -> Callable[[F], F]:
    """Register what the library functions with these short names, separated by spaces, do."""
    return handles(LIBRARY, *names.split())


class PathEnds(Exception):
    """The program raises here, so nothing after it runs."""


class OutOfSteps(Exception):
    """The path took more than MAX_STEPS."""


class NotWorthIt(Exception):
    """A call that was followed only for its result has turned out long."""


class Tracer:
    def __init__(self, program: Program, path: Path, spares: bool) -> None:
        self.program = program
        program.tracers.append(self)
        self.path = path
        self.spares = spares  # Whether it may leave out kernels that other paths have covered.
        self.facts = Facts()
        self.events: list[events.Event] = []
        self.trace = self.outside = Trace(self.facts)
        self.imported = Trace(self.facts, launches=True)  # For the globals that are evaluated on demand.
        self.traces = [self.trace]
        self.here: cst.CSTNode = program.site(None, 0)  # The operator or call being applied.
        self.callee: cst.CSTNode | None = None  # The expression that is about to be called.
        self.returned: tuple[Function, cst.CSTNode, Arg] | None = None  # The last return of a user's function.
        self.starred: tuple[Launch, list[Value]] | None = None  # The arguments that the kernel got.
        self.region: Region | None = None
        self.frame: events.Frame | None = None
        self.modules: dict[Source, Module] = {}
        self.pending: list[Callable[[], object]] = []  # Run when the entry point has returned.
        self.mapped: dict[Obj, Any] = {}  # Specs that a launch has taken, with what was made of them.
        self.lost: dict[int, tuple[Value, list[Obj]]] = {}  # By a container's id; it is kept to reserve the id.
        self.quotients: dict[Value, cst.CSTNode] = {}  # Where `n / b` or `n // b + 1` last gave each value.
        self._identities: dict[object, Unknown] = {}
        self.from_tracers: set[Unknown] = set()  # What code out of sight made of arrays.
        self.escaped: set[object] = set()
        self.last_step = MAX_STEPS  # Lower inside a call that is followed only if it is quick.
        self.steps = self.serial = self.depth = 0
        self.muted = 0  # Inside `pytest.raises`.
        self.eager = 0  # Inside `jax.ensure_compile_time_eval`.
        self.was_muted = False
        self.caught: frozenset[str] = frozenset()  # The exceptions that the enclosing `try`s handle.
        self.in_harness = False  # Under a handler of any error that guards a sweep or a whole script.
        self.loops = 0  # Python loops under way.
        self.forces_interpreter = False
        self.peeking = 0  # Inside the right side of an `and` whose left side may be false.
        self.matters = True  # Whether branches here are worth further paths.
        self.repeated: list[dict[int, object]] = []  # For each loop of unknown length: the containers made inside it.
        self.differentiating: tuple[events.Call, set[Array]] | None = None
        self.axis_scopes = 0  # Enclosing `shard_map`s and the like, which bind axis names.

    def tick(self) -> None:
        self.steps += 1
        if self.steps > self.last_step:
            raise OutOfSteps if self.steps > MAX_STEPS else NotWorthIt

    def eval(self, node: cst.CSTNode, scope: Scope) -> Value:
        handler = EXPRESSIONS.get(type(node))
        return handler(self, node, scope) if handler else self.unknown()

    def arg(self, node: cst.CSTNode, scope: Scope) -> Arg:
        handler = EXPRESSIONS.get(type(node))
        return Arg(handler(self, node, scope) if handler else self.unknown(), node, scope)

    def run(self, statements: Iterable[cst.CSTNode], scope: Scope) -> Any:
        """Run statements. The result is None, or what a `return`, `break` or `continue` signalled."""
        for statement in statements:
            handler = STATEMENTS.get(type(statement))
            if handler and (signal := handler(self, statement, scope)) is not None:
                return signal
        return None

    def call(self, callee: Value, args: Args) -> Value:
        self.tick()
        return (CALLABLES.get(type(callee)) or CALLABLES[Unknown])(self, callee, args)

    def apply(self, callee: Value, node: cst.CSTNode, *values: Value) -> Value:
        return self.call(callee, Args.of(node, *values))

    def attribute(self, owner: Value, name: str, node: cst.CSTNode) -> Value:
        handler = ATTRIBUTES.get(type(owner))
        return handler(self, owner, name, node) if handler else self.unknown(owner)

    def subscript(self, owner: Value, index: Arg, node: cst.CSTNode) -> Value:
        handler = SUBSCRIPTS.get(type(owner))
        return handler(self, owner, index, node) if handler else self.unknown(owner, index.value)

    def set_item(self, owner: Value, index: Arg, value: Arg, node: cst.CSTNode) -> None:
        handler = ITEM_STORES.get(type(owner))
        if handler:
            handler(self, owner, index, value, node)
        else:
            self.escape(owner, index.value, value.value)

    def emit(self, event: E) -> E:
        event.trace, event.region, event.frame = self.trace, self.region, self.frame
        event.caught = self.caught
        self.trace.events.append(event)
        if not self.muted:
            self.events.append(event)
        return event

    @property
    def in_launch(self) -> bool:
        return self.trace.launch is not None

    @property
    def in_foreign_code(self) -> bool:
        return self.frame is not None and self.program.is_foreign(self.frame.function)

    def decide(self, condition: Condition, node: cst.CSTNode) -> bool:
        """Whether a static condition holds on this path. If the facts do not say, the path picks, and keeps to it."""
        kernel = self.trace.launch and self.trace.launch.key
        known = self.facts.holds(condition)
        if known is not None:
            if self.matters:
                self.path.follow(node, known, kernel)
            return known
        assert isinstance(condition, Unknown)
        negated = condition.op == "not" and condition.atom is not None
        core: Unknown = condition.atom.args[0] if negated and condition.atom else condition
        # The first path has every optional operand present and every flag set.
        first = not (core.atom and core.op == "is" and core.atom.args[1] is None)
        outcome = self.path.choose(node, core.key, first, self.matters, self.basis(core), kernel)
        self.facts.assume(core, outcome)
        if self.repeated and getattr(flag_owner(core), "op", "") != "name":
            self.trace.partial = True  # Other turns of the loop may go the other way.
        return outcome != negated

    def basis(self, condition: Unknown) -> Basis:
        flag = flag_owner(condition)
        if flag is None and self.trace.is_kernel:
            # A wrapper may have made the same test on sizes that it knew, and a test of a tracer may ask if it is one.
            for atom in atoms(condition):
                is_lost_size = atom.kind == "size" and any(part.op == "fresh" for part in atoms(of(atom)))
                if is_lost_size or of(atom) in self.from_tracers:
                    return Basis.GUESS
        is_lost = condition.murky or (flag is not None and flag.op in ("call", "fresh"))
        return Basis.FOREIGN if is_lost or self.in_foreign_code else Basis.OWN

    def require(self, condition: Condition) -> None:
        """Go on only where the condition holds, as after an `assert`."""
        if self.facts.holds(condition) is False:
            raise PathEnds
        self.facts.assume(condition)

    def fresh(self, kind: str | None = None, murky: bool | None = None) -> Unknown:
        self.serial += 1
        return numbered("fresh", self.serial, kind, self.in_launch and kind is None if murky is None else murky)

    def question_about(self, value: Value) -> Unknown:
        """An answer that the model does not have. If it is about a traced value, a path that picks one only guesses."""
        answer = self.fresh("bool")
        if type(value) is Array or type(value) is Ref:
            self.from_tracers.add(answer)
        return answer

    def identity(self, value: object) -> Unknown:
        """An unknown value that is the same whenever this object is asked about."""
        if value not in self._identities:
            self._identities[value] = self.fresh(murky=False)
        return self._identities[value]

    def named(self, name: str, kind: str | None = None) -> Unknown:
        self.serial += 1
        return symbol("name", name, self.serial, kind=kind, murky=self.in_launch and kind is None)

    def axis(self, count: Size, label: str) -> Axis:
        self.serial += 1
        return Axis(self.serial, count, label)

    def unknown(self, *lost: Value) -> Unknown:
        """A new unknown value. Whatever went into it is out of sight from now on."""
        return self.fresh(murky=self.escape(*lost) or None)

    def array(self, dims: Dims, dtype: ElementType, node: cst.CSTNode, parents: Iterable[Value] = ()) -> Array:
        result = Array(dims, dtype, node, self.trace, self.region)
        result.parents = [parent for parent in parents if type(parent) is Array]
        return result

    def stand_in(self, unknown: Unknown, node: cst.CSTNode) -> Array:
        """An unknown value that is known to be an array, or a tree of arrays."""
        result = self.array(self.facts.expand(attribute(unknown, "shape")), None, node)
        result.dtype = self.facts.resolve(attribute(unknown, "dtype"))
        result.source, result.sure = unknown, unknown in self.facts.arrays
        return result

    def assume_rank(self, dims: Unknown, rank: int) -> Dims:
        """A shape of unknown rank, once something requires it to have this one."""
        if self.facts.holds(equal(length(dims), rank)) is None:
            self.facts.assume(equal(length(dims), rank))
        expanded: Dims = self.facts.expand(dims)
        return expanded

    def last_return(self) -> tuple[Function, cst.CSTNode, Arg] | None:
        return self.returned

    def lost_from(self, container: Arg) -> list[Arg]:
        """The library objects that went into a tuple or list, but whose place in it is unknown."""
        return [Arg(obj, obj.node) for obj in self.lost.get(id(container.value), ((), []))[1]]

    def keep_lost(self, container: Value, *sources: Value, dropped: Iterable[Value] = ()) -> Value:
        """Note that the container's unknown stretches hold the `dropped` items, and what those of the sources hold."""
        objects = [obj for obj in dropped if type(obj) is Obj]
        if self.lost:
            objects += [obj for source in (container, *sources) for obj in self.lost.get(id(source), ((), []))[1]]
        if objects:
            self.lost[id(container)] = container, list(dict.fromkeys(objects))
        return container

    @staticmethod
    def builtin(name: str) -> Lib:
        return Lib(f"builtins.{name}")

    def made(self, container: Value) -> Value:
        """Note that a list or dict is new, so that changing it inside the current loop is not repeated."""
        if self.repeated:
            self.repeated[-1][id(container)] = container
        return container

    def changes_repeatedly(self, container: Value) -> bool:
        return bool(self.repeated) and id(container) not in self.repeated[-1]

    def escape(self, *values: Value) -> bool:
        """Give up on what happens to these values. Returns whether any was traced."""
        traced = False
        stack = list(values)
        seen: set[int] = set()
        while stack:
            value = stack.pop()
            kind = type(value)
            if kind is Array:
                value.mark_used()
                traced = True
                if not value.sure and type(value.event) is events.Load:
                    value.event.ref.buffer.escaped = True
            elif kind is Ref:
                value.buffer.escaped = traced = True
            elif kind is Function:
                self._escape_function(value)
            elif kind not in _HOLD_NOTHING and id(value) not in seen:
                seen.add(id(value))
                stack += _contents(value)
        return traced

    def _escape_function(self, function: Function) -> None:
        """Unknown code may call it, so trace it with unknown arguments: its local mistakes still count."""
        if function in self.escaped:
            return
        self.escaped.add(function)
        args = Args.unknown(function.node)
        if self.muted:
            self.program.wrong_on_purpose.add(function.node)
        elif self.in_launch or self.trace.is_kernel:
            self.trace.partial = True
            with contextlib.suppress(PathEnds), self.inside(Region("unknown", "", function.node)):
                self.escape(self.call(function, args))
        elif function.scope.parent is not None or isinstance(function.node, cst.Lambda):
            self.pending.append(lambda: self._call_apart(function, args))

    def _call_apart(self, function: Function, args: Args) -> None:
        if function.node not in self.program.entered and self.program.is_relevant(function.scope.chunk):
            with self.tracing(Trace(self.facts)):
                self.escape(self.call(function, args))

    @contextlib.contextmanager
    def mute(self) -> Iterator[None]:
        """For code that is wrong on purpose. If it raises, the program goes on."""
        self.muted += 1
        self.was_muted = True
        try:
            with contextlib.suppress(PathEnds):
                yield
        finally:
            self.muted -= 1

    def finish(self) -> None:
        """Trace what was built and never called."""
        while self.pending and not self.was_muted:
            with contextlib.suppress(PathEnds):
                self.pending.pop(0)()

    @contextlib.contextmanager
    def inside(self, region: Region) -> Iterator[Region]:
        region.parent, self.region = self.region, region
        try:
            yield region
        finally:
            region.closed = True
            self.region = region.parent

    @contextlib.contextmanager
    def tracing(self, trace: Trace) -> Iterator[Trace]:
        saved = self.trace, self.region, self.repeated, self.differentiating
        self.trace, self.region, self.repeated, self.differentiating = trace, None, [], None
        self.traces.append(trace)
        try:
            yield trace
            trace.finished = not trace.spared
        finally:
            self.trace, self.region, self.repeated, self.differentiating = saved


def _contents(value: Value) -> Iterable[Value]:
    kind = type(value)
    if kind is tuple or kind is list:
        return list(value)
    if kind is dict:
        return list(value.values())
    if kind is Instance:
        return list(value.attributes.values())
    if kind is Partial:
        return [value.function, *(arg.value for arg in value.args)]
    if kind is Native:
        return list(value.holds)
    if kind is Obj:
        return [arg.value for arg in value.args if type(arg.value) is not Function]
    if kind is slice:
        return [value.start, value.stop]
    return [value.target] if kind is At else list(getattr(value, "holds", ()))
