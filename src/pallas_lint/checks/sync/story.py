"""Words for when and where the two ends of a hazard happen."""

from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.sync.hazards import Hazard, Occurrence
from pallas_lint.analyses.sync.signals import CounterUse, counter_uses, uses_by
from pallas_lint.checks.copy_wording import written
from pallas_lint.ir.copies import CopyStart, SignalWait
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer

Place = tuple[cst.CSTNode, str]


def _numbers(numbers: list[int]) -> str:
    return str(numbers[0] if len(numbers) == 1 else tuple(numbers))


def step_of(moment: Occurrence) -> str:
    """Such as "grid step (0, 1), turn 2". Steps and turns count from 0. Empty outside any loop."""
    groups: dict[str, list[int]] = {}
    for level, turn in moment.turns:
        name = (
            "grid step"
            if level.region is None
            else "pipeline step"
            if level.region.kind is RegionKind.PIPELINE
            else "turn"
        )
        groups.setdefault(name, []).append(turn)
    return ", ".join(f"{name} {_numbers(numbers)}" for name, numbers in groups.items())


def at(moment: Occurrence) -> str:
    return f" at {step}" if (step := step_of(moment)) else ""


def since(first: Occurrence, then: Occurrence) -> str:
    """When the earlier of two things began, unless that is the same step. Only the loops around both count."""
    shared = {level for level, _ in then.turns}
    if shared and thread_of(first) == thread_of(then):
        first = first._replace(turns=tuple([each for each in first.turns if each[0] in shared]))
    return f" from {step}" if (step := step_of(first)) and first.turns != then.turns[: len(first.turns)] else ""


def thread_of(moment: Occurrence) -> str:
    names = [
        f"{name} {number}" for name, number in (("warp", moment.warp), ("thread", moment.thread)) if number is not None
    ]
    return " of ".join(names)


def by(moment: Occurrence, other: Occurrence | None = None) -> str:
    """Who does it, if another does the other thing."""
    thread = thread_of(moment)
    return f" by {thread}" if thread and (other is None or thread_of(other) != thread) else ""


def name_of(buffer: Buffer | None) -> str:
    if buffer is None or buffer.parameter is None:
        return buffer.name if buffer else "a Ref"
    return f"`{buffer.name}`"


def use_at(moment: Occurrence) -> CounterUse | None:
    uses = uses_by(moment.item) if isinstance(moment.item, Op) else ()
    return next((use for use in uses if moment.counter in (None, use.ref.buffer)), None)


def counter_of(moment: Occurrence) -> str:
    """The semaphore or barrier, by the kernel's name and its index if those are known, else as it is written."""
    use, buffer = use_at(moment), moment.counter
    is_single = use is None or not use.ref.steps
    if buffer is not None and buffer.parameter is not None and (is_single or moment.slot):
        return f"`{buffer.name}`" if is_single else f"`{buffer.name}.at[{', '.join(map(str, moment.slot))}]`"
    return written(use.signal) if use else "its barrier"


def copy_of(moment: Occurrence | None) -> CopyStart | None:
    return moment.item if moment and type(moment.item) is CopyStart else None


def waits_for(start: Occurrence) -> list[Place]:
    """Where the kernel does wait on the semaphore or barrier of something that it has started."""
    if not isinstance(start.item, Op) or start.counter is None:
        return []
    uses = counter_uses(start.item.trace).get(start.counter, ())
    nodes = dict.fromkeys(use.op.node for use in uses if type(use.op) is SignalWait)
    return [(node, "it is awaited here") for node in list(nodes)[:2]]


def declaration(hazard: Hazard) -> list[Place]:
    return [(hazard.buffer.origin.node, "declared here")] if hazard.buffer else []
