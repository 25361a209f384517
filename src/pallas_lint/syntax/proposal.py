"""A fix before its safety is decided: the edits, and what must hold for them to be right."""

from __future__ import annotations

from dataclasses import dataclass, field

from pallas_lint.findings import Edit, Span
from pallas_lint.syntax.kinds import Certainty


@dataclass
class Premises:
    """What a rule states about its fix, through the `Editor` methods that describe each field."""

    kinds: list[tuple[Span, Certainty]] = field(default_factory=list)  # `assume`
    users: list[tuple[Span, frozenset[Span] | None]] = field(default_factory=list)  # `only_for`, `only_for_pallas`
    any_arguments: bool = False  # `for_any_arguments`
    is_harmless: bool = False  # `harmless`
    call_only_raises: bool = False  # `remove_failing_call`
    is_doubtful: bool = False  # `unsafe`


@dataclass(frozen=True)
class Proposal:
    """`imports` are the edits that add imports. `before` and `after` hold the statements that the others change."""

    imports: tuple[Edit, ...]
    changes: tuple[Edit, ...]
    before: str
    after: str
    premises: Premises

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.imports + self.changes
