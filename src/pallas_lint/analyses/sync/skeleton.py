"""The slice of a kernel that bears on one question, as a small program over integers.

It is plain data that names terms, registers, buffers and the IR's operations (*sites*) by number. Two traces with the
same synchronisation therefore give equal skeletons, which are run once.
"""

from __future__ import annotations

import enum
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from pallas_lint.ir.copies import Queue

THREAD = 0  # The register that holds the thread's index.
WARPS = 4  # In a thread of a GPU.


class Operator(enum.IntEnum):
    CONSTANT = enum.auto()  # `data` is the number.
    REGISTER = enum.auto()  # `data` is its number.
    UNKNOWN = enum.auto()  # An unknown function of the operands. `data` is its number and its limits.
    LINEAR = enum.auto()  # `data` is a constant, then a factor for each operand.
    PRODUCT = enum.auto()
    QUOTIENT = enum.auto()
    REMAINDER = enum.auto()
    MIN = enum.auto()
    MAX = enum.auto()
    IS_ZERO = enum.auto()
    IS_NEGATIVE = enum.auto()
    NOT = enum.auto()
    AND = enum.auto()
    WHERE = enum.auto()
    BIT_AND = enum.auto()
    BIT_OR = enum.auto()
    BIT_XOR = enum.auto()
    SHIFT_LEFT = enum.auto()
    SHIFT_RIGHT = enum.auto()


class Term(NamedTuple):
    operator: Operator
    operands: tuple[int, ...]
    data: tuple[float, ...]
    inputs: tuple[int, ...]  # The registers that it depends on, at any depth.
    is_traced: bool  # It rests on something that is known only at run time, such as loaded data or a device's index.


class BufferView(NamedTuple):
    """A box in a buffer. Each span is the terms of a start and a size, of which None is unknown, or None if whole."""

    buffer: int
    spans: tuple[tuple[int | None, int | None] | None, ...]
    is_partial: bool


class Slot(NamedTuple):
    """One semaphore or barrier of an array."""

    counter: int
    indices: tuple[int, ...]


class Verb(enum.IntEnum):
    ACCESS = enum.auto()  # The thread itself reads and writes.
    START = enum.auto()  # Asynchronous work begins. It signals `slot` by `amount`, or joins `queue`.
    SIGNAL = enum.auto()  # At once, or when the work in `queue` has ended.
    WAIT = enum.auto()  # On `slot`, for `amount`. Its views are those of its descriptor.
    GROUP = enum.auto()  # The latest work in `queue` becomes a group.
    DRAIN = enum.auto()  # Waits for all but the last `amount` groups of `queue`.
    FENCE = enum.auto()  # `commit_smem`.
    HEARSAY = enum.auto()  # A wait that is not followed, and may bring word of what others have seen.
    SETTLE = enum.auto()  # Code out of sight may fence, and drain every queue.
    RENEW = enum.auto()  # The `buffers` are other memory from here on.
    LOSE = enum.auto()  # Nothing is known of the `buffers` from here on.
    FINISH = enum.auto()  # The life of the `buffers` ends; with none, that of the thread.


class Instruction(NamedTuple):
    verb: Verb
    site: int
    reads: tuple[BufferView, ...] = ()
    writes: tuple[BufferView, ...] = ()
    slot: Slot | None = None
    amount: int | None = None
    queue: Queue | None = None
    buffers: tuple[int, ...] = ()
    is_remote: bool = False  # One of its ends is on another device.
    sources: tuple[int, ...] = ()  # The sites of the reads that what it writes rests on.


class Assign(NamedTuple):
    register: int
    term: int


class Recall(NamedTuple):
    """A scalar is loaded from memory that the kernel also writes."""

    site: int
    register: int
    buffer: int
    indices: tuple[int, ...]


class Remember(NamedTuple):
    """A scalar is stored. With no `indices`, any part of the buffer gets unknown values."""

    buffer: int
    indices: tuple[int, ...] | None = None
    term: int | None = None


class When(NamedTuple):
    site: int
    test: int
    body: Block


class CarriedRegister(NamedTuple):
    register: int
    initial: int
    following: int


class Loop(NamedTuple):
    """Each turn runs `head`, ends the loop unless `test` holds, and runs `body`. Register `counter` counts turns."""

    site: int
    counter: int
    test: int
    body: Block
    length: int | None = None  # None for a `while_loop`.
    carries: tuple[CarriedRegister, ...] = ()
    head: Block = ()
    may_be_short: bool = False  # Nothing says that it ever has a second turn.


class Warps(NamedTuple):
    """The thread's warps run the body side by side, each with its index in `register`."""

    register: int
    body: Block


Statement: TypeAlias = Instruction | Assign | Recall | Remember | When | Loop | Warps
Block: TypeAlias = tuple[Statement, ...]


class Memory(NamedTuple):
    """What the skeleton knows of a buffer, or of an array of semaphores or barriers."""

    extents: tuple[int | None, ...] = ()  # Terms, for an array of semaphores or barriers.
    arrivals: int | None = None  # A term, for a barrier.
    is_private: bool = False  # It begins and ends with this kernel.
    is_off_chip: bool = False
    needs_fence: bool = False  # A GPU's SMEM.
    is_result: bool = False  # The caller gets it.
    cells: tuple[tuple[tuple[int, ...], int], ...] = ()  # The scalars that it is known to begin with.


class Skeleton(NamedTuple):
    body: Block
    terms: tuple[Term, ...]
    memories: tuple[Memory, ...]
    registers: int
    limits: tuple[tuple[int, float, float], ...]  # Terms without registers, each with the range that it lies in.
    threads: int = 1
    is_blind: bool = False  # Its threads may also wait for each other in ways that it does not show.


def statements_in(block: Block) -> Iterator[Statement]:
    """At any depth."""
    for statement in block:
        yield statement
        if type(statement) is Loop:
            yield from statements_in(statement.head)
        if isinstance(statement, When | Loop | Warps):
            yield from statements_in(statement.body)


def actions_in(block: Block) -> Iterator[Instruction]:
    return (statement for statement in statements_in(block) if type(statement) is Instruction)
