"""Matching a launch's operands and outputs with their specs, to make the kernel's Refs."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.launches import PALLAS_CALL, PL_KERNEL, BlockMapping, Launch
from pallas_lint.ir.objects import BLOCK_SPECS, space_of
from pallas_lint.ir.pytrees import branches
from pallas_lint.ir.traced import Array, Buffer, Ref, is_obj, kind_of
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Instance, Lib, Native, Obj, Value
from pallas_lint.library.memory import children_of
from pallas_lint.library.operands import dims_of, dtype_of
from pallas_lint.library.trees import is_surely_leaf, rebuild
from pallas_lint.library.windows import block_dims, cut
from pallas_lint.symbolic.symbols import SymExpr, item

NO_SPEC = Lib("pl.no_block_spec")


class OperandBinder:
    """Makes the Refs of one role of one launch."""

    def __init__(self, t: Tracer, launch: Launch, role: Role, prefetched: list[Value]) -> None:
        self.t = t
        self.launch = launch
        self.role = role
        self.prefetched = prefetched
        self.mismatch: tuple[Value, Value] | None = None
        self.inner: tuple[Arg, Arg] | None = None
        self.leaves: int | None = 0

    def wire(self, values: list[Arg], specs: Arg | None) -> list[Value]:
        """One kernel argument for each of the values. `specs` holds a tuple or list, if it is known."""
        t = self.t
        if specs is None or specs.value == NO_SPEC:
            return [self.one(value, Arg(NO_SPEC, value.node)) for value in values]
        listed = specs.items() if isinstance(specs.value, (tuple, list)) else [Arg(UNKNOWN_ITEMS, specs.node)]
        spec_gap, value_gap = _gap(listed), _gap(values)
        if spec_gap is None and value_gap is not None:
            values = _fitted(t, values, len(listed)) or values
        elif spec_gap is not None and value_gap is None:
            listed = _fitted(t, listed, len(values)) or listed
        counts = [sum(arg.value is not UNKNOWN_ITEMS for arg in args) for args in (listed, values)]
        if (_gap(listed) is None and counts[1] > counts[0]) or (_gap(values) is None and counts[0] > counts[1]):
            self.mismatch = (specs.value, [value.value for value in values])
        known = (
            0 if self.mismatch else min(len(args) if (gap := _gap(args)) is None else gap for args in (listed, values))
        )
        refs = [
            self.one(value, listed[i] if i < known else Arg(t.fresh(), specs.node)) for i, value in enumerate(values)
        ]
        for spec in listed[known:]:
            self.trace_unmatched(spec)
        self._trace_lost(specs)
        return refs

    def emit_trees(self, specs: Arg, values: Value) -> None:
        self.t.emit(ops.SpecTrees(specs.node, self.launch, self.role, specs, values, self.mismatch, self.inner))

    def trace_unmatched(self, spec: Arg) -> None:
        """A spec whose array is not known still has an index map that the grid must fit."""
        self.t.tick()
        if is_obj(spec.value, *BLOCK_SPECS):
            cut(self.t, self.launch, spec, None, self.prefetched)
        for child in (children_of(spec) or {}).values():
            self.trace_unmatched(child)
        self._trace_lost(spec)

    def _trace_lost(self, tree: Arg) -> None:
        """The specs that lie somewhere in a tree of them, such as an object that flattens itself."""
        fields = tree.value.attributes.values() if type(tree.value) is Instance else ()
        for spec in (*fields, *self.t.lost_in(tree.value)):
            if is_obj(spec, *BLOCK_SPECS):
                cut(self.t, self.launch, Arg(spec, spec.node), None, self.prefetched)

    def one(self, given: Arg, spec: Arg) -> Value:
        t = self.t
        t.tick()
        value = t.resolve(given.value)
        if isinstance(value, (Array, Ref)) and value.source is not None and t.constraints.is_none(value.source):
            value = None
        if value is UNKNOWN_ITEMS:
            self.leaves, self.launch.all_buffers_known = None, False
            return UNKNOWN_ITEMS
        wanted = t.resolve(spec.value)
        specs, values = (
            children_of(spec.with_value(wanted)),
            children_of(given.with_value(value)),
        )
        is_block = is_obj(wanted, *BLOCK_SPECS)
        if not is_block:
            self._trace_lost(spec)
        if self.launch.is_pipeline and wanted is None:
            return None
        if values is not None and (is_block or (specs is not None and not _alike(wanted, value))):
            return self._misfit(given, spec, (wanted, value))
        if values is not None:
            parts = specs if specs and specs.keys() == values.keys() else {}
            rest = Arg(wanted if wanted == NO_SPEC else t.fresh(), spec.node)
            return rebuild(t, value, {key: self.one(child, parts.get(key, rest)) for key, child in values.items()})
        if specs is not None and type(wanted) is not Instance and is_surely_leaf(t, value):
            return self._misfit(given, spec, (wanted, value))
        if specs is not None:
            owner = value if type(value) is SymExpr else t.unknown(value)
            children = {
                k: Arg(UNKNOWN_ITEMS if s.value is UNKNOWN_ITEMS else item(owner, k), given.node)
                for k, s in specs.items()
            }
            return rebuild(t, wanted, {key: self.one(child, specs[key]) for key, child in children.items()})
        return self._leaf(given.with_value(value), spec.with_value(wanted))

    def _misfit(self, given: Arg, spec: Arg, parts: tuple[Value, Value]) -> Value:
        if self.mismatch is None:
            self.mismatch, self.inner = parts, (spec, given)
        self.trace_unmatched(spec)
        return self.one(given, Arg(self.t.fresh(), spec.node))

    def _leaf(self, given: Arg, spec: Arg) -> Value:
        t, launch, value = self.t, self.launch, given.value
        is_block = is_obj(spec.value, *BLOCK_SPECS)
        if type(value) is Native and self.role is Role.INPUT:
            t.emit(ops.UsedAsArray(given.node, value, launch.kind))
        if type(value) is Instance:
            self.leaves, launch.all_buffers_known = None, False
            return t.unknown(value)
        if type(value) is Ref and not launch.is_pipeline and launch.kind != PALLAS_CALL:
            self.leaves = None
            return value
        source = value if type(value) is SymExpr else value.source if isinstance(value, (Array, Ref)) else None
        if is_block and source is not None:
            t.constraints.present.add(source)
        buffer = Buffer(self.role, given, launch, position=self.leaves)
        is_array = type(value) is not SymExpr or not t.in_launch
        array = dims_of(t, value) if is_array else None
        buffer.dtype = dtype_of(t, value)[0] if is_array else None
        if is_obj(spec.value, *BLOCK_SPECS):
            buffer.window = cut(t, launch, spec, array, self.prefetched)
            buffer.transforms = spec.value.get("transforms", ())
        else:
            buffer.window = BlockMapping(None, spec, array, whole=spec.value == NO_SPEC)
        buffer.dims = block_dims(t, buffer.window)
        buffer.space = self._space(value, spec.value)
        if type(value) is Ref:
            buffer.window.backing = value
            buffer.aliased = not launch.is_pipeline
        launch.buffers.append(buffer)
        ref = Ref.whole(buffer)
        ref.source = source
        ref.is_leaf = buffer.is_leaf = is_block or is_surely_leaf(t, value)
        self.leaves = self.leaves + 1 if self.leaves is not None and ref.is_leaf else None
        return ref

    def _space(self, value: Value, spec: Value) -> Space | None:
        if self.role is Role.PREFETCH:
            return Space.SMEM
        if type(spec) is not Obj and spec != NO_SPEC:
            return None
        declared = spec.get("memory_space") if type(spec) is Obj else None
        if declared is not None:
            return space_of(declared)
        if self.role is Role.OUTPUT and (typed := space_of(value)):
            return typed if self.launch.kind != PALLAS_CALL or typed == Space.SEMAPHORE else None
        if self.launch.kind == PL_KERNEL and _may_have_a_space(value):
            return None
        return None if kind_of(value) == "pl.MemoryRef" else Space.DEFAULT


def _may_have_a_space(operand: Value) -> bool:
    if type(operand) is not Array:
        return type(operand) is SymExpr and operand.op in ("fresh", "call")
    return any(getattr(each.op, "name", "") == "pltpu.with_memory_space_constraint" for each in operand.ancestors())


def _gap(args: list[Arg]) -> int | None:
    return next((position for position, arg in enumerate(args) if arg.value is UNKNOWN_ITEMS), None)


def _fitted(t: Tracer, args: list[Arg], count: int) -> list[Arg] | None:
    """The arguments with their unknown stretch filled so that there are `count`; None if there are too many."""
    gaps = [position for position, arg in enumerate(args) if arg.value is UNKNOWN_ITEMS]
    if len(args) - len(gaps) > count:
        return None
    head, tail = args[: gaps[0]], args[gaps[-1] + 1 :]
    t.escape([arg.value for arg in args[gaps[0] : gaps[-1]]])
    return [*head, *(Arg(t.fresh(), args[gaps[0]].node) for _ in range(count - len(head) - len(tail))), *tail]


def _alike(spec: Value, value: Value) -> bool:
    """Whether two inner nodes of pytrees may have the same structure."""
    left, right = branches(spec) or {}, branches(value) or {}
    if any(part is UNKNOWN_ITEMS for part in (*left.values(), *right.values())):
        return True
    return (spec is None) == (value is None) and left.keys() == right.keys()
