"""Every time that tracing met the code of a candidate, with or without the mistake."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pallas_lint.checks.base import Candidate
from pallas_lint.ir.ops import Op


class TracedPath:
    """What one path showed, and all that the rules claimed of it. It outlives the path's values, which are large."""

    def __init__(self, ops: Sequence[Op], candidates: Sequence[Candidate], covers: int | None, raised: bool) -> None:
        self.covers = covers  # The first line of its entry point, if the paths from there took each branch.
        self.raised = raised
        self.candidates = [replace(each, op=None, about=None, dedupe_key=None) for each in candidates]
        self._nodes, self._kinds = [op.node for op in ops], list(map(type, ops))
        self._traces = [id(op.trace) for op in ops] if candidates else [0] * len(ops)
        positions = {op: position for position, op in enumerate(ops)} if candidates else {}
        self._places = [(positions.get(each.op), id(each.op.trace)) for each in candidates]

    def meetings(self, candidate: Candidate) -> Iterator[Candidate | None]:
        """Each candidate of the same mistake, and None for each time that the same code ran without one."""
        op, wrong, traces = candidate.op, set(), set()
        for other, (position, trace) in zip(self.candidates, self._places, strict=True):
            if other.rule is candidate.rule and other.node is candidate.node:
                wrong.add(position)
                traces.add(trace)
                yield other
        for at, (node, kind, trace) in enumerate(zip(self._nodes, self._kinds, self._traces, strict=True)):
            # A correct use may be an operation of another kind: a store, where the mistake was an item assignment.
            if node is op.node and at not in wrong and (kind is type(op) or not (trace in traces or self.raised)):
                yield None
