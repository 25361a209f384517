"""A block's last dimensions neither fill whole registers nor span the array."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_tensorcore_call, label, spec_part, windows
from pallas_lint.data.devices import LANES, SUBLANES, devices_of
from pallas_lint.data.limits import BLOCK_OF_FEW_ROWS, VECTOR_BLOCK_OF_ANY_TILES
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import BlockKind, Role, Space
from pallas_lint.ir.launches import BlockMapping
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.traced import Buffer
from pallas_lint.ir.values import is_known_sequence
from pallas_lint.settings import TPU
from pallas_lint.symbolic.algebra import axes, show
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import of


class BlockShapeNotTileAligned(Rule):
    code = "PAL302"
    name = "block-shape-not-tile-aligned"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        if not is_tensorcore_call(op):
            return
        for buffer, window in windows(op.owner, Role.INPUT, Role.OUTPUT):
            shape = window.array_shape
            if (
                window.block
                and buffer.space in (Space.VMEM, Space.SMEM)
                and (shape is None or len(shape) == len(window.block))
            ):
                for position in (-1, -2)[: len(window.block)]:
                    self._check(buffer, window, position, op.constraints)

    def _check(self, buffer: Buffer, window: BlockMapping, position: int, constraints: Constraints) -> None:
        block = window.block or ()
        size = constraints.resolve(block[position].size)
        if type(size) is not int or size < 1:
            return
        if len(block) == 1:
            fits, wanted = self._fits_alone(size, buffer)
        elif position == -2:
            fits, wanted = self._fits_as_rows(size, buffer)
        else:
            fits, wanted = size % LANES == 0, f"a multiple of {LANES}"
        spans = None if fits else _spans(size, window, position, constraints)
        if fits or spans or (spans is None and not (self.strict and _moves(window, position))):
            return
        extent = constraints.resolve(window.array_shape[position]) if window.array_shape else None
        which = "only" if len(block) == 1 else "last" if position == -1 else "second-last"
        written = "squeezed, which counts as 1" if block[position].kind is BlockKind.SQUEEZED else size
        whole = f" ({show(extent)})" if extent and "?" not in show(extent) else ""
        condition = f" unless the array's is {size} too" if spans is None else ""
        advice = "move that axis to the front, or use" if size == 1 and len(block) > 1 else "use"
        node, default = spec_part(window, "block_shape"), _default_behind(window, position)
        is_default = default is not None and self.context.source.span(default) is not None
        self.report(
            default if default and is_default else node,
            f"The {which} dimension of the block for {label(buffer)} is {written}, so TPU lowering fails{condition}; "
            f"{advice} {wanted} or the array's full size{whole}",
            related=[(node, "it is the size of this block")] * is_default,
            about=buffer,
        )

    def _fits_alone(self, size: int, buffer: Buffer) -> tuple[bool, str]:
        """Whether a block of one dimension may have this size, and the sizes that it may have."""
        tile = LANES * _packing(buffer)
        if not VECTOR_BLOCK_OF_ANY_TILES.include(self.jax.number):
            return size % tile == 0, f"a multiple of {tile}"
        register = LANES * min(each.sublanes for each in devices_of(TPU, self.context.settings.device))
        fits = size % register == 0 or (size >= tile and size.bit_count() == 1)
        return fits, f"a power of two from {tile} up, a multiple of {register}"

    def _fits_as_rows(self, size: int, buffer: Buffer) -> tuple[bool, str]:
        """The same for the second-last dimension. A block of few rows must fill the sublane that they are packed in."""
        is_retiled = buffer.space is Space.VMEM and not BLOCK_OF_FEW_ROWS.include(self.jax.number)
        few = [rows for rows in (1, 2, 4) if is_retiled and rows >= _packing(buffer)]
        return size % SUBLANES == 0 or size in few, ", ".join([*map(str, few), f"a multiple of {SUBLANES}"])


def _default_behind(window: BlockMapping, position: int) -> cst.CSTNode | None:
    """The default of a config's field, if that is the size. It is then the default that every caller must override."""
    shape = window.spec and window.spec.arg("block_shape")
    return shape.items()[position].default if shape and is_known_sequence(shape.value) else None


def _packing(buffer: Buffer) -> int:
    """How many elements surely share 32 bits."""
    dtype = buffer.dtype
    return max(32 // dtype.bits, 1) if isinstance(dtype, DType) and dtype.kind != "bool" else 1


def _spans(size: int, window: BlockMapping, position: int, constraints: Constraints) -> bool | None:
    """Whether the block is as long as the array. It is not if the grid surely steps to a second block."""
    same = constraints.equal(size, window.array_shape[position]) if window.array_shape else None
    if same is None and window.indices and len(window.indices) == len(window.block or ()):
        index = window.indices[position]
        if any(index == of(axis) and constraints.less(1, axis.count) for axis in axes(index)):
            return False
    return same


def _moves(window: BlockMapping, position: int) -> bool:
    indices = window.indices or ()
    return len(indices) == len(window.block or ()) and not isinstance(indices[position], int)
