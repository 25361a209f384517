"""A mistake poisons its result, as a compiler's error type does, so that one mistake gives one finding.

Take a block shape that lacks a dimension. That poisons the type of the block's buffer. The index map that returns one
index too many rests on that type, and so does a store to the buffer, so neither is reported. A mistake with another
buffer of the same kernel still is.

The candidates of a path are taken in the order of their stages. Each one that rests on nothing poisoned is kept, and
poisons what it spoils. A rule's candidates do not poison each other.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import libcst as cst

from pallas_lint.checks.base import Claim
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.model import events
from pallas_lint.model.copies.events import CopyMade, CopyStart, SignalWait
from pallas_lint.model.events import Event
from pallas_lint.model.launches import Launch
from pallas_lint.model.traced import Array, Buffer, Ref
from pallas_lint.model.values import Arg, Value
from pallas_lint.syntax.walk import walk

_OF_A_LAUNCH = (events.Build, events.Launched, events.SpecTrees, events.Arity, events.Allocation, events.Scoped)


def launches_of(claim: Claim) -> list[Launch]:
    """The launches that a claim is about, innermost first."""
    event = claim.event
    if not isinstance(event, Event):
        return []
    launch: Launch | None = getattr(event, "owner", None) or getattr(event, "built", None) or event.launch
    if launch is None and event.trace.launches:  # It may spoil any launch that the same code builds.
        return [build.built for build in event.trace.of_type(events.Build)]
    found = []
    while launch is not None:
        found.append(launch)
        launch = launch.parent
    return found


def _values(event: object) -> list[Value]:
    """What an operation takes and gives."""
    if isinstance(event, CopyMade | CopyStart):
        return list(event.copy.holds)
    if isinstance(event, SignalWait):
        return [event.signal.value]
    parts = [getattr(event, name, None) for name in ("ref", "array", "target", "value", "result")]
    parts += event.args if isinstance(event, events.Call) else ()
    return [part.value if type(part) is Arg else part for part in parts]


def _buffers(claim: Claim) -> list[Buffer]:
    event = claim.event
    if claim.about:
        return [claim.about]
    if isinstance(event, events.Allocation):
        return [event.buffer]
    if isinstance(event, events.IndexMap):
        buffers = event.owner.buffers if event.owner else []
        return [buffer for buffer in buffers if buffer.window and buffer.window.spec is event.window.spec]
    return [value.buffer for value in _values(event) if type(value) is Ref]


def _homes(claim: Claim) -> list[Hashable]:
    return [launch.node for launch in launches_of(claim)] or [getattr(claim.event, "trace", None)]


def _spoilt(claim: Claim) -> Iterator[Hashable]:
    stage, event = claim.rule.stage, claim.event
    yield from ((extent, home) for extent in Spoils if extent <= claim.rule.spoils for home in _homes(claim))
    if stage is not Stage.LOWERING:
        yield from ((Stage.RESULT, buffer) for buffer in _buffers(claim))
    if stage is Stage.ACCESSING:
        yield from ((Stage.ACCESSING, buffer) for buffer in _buffers(claim))
    if stage <= Stage.BINDING:
        yield from ((Stage.TYPING, buffer) for buffer in _buffers(claim))
    if stage <= Stage.TYPING:
        yield from _results(event)


def _results(event: object) -> list[Hashable]:
    """The arrays that an operation gives or binds, or the node that they are made at."""
    if isinstance(event, events.ProgramId):
        return [event.node]
    if isinstance(event, events.Branch | events.Coercion) and type(event.value) is Array:
        return [array for array in event.value.ancestors() if array.trace is not event.trace]  # Meant to be static.
    made = getattr(event, "result", None)
    if isinstance(event, events.Discard | events.Rebind | events.Carry):
        made = event.before if isinstance(event, events.Carry) else _values(event)
    return [part for part in (made if isinstance(made, tuple | list) else [made]) if type(part) is Array]


def _premises(claim: Claim) -> Iterator[Hashable]:
    stage, buffers = claim.rule.stage, _buffers(claim)
    if stage is Stage.TRACING:
        return
    yield from ((Stage.TYPING, buffer) for buffer in buffers)
    extent = {Stage.ACCESSING: Spoils.EFFECTS, Stage.RESULT: Spoils.WRITES}.get(stage, Spoils.WIRING)
    if stage not in (Stage.DECLARING, Stage.LOWERING):
        yield from ((extent, home) for home in _homes(claim))
    if stage >= Stage.ACCESSING:
        yield from ((stage, buffer) for buffer in buffers)
    arrays = [value for value in _values(claim.event) if type(value) is Array]
    if stage is Stage.TYPING:
        for array in (ancestor for each in arrays for ancestor in each.ancestors()):
            yield from (array, array.node)
            yield from [(Stage.TYPING, array.event.ref.buffer)] if isinstance(array.event, events.Load) else ()
    elif stage is Stage.LOWERING:
        yield from arrays


def _is_one_operation(cause: Claim, other: Claim) -> bool:
    """Whether the two are about the same expression, of which JAX would refuse only the first thing."""
    if other.rule.stage not in (Stage.TYPING, Stage.LOWERING) or cause.rule is other.rule:
        return False
    if isinstance(cause.event, _OF_A_LAUNCH) or isinstance(other.event, _OF_A_LAUNCH):
        return cause.node is other.node
    first: cst.CSTNode = cause.event.node
    second: cst.CSTNode = other.event.node
    return first is second or (cause.rule.stage < other.rule.stage and (first in walk(second) or second in walk(first)))


def unpoisoned(claims: list[Claim]) -> list[Claim]:
    """Those of a path's claims that do not follow from another."""
    poisoners: dict[Hashable, set[str]] = {}
    kept: list[Claim] = []
    for claim in sorted(claims, key=lambda claim: (claim.rule.stage, claim.rule.code)):
        own = {claim.rule.code}
        if kept and any(poisoners.get(key, own) != own for key in _premises(claim)):
            continue
        if not any(_is_one_operation(cause, claim) for cause in kept):
            kept.append(claim)
            for key in _spoilt(claim):
                poisoners.setdefault(key, set()).add(claim.rule.code)
    return [claim for claim in claims if claim in kept]
