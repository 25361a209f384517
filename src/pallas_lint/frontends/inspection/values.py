"""Summing up the arrays and Refs of one trace."""

from __future__ import annotations

from collections.abc import Sequence

from pallas_lint.frontends.inspection.describe import dtype_text, written_block
from pallas_lint.frontends.inspection.summaries import RefOrigin, ValueSummary
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Call, Load
from pallas_lint.ir.traced import Array, Buffer, Dims, Ref
from pallas_lint.ir.values import Arg, Obj
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, SymExpr
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.walk import code


class Describer:
    def __init__(self, trace: Trace, source: Source) -> None:
        self._constraints = trace.constraints
        self._source = source
        self._described: dict[Array | Ref, ValueSummary] = {}
        self._names: dict[Size, str] = {}  # An open size reads best as a spec has it: `block_q`, not what that is.
        for buffer in trace.buffers:
            for item in _itemised(written_block(buffer), buffer.dims):
                if type(size := self._constraints.resolve(item.value)) is SymExpr:
                    self._names[size] = min(code(item.node), self._names.get(size) or code(item.node), key=len)

    def describe(self, value: Array | Ref) -> ValueSummary:
        if value not in self._described:
            self._described[value] = ValueSummary(
                dtype=dtype_text(value.dtype, self._constraints),
                shape=self._shape(value.dims),
                written=self._written(value),
                ref=self._origin(value) if type(value) is Ref else None,
            )
        return self._described[value]

    def _shape(self, dims: Dims) -> tuple[int | str, ...] | None:
        shape = self._constraints.expand(dims)
        return tuple(map(self._size, shape)) if type(shape) is tuple else None

    def _size(self, size: Size) -> int | str:
        if type(size) is int:
            return size
        text = self._names.get(size) or show(size)
        return "?" if "?" in text else text

    def _written(self, value: Array | Ref) -> tuple[str, ...] | None:
        """The sizes as the spec or the call that made this very shape has them."""
        items: Sequence[Arg] = ()
        if type(value) is Ref:
            items = written_block(value.buffer) if value.dims == value.buffer.dims else ()
        elif type(value) is Array:
            if type(value.op) is Load:
                return self.describe(value.op.ref).written if value.dims == value.op.ref.dims else None
            if type(value.op) is Call:
                shapes = (arg for arg in value.op.args if type(arg.value) is tuple and arg.value == value.dims)
                items = next((arg.items() for arg in shapes), ())
            known = (
                self._described[each] for each in value.parents if each.dims is value.dims and each in self._described
            )
            if not items:
                return next((each.written for each in known if each.written), None)
        return tuple(code(item.node) for item in _itemised(items, value.dims)) or None

    def _origin(self, ref: Ref) -> RefOrigin:
        buffer = ref.buffer
        maker = _maker(buffer)
        node = maker.node if maker else None
        span = self._source.span(node) if node else None
        return RefOrigin(
            name=buffer.name if buffer.parameter else None,
            role=buffer.role.value,
            space=buffer.space.value if buffer.space else None,
            is_view=bool(ref.steps),
            array=self._shape(buffer.window.array) if buffer.window else None,
            spec=code(node) if node else None,
            spec_line=span.line if span else None,
        )


def _maker(buffer: Buffer) -> Obj | None:
    maker = buffer.window.spec if buffer.window else buffer.origin.value
    return maker if type(maker) is Obj else None


def _itemised(items: Sequence[Arg], dims: Dims) -> Sequence[Arg]:
    """The items, if each size has an expression of its own."""
    is_whole = type(dims) is tuple and len({item.node for item in items}) == len(items) == len(dims)
    return items if is_whole and all(item.is_written for item in items) else ()
