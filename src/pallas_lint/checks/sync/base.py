"""What the rules on hazards share: which operation a hazard belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import ClassVar

import libcst as cst

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard, findings_of
from pallas_lint.analyses.sync.witnesses import CandidateHazard, name_of
from pallas_lint.checks.base import Context, Fixer, Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir import ops
from pallas_lint.ir.copies import Synchronisation
from pallas_lint.ir.launches import Region, Trace
from pallas_lint.ir.ops import Op, remembered

RACES = (HazardKind.READ_EARLY, HazardKind.OVERWRITTEN, HazardKind.CLOBBERED)


def _anchor(hazard: Hazard, trace: Trace) -> Op | None:
    """The asynchronous operation behind a hazard; else its store, or its pipeline."""
    items = [hazard.at.item, *([hazard.other.item] if hazard.other else [])]
    for kind in (Synchronisation, ops.Store):
        for item in reversed(items) if hazard.kind in RACES else items:
            if isinstance(item, kind):
                return item
    launches = [item.launch for item in items if isinstance(item, Region)]
    return next((op for op in trace.of_type(ops.Launched) if op.owner in launches), None)


@remembered
def _hazards(trace: Trace) -> dict[Op, list[Hazard]]:
    found: dict[Op, list[Hazard]] = {}
    for hazard in findings_of(trace).hazards:
        if anchor := _anchor(hazard, trace):
            found.setdefault(anchor, []).append(hazard)
    return found


class HazardRule(Rule):
    """Tells the hazards of some kinds."""

    stage = Stage.ACCESSING
    backends: ClassVar[tuple[str, ...]]
    kinds: ClassVar[tuple[HazardKind, ...]]

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._trace: Trace | None = None
        self._hazards: dict[Op, list[Hazard]] = {}

    def _visit(self, op: Op) -> None:
        if op.trace is not self._trace:
            self._trace, self._hazards = op.trace, _hazards(op.trace) if op.trace.backend in self.backends else {}
        for hazard in self._hazards.get(op, ()):
            if hazard.kind in self.kinds:
                self.tell(hazard)

    visit_CopyStart = visit_AsyncStart = visit_Signal = visit_SignalWait = _visit

    def tell(self, hazard: Hazard) -> None:
        raise NotImplementedError

    def say(
        self,
        hazard: Hazard,
        message: str,
        related: Sequence[tuple[cst.CSTNode, str]] = (),
        fix: Fixer | None = None,
        dedupe_key: Hashable = None,
    ) -> None:
        """Report at the hazard's own operation, once for its buffer unless there is another `dedupe_key`."""
        key = dedupe_key or (hazard.buffer.key if hazard.buffer else None)
        self.report(
            hazard.at.item.node, message, related=related, fix=fix, dedupe_key=key, on_all_paths=hazard.candidate
        )

    def has_judged(self, op: Op) -> bool:
        return not isinstance(op, Synchronisation) or name_of(op) in findings_of(op.trace).cleared

    def is_refuted(self, key: Hashable) -> bool:
        return key.is_refuted if type(key) is CandidateHazard else super().is_refuted(key)
