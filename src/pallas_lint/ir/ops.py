"""What the tracer tells the rules. A rule's `visit_X` gets each operation of class X, after the whole path has run."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import libcst as cst

from pallas_lint.ir.kinds import Action, RegionKind, Role, Spelling
from pallas_lint.ir.launches import BlockMapping, Launch, Region, Trace
from pallas_lint.ir.traced import Array, Buffer, Indexing, Ref
from pallas_lint.ir.values import Arg, Args, Function, Obj, Value
from pallas_lint.symbolic.constraints import Constraints


class Frame(NamedTuple):
    """A call of one of the user's functions that is under way."""

    call: cst.CSTNode
    function: Function
    caller: Frame | None
    first: Value  # Its first argument.

    @property
    def is_written(self) -> bool:
        """Whether the source has this call, as it has not for an entry point."""
        return type(self.call) is cst.Call

    def chain(self) -> Iterator[Frame]:
        """This call and those that led to it, innermost first."""
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.caller


@dataclass(eq=False, repr=False, slots=True)
class Op:
    node: cst.CSTNode
    trace: Trace = field(init=False)
    region: Region | None = field(init=False)
    frame: Frame | None = field(init=False)
    position: int = field(init=False)  # Among the operations of its trace.
    caught: frozenset[str] = field(init=False)  # The exceptions that the `try`s around it handle.

    @property
    def constraints(self) -> Constraints:
        return self.trace.constraints

    @property
    def in_kernel(self) -> bool:
        return self.trace.is_kernel

    @property
    def regions(self) -> list[Region]:
        """The traced bodies around the operation, innermost first."""
        return list(self.region.chain()) if self.region else []

    @property
    def frames(self) -> list[Frame]:
        """The calls under way, innermost first."""
        return list(self.frame.chain()) if self.frame else []

    @property
    def launch(self) -> Launch | None:
        """The innermost pipeline or launch that the operation is in."""
        return next((region.launch for region in self.regions if region.launch), self.trace.launch)

    def is_lowered(self, result: Value) -> bool:
        """Whether the backend must lower the operation that gave `result`, or may drop it as unused."""
        if not self.trace.is_kernel:
            return False
        parts = result if isinstance(result, (tuple, list)) else (result,)
        if any(isinstance(part, Array) and part.used for part in parts):
            return True
        if self.trace.launch is None:
            return False
        return not self.trace.drops_unused or any(
            region.kind in (RegionKind.SCOPED, RegionKind.PIPELINE) for region in self.regions
        )


Subject = TypeVar("Subject", bound=Op | Trace)
Answer = TypeVar("Answer")


def remembered(analyse: Callable[[Subject], Answer]) -> Callable[[Subject], Answer]:
    """Work something out once for an operation or a trace, however many rules ask. It is forgotten with the trace."""

    @functools.wraps(analyse)
    def recall(subject: Subject) -> Answer:
        memo = subject.memo if isinstance(subject, Trace) else subject.trace.memo
        if (analyse, subject) not in memo:
            memo[analyse, subject] = analyse(subject)
        answer: Answer = memo[analyse, subject]
        return answer

    return recall


@dataclass(eq=False, repr=False, slots=True)
class Call(Op):
    """A library function is called. Array methods and operators come as their `jnp` function, with `spelling` set."""

    name: str
    args: Args
    spelling: Spelling = Spelling.CALL
    result: Value = None


@dataclass(eq=False, repr=False, slots=True)
class Load(Op):
    """`ref[index]`, or a function such as `plgpu.load` (then `via` is its Call). `view` is the part that is read."""

    ref: Ref
    view: Ref
    indexing: Indexing
    result: Array
    via: Call | None = None
    masked: bool = False


@dataclass(eq=False, repr=False, slots=True)
class Store(Op):
    """`ref[index] = value`, or a function such as `ref.set`. For `+=` a Load comes first, and `value` is the sum."""

    ref: Ref
    view: Ref
    indexing: Indexing
    value: Arg
    via: Call | None = None
    masked: bool = False
    augmented: bool = False


@dataclass(eq=False, repr=False, slots=True)
class Effect(Op):
    """A library function acts on a Ref."""

    ref: Ref
    action: Action
    via: str


