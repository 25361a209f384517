"""A kernel's IR as text, for `pallas-lint inspect --ir`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import libcst as cst

from pallas_lint.ir import ops
from pallas_lint.ir.copies import AsyncStart, CopyMade, CopyStart, GroupWait, Signal, SignalWait
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.invalid import Branches, Invalid
from pallas_lint.ir.kinds import IndexKind, RegionKind
from pallas_lint.ir.launches import Region, Trace
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Array, Buffer, DimIndex, Ref
from pallas_lint.ir.type_text import type_text
from pallas_lint.ir.values import Function, Lib, Obj, Value
from pallas_lint.symbolic.algebra import show, substitute
from pallas_lint.symbolic.symbols import Atom, Axis, Size, SymExpr, symbol

COMMENT_COLUMN = 80

# These only tell rules how the user's code met JAX's interfaces, or repeat a part of another operation.
_LEFT_OUT = (ops.Arity, ops.Return, ops.Build, ops.SpecTrees, ops.IndexMap, ops.Construct)
_LEFT_OUT_TOO = (ops.RefIndex, ops.ProgramId, ops.Effect, ops.Scoped, ops.Launched, ops.Discard, Branches)


def print_kernel(trace: Trace, line_of: Callable[[cst.CSTNode], int | None]) -> list[str]:
    """`line_of` gives None for a node of another file."""
    return list(_Printer(trace, line_of).lines())


class _Printer:
    def __init__(self, trace: Trace, line_of: Callable[[cst.CSTNode], int | None]) -> None:
        self._trace = trace
        self._line_of = line_of
        self._arrays: dict[Array, str] = {}
        self._names: dict[Atom, Size] = {}

    def lines(self) -> Iterator[str]:
        launch = self._trace.launch
        assert launch is not None
        axes = dict.fromkeys((*launch.axes, *(launch.axis_names or {}).values()))
        head = f"kernel {launch.name} on {self._trace.backend or 'an unknown backend'}{self._over(*axes)}:"
        yield self._placed(head, launch.node)
        yield from self._block(self._trace.body, "  ")

    def _placed(self, text: str, node: cst.CSTNode) -> str:
        line = self._line_of(node)
        return f"{text:<{COMMENT_COLUMN}}  # {f'line {line}' if line else 'another file'}"

    def _over(self, *axes: Axis) -> str:
        ranges = []
        for axis in axes:
            label = f"i{sum(isinstance(atom, Axis) for atom in self._names)}"
            ranges.append(f"{label} < {self._size(axis.count)}")
            self._names[axis] = symbol("name", label, kind="int")
        return f" for {', '.join(ranges)}" if ranges else ""

    def _block(self, body: list[Op | Region], indent: str) -> Iterator[str]:
        for item in body:
            if not isinstance(item, Region):
                if text := self._operation(item):
                    yield self._placed(indent + text, item.node)
            elif item.kind is not RegionKind.INDEX_MAP:
                test = f" {self._size(item.test)}" if item.kind is RegionKind.WHEN else ""
                yield self._placed(f"{indent}{item.kind}{test}{self._over(*item.axes)}:", item.node)
                yield from self._block(item.body, indent + "  ")

    def _operation(self, op: Op) -> str | None:
        match op:
            case ops.Allocation(buffer=buffer):
                return self._declaration(buffer)
            case ops.Load():
                return self._define(op.result, f"load {self._value(op.view)}")
            case ops.Store():
                return f"store {self._value(op.view)}, {self._value(op.value.value)}"
            case ops.ValueIndex() | ops.ValueUpdate():
                verb = "index" if isinstance(op, ops.ValueIndex) else op.method
                return self._define(op.result, f"{verb} {self._value(op.array)}{self._index(op.indexing.picks)}")
            case ops.Call():
                return self._call(op)
            case CopyStart(copy=copy):
                signals = "".join(f" on {self._value(signal.value)}" for signal in copy.signals)
                return f"start {self._value(copy.source.value)} -> {self._value(copy.destination.value)}{signals}"
            case SignalWait():
                return f"wait {self._value(op.signal.value)}"
            case GroupWait():
                return f"wait for {op.queue}, but for the last {self._size(op.keep)}"
            case Signal():
                return f"signal {self._value(op.signal.value)}"
            case AsyncStart():
                return None  # Its call has a line.
            case Invalid():
                return None if op.is_untied else f"invalid {', '.join(self._value(each.value) for each in op.operands)}"
            case ops.Doubt():
                return f"doubt [{', '.join(buffer.name for buffer in op.buffers)}]: {op.reason}"
        if isinstance(op, (*_LEFT_OUT, *_LEFT_OUT_TOO, CopyMade, ops.Carry)):
            return None
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(op).__name__).lower()
        return f"{name} {self._value(op.value)}" if hasattr(op, "value") else name

    def _declaration(self, buffer: Buffer) -> str:
        window = buffer.window
        text = f"{buffer.role} {buffer.name}: {buffer.space or '?'} {self._type(buffer)}"
        if window and window.indices is not None and not window.whole:
            array = show(self._trace.constraints.expand(window.array))
            text += f" = block ({', '.join(map(self._size, window.indices))}) of {array}"
        return text

    def _call(self, call: ops.Call) -> str | None:
        following = call.trace.ops[call.position + 1 : call.position + 2]
        acts = any(isinstance(each, ops.Effect) and each.via == call.name for each in following)
        if type(call.result) is not Array and not (
            acts and not re.search("copy(?!.*tmem)|wait|signal|arrive", call.name)
        ):
            return None
        if type(call.result) is Array and call.result.op is not call:
            return None  # A load, which has a line of its own.
        keywords = (f"{name}={self._value(arg.value)}" for name, arg in call.args.keywords.items())
        text = f"{call.name}({', '.join([*map(self._value, call.args.values), *keywords])})"
        return self._define(call.result, text) if type(call.result) is Array else text

    def _define(self, array: Array, text: str) -> str:
        name = self._value(array)
        return f"{name}: {self._type(array)} = {text}"

    def _type(self, typed: Array | Buffer) -> str:
        return type_text(
            self._trace.constraints.resolve(typed.dtype), self._trace.constraints.expand(typed.dims), self._size
        )

    def _value(self, value: Value) -> str:
        if type(value) is Array:
            name = self._arrays.setdefault(value, f"%{len(self._arrays)}")
            if type(value.term) is SymExpr and value.term.atom and value.term.op == "traced":
                self._names.setdefault(value.term.atom, symbol("name", name, kind=value.term.kind))
            return name
        if type(value) is Ref:
            steps = (f".{step}(...)" if isinstance(step, str) else self._index(step.picks) for step in value.steps)
            return value.name + "".join(steps)
        if isinstance(value, tuple | list) and not isinstance(value, Lib):
            return f"({', '.join(map(self._value, value))}{',' * (len(value) == 1)})"
        if isinstance(value, Lib | DType | Function):
            return value.name
        if type(value) is Obj:
            return f"{value.kind}(...)"
        return repr(value) if type(value) is str else self._size(value)

    def _index(self, picks: tuple[DimIndex, ...]) -> str:
        def part(pick: DimIndex) -> str:
            if pick.is_whole or pick.kind is IndexKind.NEW:
                return ":" if pick.is_whole else "None"
            if pick.kind in (IndexKind.SLICE, IndexKind.DS):
                return f"ds({self._size(pick.start)}, {self._size(pick.size)})"
            return (
                self._value(pick.written.value)
                if pick.written and pick.kind is not IndexKind.INT
                else self._size(pick.start)
            )

        return "" if all(pick.is_whole for pick in picks) else f"[{', '.join(map(part, picks))}]"

    def _size(self, size: object) -> str:
        if type(size) is not SymExpr:
            return "?" if size is None else show(size)
        return show(substitute(self._trace.constraints.resolve(size), self._names))
