"""Every time that tracing met the code of a candidate, with or without the mistake, and the fix that follows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pallas_lint.checks.base import Candidate, Context
from pallas_lint.engine.safety import Use, is_safe
from pallas_lint.findings import Fix
from pallas_lint.ir.ops import Op
from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.proposal import Proposal


class Claim(NamedTuple):
    candidate: Candidate  # Without what it holds of its path.
    proposal: Proposal | None
    position: int | None  # Of its operation.
    trace: int


class TracedPath(NamedTuple):
    """What one path showed, and all that the rules claimed of it. It outlives the path's values, which are large."""

    nodes: Sequence[object]  # Of each operation, as are the next two.
    kinds: Sequence[type[Op]]
    traces: Sequence[int]  # They are told apart only if there are claims.
    claims: Sequence[Claim]
    covers: int | None  # The first line of its entry point, if the paths from there took each branch.
    raised: bool

    def uses(self, candidate: Candidate, home: int) -> Iterator[Use]:
        """`home` is the first line of the statement that the fix edits."""
        op, is_general = candidate.op, self.covers == home
        alike = [c for c in self.claims if c.candidate.rule is candidate.rule and c.candidate.node is candidate.node]
        yield from (Use(claim.proposal, is_mistake=True, is_general=is_general) for claim in alike)
        wrong, traces = {claim.position for claim in alike}, {claim.trace for claim in alike}
        for at, (node, kind, trace) in enumerate(zip(self.nodes, self.kinds, self.traces, strict=True)):
            # A correct use may be an operation of another kind: a store, where the mistake was an item assignment.
            if node is op.node and at not in wrong and (kind is type(op) or not (trace in traces or self.raised)):
                yield Use(None, is_mistake=False, is_general=is_general)


class Uses:
    def __init__(self, context: Context) -> None:
        self.paths: list[TracedPath] = []
        self._context, self._code = context, CodeIndex(context.source)
        self._proposals: WeakKeyDictionary[Candidate, Proposal | None] = WeakKeyDictionary()

    def note(self, ops: Sequence[Op], candidates: Sequence[Candidate], covers: int | None, raised: bool) -> None:
        positions = {op: position for position, op in enumerate(ops)} if candidates else {}
        traces = [id(op.trace) for op in ops] if candidates else [0] * len(ops)
        claims = [self._claim(each, positions.get(each.op)) for each in candidates]
        self.paths.append(TracedPath([op.node for op in ops], list(map(type, ops)), traces, claims, covers, raised))

    def _claim(self, candidate: Candidate, position: int | None) -> Claim:
        proposal = None
        with contextlib.suppress(Exception):  # No fix here is safe then. `fix_for` raises if the candidate stands.
            proposal = self._proposal(candidate)
        bare = replace(candidate, op=None, about=None, dedupe_key=None, fix=None)
        return Claim(bare, proposal, position, id(candidate.op.trace))

    def _proposal(self, candidate: Candidate) -> Proposal | None:
        if candidate.fix is None or self._context.source.span(candidate.node) is None:
            return None
        if candidate not in self._proposals:
            editor = Editor(self._code, self._context.jax, near=candidate.node)
            candidate.fix(editor)
            self._proposals[candidate] = editor.result()
        return self._proposals[candidate]

    def fix_for(self, candidate: Candidate) -> Fix | None:
        """Once all paths have been noted."""
        if (proposal := self._proposal(candidate)) is None:
            return None
        uses = None
        if isinstance(candidate.op, Op):
            home = self._code.top_level_line(proposal.changes[0].span)
            uses = [use for path in self.paths for use in path.uses(candidate, home)]
        rests_on_a_guess = self._context.jax.assumed and candidate.rule.depends_on_version
        return Fix(proposal.edits, is_safe(proposal, uses, self._code, rests_on_a_guess))
