"""The state of one path through one entry point, and the operations that every part of the model shares."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, overload

import libcst as cst

from pallas_lint.interpreter.context import TracerState
from pallas_lint.interpreter.environments import Closure, Environment
from pallas_lint.interpreter.exploration.budget import MAX_STEPS, Budget
from pallas_lint.interpreter.exploration.paths import Basis, Path
from pallas_lint.interpreter.reach import buffers_touched, contents
from pallas_lint.interpreter.watching import new_watch
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import ElementType
from pallas_lint.ir.invalid import Failure
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Launch, Region, Trace
from pallas_lint.ir.ops import Reason
from pallas_lint.ir.traced import Array, Buffer, Dims, Ref
from pallas_lint.ir.values import Arg, Args, Lib, Obj, Value
from pallas_lint.symbolic.algebra import atoms
from pallas_lint.symbolic.conditions import Condition, equal, flag_owner
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis, Kind, Size, SymExpr, attribute, length, numbered, of, symbol

if TYPE_CHECKING:
    from pallas_lint.interpreter.program import Program
    from pallas_lint.interpreter.python.modules import Module
    from pallas_lint.syntax.source import Source

_HOLD_NOTHING = frozenset({SymExpr, Lib, int, float, bool, str, type(None)})

_OPAQUE = ("log", "log2", "sqrt")  # What is known of a size says nothing of these.

E = TypeVar("E", bound=ops.Op)
V = TypeVar("V", bound=Value)
F = TypeVar("F", bound=Callable[..., Any])

# Filled by the modules that know each kind of node or value, so that none of them has to import the others.
EXPRESSIONS: dict[type, Callable[[Tracer, Any, Environment], Value]] = {}
STATEMENTS: dict[type, Callable[[Tracer, Any, Environment], Any]] = {}
CALLABLES: dict[type, Callable[[Tracer, Any, Args], Value]] = {}
ATTRIBUTES: dict[type, Callable[[Tracer, Any, str, cst.CSTNode], Value]] = {}
SUBSCRIPTS: dict[type, Callable[[Tracer, Any, Arg, cst.CSTNode], Value]] = {}
ITEM_STORES: dict[type, Callable[[Tracer, Any, Arg, Arg, cst.CSTNode], object]] = {}
LIBRARY: dict[str, Callable[[Tracer, ops.Call], Value]] = {}


def handles(table: dict[Any, Any], *keys: object) -> Callable[[F], F]:
    def register(function: F) -> F:
        assert table.keys().isdisjoint(keys), f"one of {keys} has a handler already"
        table.update(dict.fromkeys(keys, function))
        return function

    return register


def models(names: str) -> Callable[[F], F]:
    """Register what the library functions with these short names, separated by spaces, do."""
    return handles(LIBRARY, *names.split())


class PathEnds(Exception):
    """The program raises here, so nothing after it runs."""

    def __init__(self, failure: Failure | None = None) -> None:
        self.failure = failure  # None if the user raises on purpose, or the model cannot be sure.


class OutOfSteps(Exception):
    """The path took more than MAX_STEPS."""


class CallTooLong(Exception):
    """A call that was followed only for its result has turned out long."""


class Returned(NamedTuple):
    function: Closure
    node: cst.CSTNode
    result: Arg
    scope: Environment


class Tracer(TracerState):
    def __init__(self, program: Program, path: Path, budget: Budget) -> None:
        self.constraints = Constraints()
        self.resolve: Callable[[Value], Value] = self.constraints.resolve
        self.expand: Callable[[Value], Value] = self.constraints.expand
        self.outside = Trace(self.constraints, entry=budget.entry)
        super().__init__(self.outside, MAX_STEPS)
        self.program = program
        self.path = path
        self.budget = budget
        self.ops: list[ops.Op] = []
        self.imported = Trace(self.constraints, launches=True)  # For the globals that are evaluated on demand.
        self.traces = [self.trace]
        self.here: cst.CSTNode = program.site(None, 0)  # The operator, call or subscript being applied.
        self.callee: cst.CSTNode | None = None  # The expression that is about to be called.
        self.returned: Returned | None = None  # The last return of a user's function.
        self.modules: dict[Source, Module] = {}
        self.mapped: dict[Obj, Any] = {}  # Specs that a launch has taken, with what was made of them.
        self.lost: dict[int, tuple[Value, list[Obj]]] = {}  # By a container's id; it is kept to reserve the id.
        self.quotients: dict[tuple[type, Value], cst.CSTNode] = {}  # Where `n / b` or `n // b + 1` last gave each.
        self._identities: dict[object, SymExpr] = {}
        self.from_tracers: set[SymExpr] = set()  # What code out of sight made of arrays.
        self.kernel_branches: dict[tuple[cst.If, bool], tuple[Environment, Trace, ops.Frame | None]] = {}
        self.annotated: dict[SymExpr, tuple[cst.BaseExpression, Environment]] = {}  # Unknown arguments.
        self.raised_later = False  # In what `finish` traces, such as a backward pass.
        self._called_apart: set[cst.CSTNode] = set()
        self._callbacks: set[Closure] = set()
        self.steps = self.serial = 0
        self.kernel_began = 0  # The step at which the latest kernel was entered.
        self.was_muted = False
        self.is_called_from_elsewhere = False  # The entry point lies in another file.
        self.has_listed_cases = False  # It is a parametrised test, whose arguments come in just some combinations.
        self.patched: frozenset[str] = frozenset()  # Globals and attributes that it replaces, by their last name.
        self.watch = new_watch()
        self.evaluated: list[cst.CSTNode] = []  # No set, since libcst hashes its nodes slowly.
        self.kernel_ends: list[int] = []  # In `evaluated`.

    def tick(self) -> None:
        self.steps += 1
        if self.steps > self.last_step:
            raise OutOfSteps if self.steps > MAX_STEPS else CallTooLong

    def eval(self, node: cst.CSTNode, scope: Environment) -> Value:
        handler = EXPRESSIONS.get(type(node))
        value = handler(self, node, scope) if handler else self.unknown()
        self.evaluated.append(node)
        if self.watch:
            self.watch.note(node, value, self)
        return value

    def arg(self, node: cst.CSTNode, scope: Environment) -> Arg:
        handler = EXPRESSIONS.get(type(node))
        value = handler(self, node, scope) if handler else self.unknown()
        self.evaluated.append(node)
        if self.watch:
            self.watch.note(node, value, self)
        return scope.operand(value, node)

    def run(self, statements: Iterable[cst.CSTNode], scope: Environment) -> Any:
        """Run statements. The result is None, or what a `return`, `break` or `continue` signalled."""
        for statement in statements:
            handler = STATEMENTS.get(type(statement))
            if handler and (signal := handler(self, statement, scope)) is not None:
                return signal
        return None

    def call(self, callee: Value, args: Args) -> Value:
        self.tick()
        return (CALLABLES.get(type(callee)) or CALLABLES[SymExpr])(self, callee, args)

    def apply(self, callee: Value, node: cst.CSTNode, *values: Value) -> Value:
        return self.call(callee, Args.of(node, *values))

    def attribute(self, owner: Value, name: str, node: cst.CSTNode) -> Value:
        handler = None if name in self.patched else ATTRIBUTES.get(type(owner))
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

    def emit(self, op: E) -> E:
        op.trace, op.region, op.frame = self.trace, self.region, self.frame
        op.position, op.caught = len(self.trace.ops), self.caught
        self.trace.ops.append(op)
        (self.region or self.trace).body.append(op)
        if not self.muted:
            self.ops.append(op)
        return op

    @property
    def in_launch(self) -> bool:
        return self.trace.launch is not None

    @property
    def in_foreign_code(self) -> bool:
        return self.frame is not None and self.program.is_foreign(self.frame.function)

    def varies(self, condition: SymExpr) -> bool:
        """Whether it may differ between the turns of a kernel's Python loop that is traced as one."""
        if not self.repetitions or not self.trace.is_kernel:
            return False
        first = self.repetitions[0].first_serial
        return any(atom.op in ("fresh", "axis", "traced") and atom.args[0] > first for atom in atoms(condition))

    def note_branch(self, test: cst.If, outcome: bool, scope: Environment) -> None:
        self.budget.branches.add((test, outcome))
        if self.trace.is_kernel:
            self.kernel_branches[test, outcome] = scope, self.trace, self.frame

    def decide(self, condition: Condition, node: cst.CSTNode, is_doubted: bool = False) -> bool:
        """Whether a static condition holds on this path. If the facts do not say, the path picks, and keeps to it.

        `is_doubted` says that the caller has seen to a condition that varies.
        """
        kernel = self.trace.launch and self.trace.launch.key
        known = self.constraints.holds(condition)
        if known is not None:
            if self.explores_branches:
                self.path.follow(node, known, kernel)
            return known
        assert isinstance(condition, SymExpr)
        negated = condition.op == "not" and condition.atom is not None
        core: SymExpr = condition.atom.args[0] if negated and condition.atom else condition
        outcome = self.path.choose(node, core, self.explores_branches, self.basis(core), kernel)
        self.constraints.assume(core, outcome)
        if not is_doubted and self.varies(core):
            self.doubt(Reason.VARYING_BRANCH, self.trace.buffers, node)
        return outcome != negated

    def basis(self, condition: SymExpr) -> Basis:
        if self.is_sized:
            return Basis.GUESS
        flag = flag_owner(condition)
        if flag is None and self.trace.is_kernel:
            # A wrapper may have made the same test on sizes that it knew, and a test of a tracer may ask if it is one.
            for atom in atoms(condition):
                is_lost_size = atom.kind == "size" and any(part.op == "fresh" for part in atoms(of(atom)))
                if is_lost_size or atom.op in _OPAQUE or of(atom) in self.from_tracers:
                    return Basis.GUESS
        is_lost = condition.may_be_traced or (flag is not None and flag.op in ("call", "fresh"))
        return Basis.FOREIGN if is_lost or self.in_foreign_code or self.has_listed_cases else Basis.OWN

    def require(self, condition: Condition) -> None:
        """Go on only where the condition holds, as after an `assert`."""
        if self.constraints.holds(condition) is False:
            raise PathEnds
        self.constraints.assume(condition)

    def fresh(self, kind: Kind | None = None, may_be_traced: bool | None = None) -> SymExpr:
        self.serial += 1
        return numbered(
            "fresh", self.serial, kind, self.in_launch and kind is None if may_be_traced is None else may_be_traced
        )

    def question_about(self, value: Value) -> SymExpr:
        """An answer that the model does not have. If it is about a traced value, a path that picks one only guesses."""
        answer = self.fresh("bool")
        if type(value) is Array or type(value) is Ref:
            self.from_tracers.add(answer)
        return answer

    def identity(self, value: object) -> SymExpr:
        """An unknown value that is the same whenever this object is asked about."""
        if value not in self._identities:
            self._identities[value] = self.fresh(may_be_traced=False)
        return self._identities[value]

    def named(self, name: str, kind: Kind | None = None) -> SymExpr:
        self.serial += 1
        return symbol("name", name, self.serial, kind=kind, may_be_traced=self.in_launch and kind is None)

    def axis(self, count: Size, label: str) -> Axis:
        self.serial += 1
        return Axis(self.serial, count, label)

    def unknown(self, *lost: Value) -> SymExpr:
        """A new unknown value. Whatever went into it is out of sight from now on."""
        return self.fresh(may_be_traced=self.escape(*lost) or None)

    def array(self, dims: Dims, dtype: ElementType, node: cst.CSTNode, parents: Iterable[Value] = ()) -> Array:
        result = Array(dims, dtype, node, self.trace, self.region)
        result.parents = [parent for parent in parents if type(parent) is Array]
        return result

    def stand_in(self, unknown: SymExpr, node: cst.CSTNode) -> Array:
        """An unknown value that is known to be an array, or a tree of arrays."""
        result = self.array(self.constraints.expand(attribute(unknown, "shape")), None, node)
        result.dtype = self.constraints.resolve(attribute(unknown, "dtype"))
        result.source, result.is_leaf = unknown, unknown in self.constraints.arrays
        return result

    def assume_rank(self, dims: SymExpr, rank: int) -> Dims:
        """A shape of unknown rank, once something requires it to have this one."""
        if self.constraints.holds(equal(length(dims), rank)) is None:
            self.constraints.assume(equal(length(dims), rank))
        expanded: Dims = self.constraints.expand(dims)
        return expanded

    def lost_in(self, container: Value) -> list[Obj]:
        """The library objects that went into a container or an unknown value, but whose place in it is unknown."""
        return self.lost.get(id(container), ((), []))[1]

    def keep_lost(self, container: V, *sources: Value, dropped: Iterable[Value] = ()) -> V:
        """Note that the container's unknown stretches hold the `dropped` items, and what those of the sources hold."""
        objects = [obj for obj in dropped if type(obj) is Obj]
        if self.lost:
            objects += [obj for source in (container, *sources) for obj in self.lost_in(source)]
        if objects:
            self.lost[id(container)] = container, list(dict.fromkeys(objects))
        return container

    @staticmethod
    def builtin(name: str) -> Lib:
        return Lib(f"builtins.{name}")

    @overload
    def made(self, container: list[Value]) -> list[Value]: ...
    @overload
    def made(self, container: dict[Value, Value]) -> dict[Value, Value]: ...
    @overload
    def made(self, container: Value) -> Value: ...
    def made(self, container: Value) -> Value:
        """Note that a list or dict is new, so that changing it inside the current loop is not repeated."""
        if self.repetitions:
            self.repetitions[-1].containers[id(container)] = container
        return container

    def changes_repeatedly(self, container: Value) -> bool:
        return bool(self.repetitions) and id(container) not in self.repetitions[-1].containers

    def build(self, launch: Launch) -> None:
        self.program.built.add(launch.node)
        self.program.built.update(frame.call for frame in (self.frame.chain() if self.frame else ()))
        self.emit(ops.Build(launch.node, launch))

    def allocate(self, buffer: Buffer) -> None:
        self.trace.buffers.append(buffer)
        self.emit(ops.Allocation(buffer.origin.node, buffer))

    def doubt(self, reason: Reason, buffers: Iterable[Buffer], node: cst.CSTNode | None = None) -> None:
        doubt = self.emit(ops.Doubt(node or self.here, reason, list(buffers)))
        self.trace.doubts.append(doubt)
        for buffer in doubt.buffers:
            buffer.doubts.append(doubt)

    @contextlib.contextmanager
    def doubting(self, reason: Reason, node: cst.CSTNode) -> Iterator[None]:
        """For code that is traced here, but runs at other times: doubt the buffers that it touches."""
        self.doubt(reason, (), node)
        doubt = self.trace.doubts[-1]
        try:
            yield
        finally:
            doubt.buffers = buffers_touched(doubt.trace.ops[doubt.position :])
            for buffer in doubt.buffers:
                buffer.doubts.append(doubt)

    def escape(self, *values: Value, reason: Reason = Reason.LOST, node: cst.CSTNode | None = None) -> bool:
        """Give up on what happens to these values. Returns whether any was traced."""
        traced = False
        stack = list(values)
        seen: set[int] = set()
        buffers: dict[Buffer, None] = {}
        while stack:
            value = stack.pop()
            if type(value) is Array:
                value.mark_used()
                traced = True
                if not value.is_leaf and type(value.op) is ops.Load:
                    buffers[value.op.ref.buffer] = None
            elif type(value) is Ref:
                buffers[value.buffer] = None
                traced = True
            elif type(value) is Closure:
                self._escape_function(value)
            elif type(value) not in _HOLD_NOTHING and id(value) not in seen:
                seen.add(id(value))
                stack += contents(value)
        if reason is not Reason.LOST or not all(buffer.doubts for buffer in buffers):
            self.doubt(reason, buffers, node)
        return traced

    def _escape_function(self, function: Closure) -> None:
        """Unknown code may call it, so trace it with unknown arguments: its local mistakes still count."""
        if function in self._callbacks:
            return
        self._callbacks.add(function)
        args = Args.unknown(function.node)
        if self.muted:
            self.program.wrong_on_purpose.add(function.node)
        elif self.in_launch or self.trace.is_kernel:
            region = Region(RegionKind.UNKNOWN, "", function.node)
            with self.doubting(Reason.CALLBACK, self.here), contextlib.suppress(PathEnds), self.inside(region):
                self.escape(self.call(function, args))
        elif function.scope.parent is not None or isinstance(function.node, cst.Lambda):
            self.pending.append(lambda: self._call_apart(function, args))

    def _call_apart(self, function: Closure, args: Args) -> None:
        """If nothing else has run it. The entry point's other paths then call it too, once each."""
        is_left = function.node not in self.program.entered or function.node in self.budget.called_apart
        if is_left and function.node not in self._called_apart and self.program.is_relevant(function.chunk):
            self._called_apart.add(function.node)
            self.budget.called_apart.add(function.node)
            with self.tracing(Trace(self.constraints)):
                self.escape(self.call(function, args))

    @contextlib.contextmanager
    def mute(self) -> Iterator[None]:
        """For code that is wrong on purpose. If it raises, the program goes on."""
        self.was_muted = True
        with self.using(muted=True), contextlib.suppress(PathEnds):
            yield

    def finish(self) -> None:
        """Trace what was built and never called."""
        while self.pending and not self.was_muted:
            try:
                self.pending.pop(0)()
            except PathEnds:
                self.raised_later = True

    @contextlib.contextmanager
    def inside(self, region: Region) -> Iterator[Region]:
        (self.region or self.trace).body.append(region)
        region.parent, self.region = self.region, region
        try:
            yield region
        finally:
            region.closed = not region.is_python
            self.region = region.parent

    @contextlib.contextmanager
    def tracing(self, trace: Trace) -> Iterator[Trace]:
        self.traces.append(trace)
        trace.entry = self.budget.entry
        with self.using(trace=trace, region=None, repetitions=(), differentiating=None):
            try:
                yield trace
            except BaseException:
                self.doubt(Reason.STOPPED, trace.buffers)
                raise
            trace.finished = not trace.was_skipped
