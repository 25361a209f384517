"""Building a Program from chosen operations of a kernel, with the conditions, loops and scalars that they rest on."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from pallas_lint.analyses.boxes import box_of
from pallas_lint.analyses.sync.kernels import Kernel
from pallas_lint.analyses.sync.scalars import Level, Scalars
from pallas_lint.analyses.sync.skeleton import (
    THREAD,
    WARPS,
    Block,
    BufferView,
    CarriedRegister,
    Instruction,
    Loop,
    Memory,
    Skeleton,
    Slot,
    Statement,
    Verb,
    Warps,
    When,
)
from pallas_lint.analyses.sync.summaries import summary
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import RegionKind, Role, Space
from pallas_lint.ir.launches import Region
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer, Indexing, Ref
from pallas_lint.ir.values import Value
from pallas_lint.settings import MOSAIC_GPU, TPU
from pallas_lint.symbolic.conditions import Condition

OWN = -1  # The site of an action that stands for nothing in the source.


def _repeats(statement: Statement, last: Statement) -> bool:
    return type(statement) is Instruction and statement.verb in (Verb.SETTLE, Verb.FENCE) and statement == last


class Slice(NamedTuple):
    """A skeleton, and what its numbers stand for."""

    skeleton: Skeleton
    sites: Sequence[Op | Region | Level]
    buffers: Sequence[Hashable]


class Lowering(Scalars):
    def __init__(self, kernel: Kernel, summarises: bool = True) -> None:
        super().__init__(kernel)
        self.summarises = summarises
        self.before: list[Statement] = []  # The first step of the grid.
        self.after: list[Statement] = []  # The last.
        self.at_start: dict[Region | None, list[Statement]] = defaultdict(list)  # Of each turn or step.
        self.at_end: dict[Region | None, list[Statement]] = defaultdict(list)
        self.memories: dict[Hashable, Memory] = {}  # Where the buffer itself does not say all.
        self.joins_warps = False
        self._tests: dict[Region, int] = {}
        self._lengths: dict[Level, int | None] = {}
        self._views: dict[Ref, BufferView] = {}

    def add_if(self, op: Op, predicate: Condition, *statements: Statement) -> None:
        if predicate is True:
            self.add(op, *statements)
        elif predicate is not False:
            self.add(op, When(self.site(op), self.term(predicate, op.region), statements))

    def view(self, ref: Ref, region: Region | None) -> BufferView:
        if ref not in self._views:
            box = box_of(ref, self.constraints)
            spans: list[tuple[int | None, int | None] | None] = []
            for run in box.intervals:
                start, size = (None if x is None or run.stride != 1 else self.term(x, region) for x in run[:2])
                spans.append(None if run.is_whole else (start, size))
                if size is not None and not run.is_whole:
                    self.table.limit(size, 1)
            while spans and spans[-1] is None and not box.is_partial:
                spans.pop()
            self._views[ref] = BufferView(self.buffer(ref.buffer), tuple(spans), box.is_partial)
        return self._views[ref]

    def slot(self, ref: Ref, region: Region | None) -> Slot | None:
        """None unless the view is one semaphore or barrier."""
        box = box_of(ref, self.constraints)
        runs = [run for run in box.intervals if run.extent != 1 or not run.is_whole]
        if box.is_partial or any(run.start is None or run.size != 1 for run in runs):
            return None
        index = [self.term(run.start, region) for run in box.intervals]
        return Slot(self.buffer(ref.buffer), tuple(index))

    def bits(self, end: Value, region: Region | None) -> int:
        """How much a copy from or to this Ref moves."""
        table = self.table
        if type(end) is not Ref:
            return self.unknown(object(), region, (0, math.inf))
        dims, dtype = self.constraints.expand(end.dims), self.constraints.resolve(end.dtype)
        width = (
            table.constant(dtype.bits)
            if type(dtype) is DType
            else table.unknown(dtype or end.buffer, (), False, (1, math.inf))
        )
        is_known = type(dims) is tuple
        picks = [] if is_known else [pick for step in end.steps if type(step) is Indexing for pick in step.picks]
        sizes = [self.term(size, region) for size in (dims if is_known else [pick.size for pick in picks])]
        for size in sizes:
            table.limit(size, 1)
        if not is_known:
            name = end.buffer, dtype, *[step if type(step) is str else len(step[0]) for step in end.steps]
            return table.product(table.unknown(name, (), False, (1, math.inf)), *sizes)
        return table.product(width, *sizes)

    def guards(self, op: Op) -> Iterator[int]:
        """The terms that decide whether and how often an operation runs, but for the tests of `while_loop`s."""
        for region in (*op.regions, None):
            self._prepare(region)
            yield from [self._tests[region]] if region in self._tests else ()
            yield from (term for level in self.levels(region) if (term := self._lengths[level]) is not None)

    def _prepare(self, region: Region | None) -> None:
        outside = region.parent if region else None
        if region is not None and region.kind is RegionKind.WHEN and region not in self._tests:
            self._tests[region] = (
                self.unknown(region, outside, (0, 1)) if region.test is None else self.term(region.test, outside)
            )
        for level in self.levels(region):
            if level in self._lengths:
                continue
            test = (
                next((op for op in region.body if type(op) is ops.LoopTest), None)
                if region and not level.axis
                else None
            )
            launch = region.launch if region else None
            self._lengths[level] = None
            if region and test:
                self._tests[region] = self.term(test.value, region)
            elif level.axis is None or (launch and (launch.arg("core_axis") or launch.arg("core_axis_name"))):
                self._lengths[level] = self.unknown(level, outside) if region else self.table.unknown(level, (), True)
            else:
                self._lengths[level] = self.term(level.axis.count, outside)

    def skeleton(self, is_blind: bool = False) -> Slice:
        needed: set[Region] = set()
        self._prepare(None)
        self.wanted += filter(None, (*self.at_start, *self.at_end))
        for wanted in self.wanted:  # It grows, as a test rests on more scalars.
            for region in wanted.chain():
                if region in needed:
                    break
                needed.add(region)
                self._prepare(region)
        body = (*self.before, *self._nest(None, self._block(self.kernel.trace.body, None, needed)), *self.after)
        memories = tuple([self._memory(buffer) for buffer in list(self.buffers)])
        table = self.table
        limits = tuple([(term, *limits) for term, limits in table.limits.items()])
        skeleton = Skeleton(
            body, tuple(table.terms), memories, table.registers, limits, self.kernel.threads or 1, is_blind
        )
        return Slice(skeleton, list(self.sites), list(self.buffers))

    def _memory(self, buffer: Hashable) -> Memory:
        memory = self.memories.get(buffer, Memory())
        if type(buffer) is not Buffer:
            return memory
        is_far = buffer.space in (Space.HBM, Space.GMEM)
        needs_fence = self.kernel.trace.backend == MOSAIC_GPU and buffer.space is Space.SMEM
        cells = self.kernel.initial_cells(buffer) if buffer in self.remembered else ()
        return memory._replace(is_off_chip=is_far, needs_fence=needs_fence, cells=cells)

    def _block(self, items: Sequence[Op | Region], region: Region | None, needed: set[Region]) -> list[Statement]:
        statements = self.statements
        found = list(self.at_start.get(region, ()))
        for item in items:
            if item in statements:
                found += [each for each in statements[item] if not (found and _repeats(each, found[-1]))]
            if item in needed and type(item) is Region and item.kind not in (RegionKind.UNKNOWN, RegionKind.INDEX_MAP):
                found += self._region(item, needed)
        return found + self.at_end.get(region, [])

    def _region(self, region: Region, needed: set[Region]) -> Block:
        split = next((at for at, op in enumerate(region.body) if type(op) is ops.LoopTest), None)
        if split is not None:
            (level,) = self.levels(region)
            head, body = (
                tuple(self._block(part, region, needed)) for part in (region.body[:split], region.body[split:])
            )
            carries = tuple(self.carries.get(region, ()))
            return (Loop(self.site(level), self.counter(level), self._tests[region], body, None, carries, head),)
        body = tuple(self._block(region.body, region, needed))
        if region.kind is RegionKind.WHEN:
            return (When(self.site(region), self._tests[region], body),)
        return self._warps(region, body) if region.kind is RegionKind.WARPS else self._nest(region, body)

    def _nest(self, region: Region | None, statements: Sequence[Statement]) -> Block:
        """The statements in the loops that a region is."""
        table, body, levels = self.table, tuple(statements), self.levels(region)
        carries = self.carries.get(region, []) if region else []
        for level in reversed(levels):
            counter, length = self.counter(level), self._lengths[level]
            assert length is not None
            own = tuple(
                CarriedRegister(
                    each,
                    first if level is levels[0] else table.register(each),
                    then if level is levels[-1] else table.register(each),
                )
                for each, first, then in carries
            )
            is_short = level.axis is None or level.axis in self.constraints.single_steps
            loop = Loop(
                self.site(level), counter, table.less(table.register(counter), length), body, length, own, (), is_short
            )
            outside = region.parent if region else None

            def unknown(limits: tuple[float, float], level: Level = level, outside: Region | None = outside) -> int:
                turns = [table.register(self.counter(each)) for each in levels[: levels.index(level)]]
                stamp = [self.unknown(None, outside)] if region else []
                return table.unknown(object(), (*stamp, *turns), True, limits)

            short = summary(loop, table, unknown, self.kernel.trace.backend == TPU) if self.summarises else None
            body = (loop,) if short is None else short
        return body

    def _warps(self, region: Region, body: Block) -> Block:
        """The warps begin when their thread gets here, and it goes on when all have ended."""
        (level,) = self.levels(region)
        if not self.joins_warps:
            settle = Instruction(Verb.SETTLE, OWN)
            return Warps(self.counter(level), (settle, *body)), settle
        thread = (self.table.register(THREAD),)
        fork, join = (Slot(self.buffer(name), thread) for name in ("fork", "join"))
        self.memories["fork"] = Memory(arrivals=self.table.constant(1))
        self.memories["join"] = Memory(arrivals=self.table.constant(WARPS))
        inner = (Instruction(Verb.WAIT, OWN, slot=fork), *body, Instruction(Verb.SIGNAL, OWN, slot=join))
        return (
            Instruction(Verb.SIGNAL, OWN, slot=fork),
            Warps(self.counter(level), inner),
            Instruction(Verb.WAIT, OWN, slot=join),
        )

    def renew_blocks(self, buffer: Buffer) -> None:
        """A block is other memory at each step, and what `run_scoped` makes is each time."""
        allocation = self.kernel.allocations.get(buffer)
        if not allocation or (allocation.region is None and not (buffer.window and not buffer.window.whole)):
            return
        if buffer.role is not Role.SCOPED or any(True for _ in self._levels_around(allocation.region)):
            self.add(allocation, Instruction(Verb.RENEW, OWN, buffers=(self.buffer(buffer),)))

    def lose_to_doubts(self, buffer: Buffer) -> None:
        """Nothing is said of a buffer from its first doubt on, whether or not the branch with the doubt runs."""
        lose, trace = Instruction(Verb.LOSE, OWN, buffers=(self.buffer(buffer),)), self.kernel.trace
        if any(
            d.trace is not trace or trace.ops[d.position] is not d or d.reason is ops.Reason.NOT_EXPLORED
            for d in buffer.doubts
        ):
            self.before.append(lose)
        elif buffer.doubts:
            doubt = buffer.doubts[0]
            regions = [region for region in doubt.regions if region.kind is not RegionKind.SCOPED]
            self.add(regions[-1] if regions else doubt, lose)
