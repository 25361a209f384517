"""How many columns of TMEM a Blackwell kernel needs, at the least."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import RegionKind, Space
from pallas_lint.ir.launches import Region, Trace
from pallas_lint.ir.ops import Allocation
from pallas_lint.ir.traced import Buffer, is_obj
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import product

ROWS, COLUMNS = 128, 512  # Each cell holds 32 bits.
COLUMN_BYTES = ROWS * 4


class Columns(NamedTuple):
    """Those of each buffer that is live when the most are in use."""

    shares: dict[Buffer, int]
    uncounted: list[Buffer]

    @property
    def total(self) -> int:
        return sum(self.shares.values())


def _columns(buffer: Buffer, constraints: Constraints) -> int | None:
    declared, dtype = buffer.origin.value, constraints.resolve(buffer.dtype)
    if not is_obj(declared, "plgpu.TMEM") or buffer.shape is None or declared.get("layout") is not None:
        return None
    cells, packed = constraints.resolve(product(buffer.shape)), declared.get("packed")
    if type(cells) is not int:
        return None
    if packed is None or packed is False:
        return cells // ROWS
    return cells // ROWS // max(32 // dtype.bits, 1) if type(dtype) is DType else None


def tensor_memory(trace: Trace) -> Columns:
    scopes: dict[Region | None, dict[Buffer, int]] = {None: {}}
    uncounted = []
    for allocation in trace.of_type(Allocation):
        if allocation.buffer.space is Space.TMEM:
            columns = _columns(allocation.buffer, trace.constraints)
            if columns is None or any(region.kind is RegionKind.UNKNOWN for region in allocation.regions):
                uncounted.append(allocation.buffer)
            else:
                scopes.setdefault(allocation.region, {})[allocation.buffer] = columns

    def live(scope: Region | None) -> Columns:
        around = [None, *(scope.chain() if scope else ())]
        return Columns({buffer: n for each in around for buffer, n in scopes.get(each, {}).items()}, uncounted)

    return max(map(live, scopes), key=lambda columns: columns.total)
