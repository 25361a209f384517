"""A mistake poisons its result, as a compiler's error type does, so that one mistake gives one finding.

Take a block shape that lacks a dimension. That poisons the type of the block's buffer. The index map that returns one
index too many rests on that type, and so does a store to the buffer, so neither is reported. A mistake with another
buffer of the same kernel still is.

The candidates of a path are taken in the order of their stages. Each one that rests on nothing poisoned is kept, and
poisons what it spoils. A rule's candidates do not poison each other.

A wrong shape is often refused in several places, none of which computes from another. Of the refusals whose operands
stem from the same array or buffer, only the first is kept, which is the one that JAX raises. Other paths and other
sizes may meet another of them first, so the same is done once more for all that a file's paths have found.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

import libcst as cst

from pallas_lint.checks.base import Candidate
from pallas_lint.checks.stages import ON_SHAPES, Spoils, Stage
from pallas_lint.engine.uses import TracedPath
from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyMade, CopyStart, Signal, SignalWait
from pallas_lint.ir.invalid import Invalid
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Array, Buffer, Ref
from pallas_lint.ir.values import Arg, Obj, Value
from pallas_lint.syntax.walk import walk

_OF_A_LAUNCH = (ops.Build, ops.Launched, ops.SpecTrees, ops.Arity, ops.Allocation, ops.Scoped)


def identity(candidate: Candidate) -> Hashable:
    """The same on every path."""
    return candidate.rule.code, candidate.node, candidate.on_all_paths


def launches_of(candidate: Candidate) -> list[Launch]:
    """The launches that a candidate is about, innermost first."""
    op = candidate.op
    if not isinstance(op, Op):
        return []
    launch: Launch | None = getattr(op, "owner", None) or getattr(op, "built", None) or op.launch
    if launch is None and op.trace.launches:  # It may spoil any launch that the same code builds.
        return [build.built for build in op.trace.of_type(ops.Build)]
    found = []
    while launch is not None:
        found.append(launch)
        launch = launch.parent
    return found


def _values(op: object) -> list[Value]:
    """What an operation takes and gives."""
    if isinstance(op, CopyMade | CopyStart):
        return list(op.copy.holds)
    if isinstance(op, Signal | SignalWait):
        return [op.signal.value]
    parts = [getattr(op, name, None) for name in ("ref", "array", "target", "value", "result")]
    parts += op.args if isinstance(op, ops.Call) else op.operands if isinstance(op, Invalid) else ()
    return [part.value if type(part) is Arg else part for part in parts]


def _buffers(candidate: Candidate) -> list[Buffer]:
    op = candidate.op
    if candidate.about:
        return [candidate.about]
    if isinstance(op, ops.Allocation):
        return [op.buffer]
    if isinstance(op, ops.IndexMap):
        buffers = op.owner.buffers if op.owner else []
        return [buffer for buffer in buffers if buffer.window and buffer.window.spec is op.window.spec]
    return [value.buffer for value in _values(op) if type(value) is Ref]


def _homes(candidate: Candidate) -> list[Hashable]:
    return [launch.node for launch in launches_of(candidate)] or [getattr(candidate.op, "trace", None)]


def _spoilt(candidate: Candidate) -> Iterator[Hashable]:
    stage, op = candidate.rule.stage, candidate.op
    yield from ((extent, home) for extent in Spoils if extent <= candidate.rule.spoils for home in _homes(candidate))
    if stage is not Stage.LOWERING:
        yield from ((Stage.RESULT, buffer) for buffer in _buffers(candidate))
    if stage is Stage.ACCESSING:
        yield from ((Stage.ACCESSING, buffer) for buffer in _buffers(candidate))
    if stage <= Stage.BINDING:
        yield from ((Stage.TYPING, buffer) for buffer in _buffers(candidate))
        yield from (buffer.result for buffer in _buffers(candidate) if buffer.result)
    if stage is Stage.DECLARING and isinstance(op, ops.Call | ops.Construct):
        yield Stage.DECLARING, op.node
    if stage <= Stage.TYPING:
        yield from _results(op)


def _results(op: object) -> list[Hashable]:
    """The arrays that an operation gives or binds, or the node that they are made at."""
    if isinstance(op, ops.ProgramId):
        return [op.node]
    if isinstance(op, ops.Branch | ops.Coercion) and type(op.value) is Array:
        return [array for array in op.value.ancestors() if array.trace is not op.trace]  # Meant to be static.
    made = getattr(op, "result", None)
    if isinstance(op, ops.Discard | ops.Rebind | ops.Carry):
        made = op.before if isinstance(op, ops.Carry) else _values(op)
    return [part for part in (made if isinstance(made, tuple | list) else [made]) if type(part) is Array]


def _premises(candidate: Candidate) -> Iterator[Hashable]:
    stage, buffers = candidate.rule.stage, _buffers(candidate)
    declared = (buffer.origin.value for buffer in buffers if stage is not Stage.DECLARING)
    yield from ((Stage.DECLARING, kind.node) for kind in declared if type(kind) is Obj)
    if stage is Stage.TRACING:
        return
    yield from ((Stage.TYPING, buffer) for buffer in buffers)
    extent = {Stage.ACCESSING: Spoils.EFFECTS, Stage.RESULT: Spoils.WRITES}.get(stage, Spoils.WIRING)
    if stage not in (Stage.DECLARING, Stage.LOWERING):
        yield from ((extent, home) for home in _homes(candidate))
    if stage >= Stage.ACCESSING:
        yield from ((stage, buffer) for buffer in buffers)
    arrays = [value for value in _values(candidate.op) if type(value) is Array]
    if stage is Stage.TYPING:
        for array in (ancestor for each in arrays for ancestor in each.ancestors()):
            yield from (array, array.node)
            yield from [(Stage.TYPING, array.op.ref.buffer)] if isinstance(array.op, ops.Load) else ()
    elif stage is Stage.LOWERING:
        yield from arrays


def _is_one_operation(cause: Candidate, other: Candidate) -> bool:
    """Whether the two are about the same expression, of which JAX would refuse only the first thing."""
    if other.rule.stage not in (Stage.TYPING, Stage.LOWERING) or cause.rule is other.rule:
        return False
    if isinstance(cause.op, _OF_A_LAUNCH) or isinstance(other.op, _OF_A_LAUNCH):
        return cause.node is other.node
    first: cst.CSTNode = cause.op.node
    second: cst.CSTNode = other.op.node
    return first is second or (cause.rule.stage < other.rule.stage and (first in walk(second) or second in walk(first)))


def _stems(op: object) -> set[Hashable]:
    """The arrays and buffers that an operation's operands may have their shapes from."""
    arrays = {each for value in _values(op) if type(value) is Array for each in value.ancestors() if each.dims != ()}
    refs = [*_values(op), *(array.op.ref for array in arrays if isinstance(array.op, ops.Load))]
    return {*arrays, *(ref.buffer for ref in refs if type(ref) is Ref)}