@dataclass(eq=False, repr=False, slots=True)
class Allocation(Op):
    """A buffer of a launch, a pipeline or `run_scoped` comes into being."""

    buffer: Buffer


@dataclass(eq=False, repr=False, slots=True)
class Scoped(Op):
    """`pl.run_scoped` or `pl.with_scoped` is about to run its body."""

    body: Region
    collective_axes: Arg | None


@dataclass(eq=False, repr=False, slots=True)
class ValueIndex(Op):
    """An array, not a Ref, is indexed."""

    array: Array
    indexing: Indexing
    result: Array


@dataclass(eq=False, repr=False, slots=True)
class ValueUpdate(Op):
    """`array.at[index].set(...)`, or `add`, `max` and so on."""

    array: Array
    indexing: Indexing
    method: str
    result: Array


@dataclass(eq=False, repr=False, slots=True)
class RefIndex(Op):
    """A Ref of known rank gets at least `given` indices, for a load, a store or a view. `node` is the index."""

    ref: Ref
    given: int


@dataclass(eq=False, repr=False, slots=True)
class ItemAssignment(Op):
    """`target[index] = value` where the target is an Array, or the `At` of a Ref or an array."""

    target: Value


@dataclass(eq=False, repr=False, slots=True)
class Branch(Op):
    """Python needs the truth of an array, a Ref or a library's callable. `node` is that expression."""

    value: Value


@dataclass(eq=False, repr=False, slots=True)
class Coercion(Op):
    """Python needs an array as a plain value: `by` is "range", "index", "int", "float", "slice" (a bound
    of a slice; `target` is what is sliced), or the name of a `math` or NumPy function."""

    value: Array
    by: str
    target: Value = None


@dataclass(eq=False, repr=False, slots=True)
class Formatted(Op):
    """An array is a field of an f-string. `node` is the field's expression."""

    value: Array
    has_format_spec: bool


@dataclass(eq=False, repr=False, slots=True)
class UsedAsArray(Op):
    """A Ref, or a launch that was built but not called, stands where an array is needed.

    `by` is a function's name, "operator", "store", "index", "jit" (returned from it), or `.name` for an attribute.
    """

    value: Value
    by: str


@dataclass(eq=False, repr=False, slots=True)
class Capture(Op):
    """A kernel computes with an array that was made outside it, or with a NumPy array."""

    value: Array


@dataclass(eq=False, repr=False, slots=True)
class Leak(Op):
    """An array that a traced body made is used after that body has ended."""

    value: Array
    body: Region


@dataclass(eq=False, repr=False, slots=True)
class Discard(Op):
    """An expression is a statement of its own."""

    value: Value


@dataclass(eq=False, repr=False, slots=True)
class Rebind(Op):
    """A name that held a Ref, in this function or one around it, is assigned. `node` is the statement."""

    name: str
    ref: Ref
    value: Arg
    is_nonlocal: bool


@dataclass(eq=False, repr=False, slots=True)
class Shadowed(Op):
    """`statement` assigns to a name that its function has read, at `node`, from a function around it."""

    name: str
    outer: Value
    statement: cst.CSTNode


@dataclass(eq=False, repr=False, slots=True)
class BadCall(Op):
    """Something is called that cannot be: the `Ran` that a control-flow decorator left."""

    value: Value


@dataclass(eq=False, repr=False, slots=True)
class Enter(Op):
    """`with value:` on a library's callable."""

    value: Value


@dataclass(eq=False, repr=False, slots=True)
class Arity(Op):
    """JAX calls one of the user's functions. `node` is its `def` name or its lambda.

    `caller` is "kernel", "pipeline", "index_map", "index_map_helper" (an index map makes the call), or a control-flow
    function's name. `least` and `most` count the positional arguments that the function accepts once `partial` has had
    its share; `most` is None with `*args`.
    `unpacked` says that they come from a statement that unpacks `*refs`, which is then the `node`.
    """

    caller: str
    function: Function
    given: int
    least: int
    most: int | None
    site: Arg  # The function as it was handed to JAX.
    owner: Launch | None = None
    unpacked: bool = False
    missing_keywords: tuple[str, ...] = ()

    @property
    def fits(self) -> bool:
        return self.least <= self.given and (self.most is None or self.given <= self.most) and not self.missing_keywords


