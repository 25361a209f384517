"""Every time that tracing met the code of a candidate, with or without the mistake."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.checks.base import Candidate
from pallas_lint.ir.ops import Op


class TracedPath(NamedTuple):
    """What one path showed, and all that the rules claimed of it."""

    ops: Sequence[Op]  # Unless `nodes` and `kinds` stand in for them, which keep nothing else of the path alive.
    candidates: Sequence[Candidate]
    covers: int | None  # The first line of its entry point, if the paths from there took each branch.
    raised: bool
    nodes: Sequence[cst.CSTNode] = ()
    kinds: Sequence[type[Op]] = ()

    def outlined(self) -> TracedPath:
        """All that `meetings` needs of a path without candidates."""
        return self._replace(ops=(), nodes=[op.node for op in self.ops], kinds=list(map(type, self.ops)))


def meetings(candidate: Candidate, paths: Sequence[TracedPath]) -> Iterator[tuple[TracedPath, Candidate | None]]:
    """Each candidate of the same mistake, and None for each time that the same code ran without one."""
    op = candidate.op
    for path in paths:
        alike = [other for other in path.candidates if other.rule is candidate.rule and other.node is candidate.node]
        yield from ((path, other) for other in alike)
        wrong = {other.op for other in alike}
        traces = {each.trace for each in wrong}
        for node, kind in zip(path.nodes, path.kinds, strict=True):
            if node is op.node and (kind is type(op) or not path.raised):
                yield path, None
        for other in path.ops:
            # A correct use may be an operation of another kind: a store, where the mistake was an item assignment.
            is_alike = type(other) is type(op) or not (other.trace in traces or path.raised)
            if other.node is op.node and other not in wrong and is_alike:
                yield path, None
