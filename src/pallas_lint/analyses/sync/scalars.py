"""Turning the IR's scalars into terms. A carry becomes a register, and a load a cell of memory."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from pallas_lint.analyses.boxes import Box, box_of
from pallas_lint.analyses.sync.assumptions import UNLIMITED
from pallas_lint.analyses.sync.kernels import Kernel
from pallas_lint.analyses.sync.skeleton import THREAD, CarriedRegister, Operator, Recall, Remember, Statement
from pallas_lint.analyses.sync.terms import TermTable
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.kinds import Action, IndexKind, RegionKind
from pallas_lint.ir.launches import Carried, Region
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Array, Buffer, Indexing, Ref, is_float
from pallas_lint.ir.values import Value
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.symbols import AXIS_BIT, Atom, Axis, SymExpr, of

MAX_DEPTH = 200  # Of a term. What lies deeper is unknown.

_OPERATORS = {
    "//": Operator.QUOTIENT, "%": Operator.REMAINDER, "min": Operator.MIN, "max": Operator.MAX, "==0": Operator.IS_ZERO,
    "<0": Operator.IS_NEGATIVE, "not": Operator.NOT, "and": Operator.AND, "where": Operator.WHERE,
}  # fmt: skip
_BITWISE = {
    "bitwise_and": Operator.BIT_AND, "bitwise_or": Operator.BIT_OR, "bitwise_xor": Operator.BIT_XOR,
    "left_shift": Operator.SHIFT_LEFT, "shift_left": Operator.SHIFT_LEFT, "right_shift": Operator.SHIFT_RIGHT,
    "shift_right_arithmetic": Operator.SHIFT_RIGHT, "shift_right_logical": Operator.SHIFT_RIGHT,
}  # fmt: skip
_CONVERSIONS = ("array", "asarray", "astype", "convert_element_type", "reshape", "squeeze", "broadcast_to")


class Level(NamedTuple):
    """One loop: an axis of a region or of the kernel's grid, or a region without axes."""

    region: Region | None
    axis: Axis | None