@dataclass(eq=False, repr=False, slots=True)
class Return(Op):
    """A function that JAX called has returned. `node` is the `return` statement, a lambda's body, or else its name."""

    caller: str  # As for Arity.
    function: Function
    value: Arg
    owner: Launch | None = None
    carries: bool | None = False  # JAX expects a carry back; None if that is unknown.
    in_sight: tuple[Buffer, ...] = ()  # Those of the owner's buffers that still have their names here.


@dataclass(eq=False, repr=False, slots=True)
class IndexMap(Op):
    """A BlockSpec's index map has been traced, for a launch or, with `owner` None, on its own."""

    window: BlockMapping
    returned: Arg
    owner: Launch | None


@dataclass(eq=False, repr=False, slots=True)
class ProgramId(Op):
    """`pl.program_id` or `pl.num_programs`. `owner` has the grid that it speaks of, if that is known."""

    name: str
    axis: Arg
    owner: Launch | None


@dataclass(eq=False, repr=False, slots=True)
class Scan(Op):
    """`lax.scan` or `lax.map`. `slices` are the leaves of `xs` as the body gets them, `stacked` those of the result."""

    name: str
    xs: Arg | None
    slices: list[Array]
    stacked: list[Array]


@dataclass(eq=False, repr=False, slots=True)
class Carry(Op):
    """The body of the traced loop `name` was given `before` as its carry, and gave back `after`."""

    name: str
    before: Value
    after: Arg


@dataclass(eq=False, repr=False, slots=True)
class LoopTest(Op):
    """The `while_loop` whose body holds this operation ends here unless `value` is true."""

    value: Value


@dataclass(eq=False, repr=False, slots=True)
class Build(Op):
    """A launcher is called with its kernel. The grid is known by now, the operands are not."""

    built: Launch


@dataclass(eq=False, repr=False, slots=True)
class SpecTrees(Op):
    """Specs are matched with the operands or outputs (`role`). `mismatch` holds the first parts that differ."""

    owner: Launch
    role: Role
    specs: Arg
    values: Value
    mismatch: tuple[Value, Value] | None
    inner: tuple[Arg, Arg] | None = None  # The spec and the value that hold those parts, if they are items.


@dataclass(eq=False, repr=False, slots=True)
class Launched(Op):
    """A launch or pipeline has run. `body` is its kernel's trace; a pipeline shares that of the kernel around it."""

    owner: Launch
    body: Trace


@dataclass(eq=False, repr=False, slots=True)
class Differentiated(Op):
    """Reverse-mode differentiation reaches a launch's operand with no custom rule between. `node` is the `grad`."""

    owner: Launch
    by: str


@dataclass(eq=False, repr=False, slots=True)
class Construct(Op):
    """A library object is made: every Obj but `pl.ds`, such as a BlockSpec, a transform or `plgpu.TMEM(...)`."""

    obj: Obj


class Reason(enum.StrEnum):
    """Why the interpreter lost sight of something."""

    UNKNOWN_CALL = "code that is out of sight is called"
    CALLBACK = "a function is handed to code that is out of sight"
    TOO_DEEP = "calls nest too deeply"
    STOPPED = "tracing stopped before the kernel's end"
    SKIPPED = "the kernel was left to other paths"
    NOT_EXPLORED = "the budget did not reach this branch"
    LOST = "a Ref goes where it cannot be followed"
    MAY_BE_NONE = "the Ref may be None"
    OUT_OF_ORDER = "the order of these effects is not known"
    VARYING_BRANCH = "this branch may go another way on other turns of a loop"
    NO_CASE = "no case matches on this path"


_RUNS_CODE = (Reason.UNKNOWN_CALL, Reason.CALLBACK, Reason.TOO_DEEP, Reason.STOPPED, Reason.SKIPPED)


@dataclass(eq=False, repr=False, slots=True)
class Doubt(Op):
    """Something that the interpreter could not follow. From here on, anything may have happened to its buffers."""

    reason: Reason
    buffers: list[Buffer]

    @property
    def runs_code(self) -> bool:
        """Whether it may also have done what needs no Ref, such as a fence."""
        return self.reason in _RUNS_CODE or self.reason is Reason.NOT_EXPLORED


def runs_unknown_code(trace: Trace) -> bool:
    return any(doubt.runs_code for doubt in trace.doubts)
