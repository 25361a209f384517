"""Where the interpreter stands: the state that holds for a block of the user's code, and is put back after it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypedDict, Unpack

import libcst as cst

from pallas_lint.ir import ops
from pallas_lint.ir.launches import Launch, Region, Trace
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Args, Value
from pallas_lint.symbolic.symbols import Size


class Repetition(NamedTuple):
    """A Python loop whose turns are traced as one."""

    node: cst.CSTNode
    first_serial: int  # Unknown values with a higher number were made inside it.
    containers: dict[int, object]  # The lists and dicts that were, by their ids.


class Changes(TypedDict, total=False):
    trace: Trace
    region: Region | None
    frame: ops.Frame | None
    depth: int
    last_step: int
    explores_branches: bool
    is_sized: bool
    speculative: bool
    muted: bool
    eager: bool
    caught: frozenset[str]
    in_harness: bool
    in_loop: bool
    forces_interpreter: bool
    binds_axis_names: bool
    axis_sizes: Mapping[str, Size]
    shard_maps: tuple[Args, ...]
    repetitions: tuple[Repetition, ...]
    differentiating: tuple[ops.Call, set[Array]] | None
    starred: tuple[Launch, list[Value]] | None
    pending: list[Callable[[], object]]


class _Restore:
    __slots__ = ("_saved", "_state")

    def __init__(self, state: dict[str, object], changes: Mapping[str, object]) -> None:
        self._state = state
        self._saved = {name: state[name] for name in changes}
        state.update(changes)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self._state.update(self._saved)


class TracerState:
    def __init__(self, trace: Trace, last_step: int) -> None:
        self.trace = trace
        self.region: Region | None = None
        self.frame: ops.Frame | None = None
        self.depth = 0  # Of calls.
        self.last_step = last_step  # Lower inside a call that is followed only if it is quick.
        self.explores_branches = True  # Whether the other outcome of a test here is worth a path.
        self.is_sized = False  # In one call that the project makes, so whatever is not known is lost, not open.
        self.speculative = False  # In the right side of an `and` whose left side may be false.
        self.muted = False  # Under `pytest.raises`.
        self.eager = False  # Under `jax.ensure_compile_time_eval`.
        self.caught: frozenset[str] = frozenset()  # The exceptions that the enclosing `try`s handle.
        self.in_harness = False  # Under a handler of any error that guards a sweep or a whole script.
        self.in_loop = False
        self.forces_interpreter = False
        self.binds_axis_names = False  # Under `shard_map` or the like.
        self.shard_maps: tuple[Args, ...] = ()  # The arguments of each, outermost first.
        self.axis_sizes: Mapping[str, Size] = {}  # Those of these names that are known.
        self.repetitions: tuple[Repetition, ...] = ()
        self.differentiating: tuple[ops.Call, set[Array]] | None = None  # The `grad`, and its inputs.
        self.starred: tuple[Launch, list[Value]] | None = None  # The arguments that the kernel got.
        self.pending: list[Callable[[], object]] = []  # Run when the entry point or the kernel has returned.

    def using(self, **changes: Unpack[Changes]) -> _Restore:
        """For a `with` statement."""
        return _Restore(vars(self), changes)
