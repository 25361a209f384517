"""Following the padding of a ragged last block through a kernel, up to where it is mixed into valid results."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pallas_lint.analyses import steps
from pallas_lint.analyses.accumulators import writes
from pallas_lint.analyses.boxes import Interval
from pallas_lint.analyses.extents import block_runs, overrun, ragged_axis
from pallas_lint.analyses.steps import Step
from pallas_lint.data.array_functions import ALONG_AXES, ELEMENTWISE, REDUCTIONS
from pallas_lint.ir.contractions import PRODUCTS, contraction
from pallas_lint.ir.kinds import BlockKind, IndexKind, Role
from pallas_lint.ir.ops import Call, Launched, Load, Op, ValueIndex
from pallas_lint.ir.traced import Array, Buffer, Indexing, axis_list
from pallas_lint.ir.values import Value
from pallas_lint.symbolic.constraints import Constraints

_POINTWISE = {*ELEMENTWISE, *ALONG_AXES, "jnp.tril", "jnp.triu", "lax.clamp"}
_SOFTMAXES = ("jax.nn.softmax", "jax.nn.log_softmax")
_CASTS = ("jnp.astype", "lax.convert_element_type", "jnp.asarray")
# These move the padding, or can replace it.
_MASKING = ("where", "select", "nan_to_num", "tril", "triu", "flip", "rev", "roll", "sort", "fmax", "fmin")


class Padding(NamedTuple):
    """Dimension `dim` of an input has a block that passes its end at `step`; surely, or for some sizes."""

    buffer: Buffer
    dim: int
    run: Interval
    step: Step
    certain: bool


Padded = dict[int, Padding]  # By the dimensions of an array, counted from the back.


def _ragged(buffer: Buffer, constraints: Constraints) -> Padded:
    window = buffer.window
    runs = window and block_runs(window, constraints)
    if not window or not runs or not window.block or buffer.doubts or writes(buffer):
        return {}
    kept = [(dim, run) for dim, run in enumerate(runs) if window.block[dim].kind is not BlockKind.SQUEEZED]
    found = {}
    for place, (dim, run) in enumerate(kept, -len(kept)):
        if not run.is_exact or window.block[dim].kind is not BlockKind.BLOCKED:
            continue
        if type(run.extent) is int and type(run.size) is int:
            if run.size > 0 and run.extent % run.size and (last := overrun(run, run.size - 1, [], [], constraints)):
                found[place] = Padding(buffer, dim, run, last[0], last[1].divisor is None)
        elif axis := ragged_axis(run, constraints):
            certain = constraints.divides(run.length, run.limit) is False
            found[place] = Padding(buffer, dim, run, {axis: axis.count - 1}, certain)
    return found


def _indexed(padded: Padded, indexing: Indexing) -> Padded:
    """Only a dimension that is taken whole surely keeps its padding."""
    if not indexing.aligned or any(pick.kind in (IndexKind.ARRAY, IndexKind.UNKNOWN) for pick in indexing.picks):
        return {}
    result, before, after = {}, 0, 0
    for pick in reversed(indexing.picks):
        before -= pick.kind is not IndexKind.NEW
        after -= pick.kind is not IndexKind.INT
        if pick.is_whole and before in padded:
            result[after] = padded[before]
    return result


def _rank(value: object) -> int:
    return len(value.shape or ()) if isinstance(value, Array) else 0


def _from_back(axes: Value, rank: int) -> list[int] | None:
    found = list(range(rank)) if axes is None else axis_list(axes, rank)
    return None if found is None else [axis - rank for axis in found]


def _without(padded: Padded, gone: list[int], shift: int = 0) -> Padded:
    return {dim + sum(g > dim for g in gone) - shift: each for dim, each in padded.items() if dim not in gone}


def _through_product(call: Call, state: dict[Array, Padded]) -> tuple[Padded, list[Padding]]:
    operands, summed = contraction(call)
    result: Padded = {}
    mixed = []
    ranks = [_rank(operand.value) for operand in operands]
    for side, (operand, axes) in enumerate(zip(operands, summed, strict=True)):
        padded = state.get(operand.value, {}) if type(operand.value) is Array else {}
        if padded and axes is not None and (gone := _from_back(tuple(axes), ranks[side])):
            mixed += [padded[dim] for dim in gone if dim in padded]
            if ranks == [2, 2] and _rank(call.result) == 2 and len(gone) == 1 and call.name != "jnp.einsum":
                result |= _without(padded, gone, 1 - side)
    return result, mixed


def _through_call(call: Call, state: dict[Array, Padded]) -> tuple[Padded, list[Padding]]:
    """The padding of a function's result, and the padding that it mixes into valid elements."""
    operands = [state[arg.value] for arg in call.args if type(arg.value) is Array and arg.value in state]
    if not operands:
        return {}, []
    name, padded, rank = call.name, operands[0], _rank(next(iter(call.args)).value)
    if name in PRODUCTS:
        return _through_product(call, state)
    if name in REDUCTIONS or name in _SOFTMAXES:
        gone = _from_back(call.args.get("axis", 1, -1 if name in _SOFTMAXES else None), rank)
        if gone is None or call.args.arg("where"):
            return {}, []
        keeps_rank = _rank(call.result) == rank
        rest = {dim: each for dim, each in padded.items() if dim not in gone} if keeps_rank else _without(padded, gone)
        return rest if _rank(call.result) else {}, [padded[dim] for dim in gone if dim in padded]
    if name == "jnp.transpose" and len(list(call.args)) == 1:
        return {-rank - 1 - dim: each for dim, each in padded.items()}, []
    dtype = call.result.known_dtype if type(call.result) is Array else None
    is_exact_mask = dtype and dtype.kind != "float" and name.endswith(("multiply", "mul", "and", "or"))
    if name in _CASTS or (name in _POINTWISE and name.rpartition(".")[2] not in _MASKING and not is_exact_mask):
        return {dim: each for operand in operands for dim, each in operand.items()}, []
    return {}, []


def _happens_at(op: Op, padding: Padding) -> bool:
    conditions = steps.guards(op)
    if conditions is None:
        return False
    others = [axis for axis in steps.axes_behind(*conditions) if axis not in padding.step]
    candidates = steps.telling_steps(others, op.constraints)
    return any(steps.holds_at(conditions, step | padding.step, op.constraints) for step in candidates)


def mixed_padding(op: Launched) -> Iterator[tuple[Call, Padding]]:
    """Each reduction or product that takes in the padding of one of the launch's inputs."""
    ragged = {b: padded for b in op.owner.with_role(Role.INPUT) if (padded := _ragged(b, op.constraints))}
    state: dict[Array, Padded] = {}
    for each in op.body.ops if ragged else ():
        padded = {}
        if isinstance(each, Load) and each.ref.buffer in ragged and not each.masked:
            padded = ragged[each.ref.buffer]
            for step in each.view.steps:
                padded = _indexed(padded, step) if isinstance(step, Indexing) else {}
        elif isinstance(each, ValueIndex) and each.array in state:
            padded = _indexed(state[each.array], each.indexing)
        elif isinstance(each, Call) and type(each.result) is Array:
            padded, mixed = _through_call(each, state)
            if mixed and each.result.used:
                yield from ((each, padding) for padding in mixed if _happens_at(each, padding))
        if padded and isinstance(each, Load | ValueIndex | Call) and type(each.result) is Array:
            state[each.result] = padded