class Scalars:
    """Also collects the statements that keep the registers and cells up to date, by the operation that they go with."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.constraints = kernel, kernel.trace.constraints
        self.table = TermTable()
        self.statements: dict[Op | Region, list[Statement]] = defaultdict(list)
        self.carries: dict[Region, list[CarriedRegister]] = defaultdict(list)
        self.wanted: list[Region] = []  # Those with a statement or a carry, in the order in which they got it.
        self.buffers: dict[Hashable, int] = {}
        self.sites: dict[Op | Region | Level, int] = {}
        self.remembered: list[Buffer] = []
        self._counters: dict[Level, int] = {}
        self._known: dict[Hashable, int] = {}
        self._depth = 0

    def add(self, item: Op | Region, *statements: Statement) -> None:
        """Put statements in the place of an operation, or before a region."""
        self.statements[item] += statements
        if outside := item.parent if isinstance(item, Region) else item.region:
            self.wanted.append(outside)

    def site(self, item: Op | Region | Level) -> int:
        return self.sites.setdefault(item, len(self.sites))

    def buffer(self, buffer: Hashable) -> int:
        return self.buffers.setdefault(buffer, len(self.buffers))

    def counter(self, level: Level) -> int:
        if level not in self._counters:
            self._counters[level] = self.table.new_register()
        return self._counters[level]

    @property
    def turn_counters(self) -> set[int]:
        return {THREAD, *self._counters.values()}

    def levels(self, region: Region | None) -> list[Level]:
        """The loops that a region is, or with None those of the grid."""
        if region is None:
            return [Level(None, axis) for axis in self.kernel.grid]
        if region.kind not in (RegionKind.LOOP, RegionKind.PIPELINE, RegionKind.WARPS):
            return []
        has_one_step = region.launch is not None and region.launch.grid == ()
        return [Level(region, axis) for axis in region.axes or (None,) * (not has_one_step)]

    def _levels_around(self, region: Region | None) -> Iterator[Level]:
        for each in (*(region.chain() if region else ()), None):
            yield from self.levels(each)

    def unknown(self, name: Hashable, region: Region | None, limits: tuple[float, float] = UNLIMITED) -> int:
        """A value that may be another on each turn of each loop around it, and in each thread."""
        counters = [THREAD, *map(self.counter, self._levels_around(region))]
        return self.table.unknown(name, map(self.table.register, counters), True, limits)

    def term(self, value: Value, region: Region | None) -> int:
        """`region` is where the value is used."""
        value = self.constraints.resolve(value)
        if isinstance(value, int):
            return self.table.constant(value)
        if not isinstance(value, Array | SymExpr) or self._depth > MAX_DEPTH:
            return self.unknown(object(), region)
        if value not in self._known:
            self._depth += 1
            if carried := self.kernel.carried.get(value):
                self._carry(*carried)
            else:
                self._known[value] = self._array(value) if isinstance(value, Array) else self._symbolic(value, region)
            self._depth -= 1
        return self._known[value]

    def _carry(self, loop: Region, carried: Carried) -> None:
        register = self.table.new_register()
        for value in (carried.current, carried.final):
            if isinstance(value, Array | SymExpr):
                self._known[value] = self.table.register(register)
        carry = CarriedRegister(register, self.term(carried.initial, loop.parent), self.term(carried.following, loop))
        self.carries[loop].append(carry)
        self.wanted.append(loop)

    def _symbolic(self, value: SymExpr, region: Region | None) -> int:
        table, atom = self.table, value.atom
        if atom is None:
            monomials = ((monomial, factor) for monomial, factor in value.terms.items() if monomial)
            parts = [(table.product(*[self.term(of(a), region) for a in atoms]), n) for atoms, n in monomials]
            return table.linear(value.constant, *parts)
        if type(atom) is Axis:
            return self._axis(atom, region)
        if (array := self.kernel.trace.scalars.get(value)) is not None:
            return self.term(array, region)
        is_static = not (value.may_be_traced or value.mask & AXIS_BIT)
        if is_static and value.kind == "bool" and (verdict := self.constraints.holds(value)) is not None:
            return table.constant(verdict)
        if atom.op in _OPERATORS and all(isinstance(arg, int | SymExpr) for arg in atom.args):
            term = table.make(_OPERATORS[atom.op], *[self.term(arg, region) for arg in atom.args])
        else:
            term = self._opaque(atom, region)
        if is_static and value.kind != "bool":
            table.limit(term, *self.constraints.bounds(value))
        return term

    def _axis(self, axis: Axis, region: Region | None) -> int:
        count = self.constraints.resolve(axis.count)
        if axis is self.kernel.thread_axis:
            return self.table.register(THREAD)
        if axis in self.kernel.loops or axis in self.kernel.grid:
            return self.table.register(self.counter(Level(self.kernel.loops.get(axis), axis)))
        if count == 1:
            return self.table.constant(0)
        return self.table.unknown(axis, (), True, (0, count - 1 if isinstance(count, int) else math.inf))

    def _opaque(self, atom: Atom, region: Region | None) -> int:
        """A symbol is numbered when it is made, which tells the loops that it was made in."""
        inside = algebra.atoms(of(atom))
        serials = [
            each.args[-1] for each in inside if each.op in ("fresh", "name", "traced") and type(each.args[-1]) is int
        ]
        is_call = atom.may_be_traced and any(each.op in ("call", "hidden", "opaque") for each in inside)
        made = math.inf if is_call else max(serials, default=0)
        levels = [
            level
            for level in self._levels_around(region)
            if level.axis in inside or (made > level.axis.args[0] if level.axis else made > self.kernel.began)
            if atom.may_be_traced
            or level.axis in inside
            or level.region is None
            or level.region.is_python
            or atom.op == "fresh"
        ]
        counters = [*[THREAD] * (atom.may_be_traced and made > self.kernel.began), *map(self.counter, levels)]
        limits = (0, 1) if atom.kind == "bool" else (1, math.inf) if atom.kind == "size" and not levels else UNLIMITED
        return self.table.unknown(atom, map(self.table.register, counters), atom.may_be_traced, limits)

    def _array(self, array: Array) -> int:
        op, region = array.op, array.region
        if array.term is not None and self.kernel.trace.scalars.get(array.term) is not array:
            return self.term(array.term, region)
        found = None
        if array.trace is not self.kernel.trace:
            return self.table.unknown(array, (), True)
        if is_float(array):
            pass
        elif type(op) is ops.Load and not op.masked:
            found = self._load(op)
        elif type(op) is ops.ValueIndex and op.array.dims == ():
            found = self.term(op.array, region)
        elif type(op) is ops.Call and array.dims == ():
            found = self._call(op, array)
        return self.unknown(array, region, (0, 1) if array.dtype == BOOL else UNLIMITED) if found is None else found

    def _call(self, call: ops.Call, result: Array) -> int | None:
        table, name, values = self.table, call.name.rpartition(".")[2], call.args.values
        if name in ("zeros", "ones", "zeros_like", "ones_like"):
            return table.constant(name.startswith("ones"))
        operands = values[1:2] if name in ("full", "full_like") else values[:1] if name in _CONVERSIONS else values
        if not operands or any(is_float(x) or not isinstance(x, int | SymExpr | Array) for x in operands):
            return None
        if any(type(x) is Array and x.dims != () for x in operands):
            return None
        if name in _CONVERSIONS or name in ("full", "full_like"):
            term = self.term(operands[0], call.region)
            return table.differ(term, table.constant(0)) if result.dtype == BOOL else term
        if name not in _BITWISE or len(operands) != 2:
            return None
        a, b = (self.term(operand, call.region) for operand in operands)
        operator, number = _BITWISE[name], table.number(b)
        if number is not None and operator is Operator.BIT_AND and number > 0 and not number & (number + 1):
            return table.make(Operator.REMAINDER, a, table.constant(number + 1))
        if number is not None and operator is Operator.SHIFT_RIGHT and 0 <= number < 32:
            return table.make(Operator.QUOTIENT, a, table.constant(1 << number))
        if number is not None and operator is Operator.SHIFT_LEFT and 0 <= number < 32:
            return table.linear(0, (a, 1 << number))
        return table.make(operator, a, b)

    def _cell(self, view: Ref, region: Region | None) -> tuple[int, ...] | None:
        """The index of a view that is one element."""
        box: Box = box_of(view, self.constraints)
        is_indexed = view.dims is not None or all(
            p.kind is IndexKind.INT for s in view.steps if type(s) is Indexing for p in s.picks
        )
        if box.is_partial or not is_indexed or any(run.start is None or run.size != 1 for run in box.intervals):
            return None
        if any(type(step) is str for step in view.steps) or (not box.intervals and view.buffer.dims != ()):
            return None
        return tuple([self.term(run.start, region) for run in box.intervals])

    def _load(self, load: ops.Load) -> int | None:
        buffer, kernel = load.ref.buffer, self.kernel
        index = None if buffer.doubts else self._cell(load.view, load.region)
        if index is None:
            return None
        changes = [
            op
            for op in buffer.log
            if type(op) is ops.Store or (type(op) is ops.Effect and op.action is not Action.READ)
        ]
        allocation = kernel.allocations.get(buffer)
        is_renewed = allocation is not None and (
            allocation.region is not None or (buffer.window and not buffer.window.whole)
        )
        if not changes and not kernel.initial_cells(buffer):
            levels = self._levels_around(allocation.region) if allocation and is_renewed else ()
            turns = [self.table.register(self.counter(level)) for level in levels]
            return self.table.unknown(buffer, (*index, *turns), True)
        if changes and kernel.is_threaded:
            return None
        register = self.table.new_register()
        self._known[load.result] = self.table.register(register)
        self.add(load, Recall(self.site(load), register, self.buffer(buffer), index))
        if buffer not in self.remembered:
            self.remembered.append(buffer)
            for op in (*changes, *[allocation] * bool(is_renewed)):
                assert op is not None
                cell = self._cell(op.view, op.region) if type(op) is ops.Store and not op.masked else None
                term = self.term(op.value.value, op.region) if type(op) is ops.Store and cell is not None else None
                self.add(op, Remember(self.buffer(buffer), cell, term))
        return self.table.register(register)
