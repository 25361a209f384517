"""A scalar is stored to a part of a Ref that has dimensions."""

from __future__ import annotations

import math

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.dtypes import FLOAT32, INT32, DType
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Load, Store
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Value
from pallas_lint.symbolic.algebra import atoms, show
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, quote, walk

_LARGEST = {"float16": 65504.0, "bfloat16": 3.38e38, "float32": 3.4e38}


def _is_scalar(value: Value, in_launch: bool) -> bool:
    if type(value) is SymExpr and not value.may_be_traced:
        if not in_launch and any(atom.kind is None and atom.op in ("name", "fresh") for atom in atoms(value)):
            return False  # Only a kernel cannot have an array from outside.
        return value.kind in ("int", "size", "float") or any(atom.op in ("finfo", "iinfo") for atom in atoms(value))
    return value.dims == () if type(value) is Array else type(value) in (int, float, bool)


def _is_held_by(dtype: DType | None, value: Value) -> bool:
    """Whether converting the scalar to the dtype at most rounds it, and does not wrap around, overflow or truncate."""
    if not isinstance(value, (int, float)):
        return type(value) is SymExpr and (dtype == FLOAT32 or (dtype == INT32 and value.kind in ("int", "size")))
    if value in (0, 1) or dtype is None:
        return value in (0, 1)
    if dtype.is_integer:
        least = 0 if dtype.kind == "uint" else -(2 ** (dtype.bits - 1))
        return type(value) is int and least <= value < least + 2**dtype.bits
    return dtype.name in _LARGEST and (abs(value) <= _LARGEST[dtype.name] or abs(value) == math.inf)


def _leaves_a_dimension(op: Store) -> bool:
    if op.view.shape is not None:
        return bool(op.view.shape)
    if op.indexing.picks or op.ref.steps:
        return any(pick.kind in (IndexKind.SLICE, IndexKind.DS, IndexKind.NEW) for pick in op.indexing.picks)
    # `ref[...]` of unknown rank: another access may show that it has a dimension.
    accesses = [use for use in op.ref.buffer.log if isinstance(use, Load | Store) and not use.ref.steps]
    return op.ref.is_leaf and any(
        pick.kind in (IndexKind.SLICE, IndexKind.DS, IndexKind.INT) for use in accesses for pick in use.indexing.picks
    )


def stores_scalar_to_block(op: Store) -> bool:
    return _is_scalar(op.value.value, op.trace.launch is not None) and _leaves_a_dimension(op)


class ScalarStoredToBlock(Rule):
    code, name = "PAL222", "scalar-stored-to-block"
    stage = Stage.TYPING

    def visit_Store(self, op: Store) -> None:
        node, value = op.node, op.value
        if not stores_scalar_to_block(op):
            return
        written = [pick.written.value for pick in op.indexing.picks if pick.written]
        is_whole = all(type(part) is slice and part == slice(None) for part in written)
        owner = node.value if isinstance(node, cst.Subscript) and is_whole else None

        def fill(edit: Editor) -> None:
            statement, dtype = edit.source.parent(value.node), op.view.known_dtype
            if not isinstance(statement, cst.Assign) or [target.target for target in statement.targets] != [node]:
                return
            if owner is None or any(type(part) is cst.Call for part in walk(owner)):
                return
            if not _is_held_by(dtype, value.value):
                edit.unsafe()
            edit.harmless()
            edit.assume_traced(owner)
            edit.replace(value.node, f"{edit.name('jnp.full_like')}({edit.text(owner)}, {edit.bare(value.node)})")

        shape = "" if op.view.shape is None else show(op.constraints.resolve(op.view.shape))
        scalar = quote(value.node, "`value`")[1:-1] if isinstance(value.node, cst.BaseExpression) else "value"
        filled = (
            f"jnp.full_like({code(owner)}, {scalar})" if owner else f"jnp.full({shape or 'shape'}, {scalar}, dtype)"
        )
        target = quote(node, "") if isinstance(node, cst.Subscript) else ""
        self.report(
            node,
            f"A scalar is stored to {target or f'`{op.ref.name}`'}{shape and f' of shape {shape}'}, and stores do "
            f"not broadcast, so JAX raises ValueError; store `{filled}`",
            fix=fill,
        )