def has_real_sizes(candidate: Candidate) -> bool:
    return isinstance(candidate.op, Op) and candidate.op.trace.is_called


def _mark_later_refusals(candidates: list[Candidate], is_sized: bool) -> None:
    """With real sizes, a wrong one also shows in later stages: in a layout, a bound or what is left unwritten."""
    is_sized = is_sized or any(map(has_real_sizes, candidates))
    last = Stage.RESULT if is_sized else Stage.TYPING
    later = [each for each in candidates if Stage.TYPING <= each.rule.stage <= last and not each.is_poisoned]
    if len(later) > 1 and (is_sized or any(each.rule.rests_on_sizes for each in later)):
        suspects: set[Hashable] = set()
        for candidate in sorted(later, key=lambda each: each.rule.stage):
            stems = _stems(candidate.op).union(_buffers(candidate))
            candidate.is_poisoned = not suspects.isdisjoint(stems)
            if candidate.rule.stage is Stage.TYPING:
                suspects |= stems


def mark_poisoned(candidates: list[Candidate], is_sized: bool) -> None:
    """Mark those of a path's candidates that follow from another. They are in the order of their operations."""
    poisoners: dict[Hashable, set[str]] = {}
    causes: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: (candidate.rule.stage, candidate.rule.code)):
        own = {candidate.rule.code}
        candidate.is_poisoned = bool(causes) and (
            any(poisoners.get(key, own) != own for key in _premises(candidate))
            or any(_is_one_operation(cause, candidate) for cause in causes)
        )
        if not candidate.is_poisoned:
            causes.append(candidate)
            for key in _spoilt(candidate):
                poisoners.setdefault(key, set()).add(candidate.rule.code)
    _mark_later_refusals(candidates, is_sized)


def without_effects(standing: list[Candidate], paths: Iterable[TracedPath]) -> list[Candidate]:
    """Real sizes may show that one of these, found without them, is the cause of another."""
    known, causes, effects = set(map(identity, standing)), set(), set()
    for path in paths:
        made = [claim.candidate for claim in path.claims]
        if own := {identity(each) for each in made if not each.is_poisoned} & known:
            causes |= own
            effects |= set(map(identity, made)) - own
    return [each for each in standing if identity(each) in causes or identity(each) not in effects]


def _written_stems(candidate: Candidate) -> set[Hashable]:
    """Its stems and its own place, by what is the same on every path."""
    stems, home = _stems(candidate.op).union(_buffers(candidate)), _homes(candidate)[-1]
    if isinstance(candidate.op, ops.Carry):
        stems.update(
            each for value in _arrays_in(candidate.op.after.value) for each in value.ancestors() if each.dims != ()
        )
    return {(home, stem.key if isinstance(stem, Buffer) else getattr(stem, "node", stem)) for stem in stems}


def _arrays_in(value: Value) -> list[Array]:
    return [part for part in (value if isinstance(value, tuple | list) else [value]) if type(part) is Array]


def _precedence(candidate: Candidate) -> tuple[Stage, bool]:
    """JAX meets tracing's errors and typing's as they come. What it raises for a real call goes first."""
    stage = Stage.TYPING if candidate.rule.stage is Stage.TRACING else candidate.rule.stage
    return stage, not has_real_sizes(candidate)


def one_for_each_shape(candidates: list[Candidate]) -> list[Candidate]:
    """Without those that another path's wrong shape explains. One with a fix of its own stays beside its like."""
    causes: list[tuple[Candidate, set[Hashable]]] = []
    dropped = set()
    on_shapes = [each for each in candidates if each.rule.rests_on_sizes or each.rule.name in ON_SHAPES]
    for candidate in sorted(on_shapes, key=_precedence) if len(on_shapes) > 1 else ():
        stems = _written_stems(candidate)
        stands_beside_its_like = candidate.fix is not None or candidate.rule.stage is not Stage.TYPING
        others = (theirs for cause, theirs in causes if cause.rule is not candidate.rule or not stands_beside_its_like)
        if any(not stems.isdisjoint(theirs) for theirs in others):
            dropped.add(candidate)
        elif candidate.rule.stage <= Stage.TYPING and not getattr(candidate.op, "is_untied", False):
            causes.append((candidate, stems))
    return [each for each in candidates if each not in dropped]
