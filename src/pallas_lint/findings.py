"""What a check returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from pallas_lint.settings import JaxVersion

ALSO_HERE = "also here"  # The label of a related place that has the same mistake, and no finding of its own.


class Span(NamedTuple):
    """A range of text. Lines count from 1, columns are characters from 0, and the end is excluded."""

    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True)
class Edit:
    """Text, with `\\n` line ends, that takes the place of a span."""

    span: Span
    text: str


@dataclass(frozen=True)
class Fix:
    """Edits that are applied together or not at all. An unsafe fix may change what the program means."""

    edits: tuple[Edit, ...]
    safe: bool


@dataclass(frozen=True)
class Related:
    """Another place in the same file that bears on a finding."""

    span: Span
    label: str


class Place(NamedTuple):
    """A range of text in another file."""

    path: Path
    span: Span
    label: str = ""


class Severity(StrEnum):
    """An error fails or corrupts. A warning is deprecated, only likely, or about the check itself."""

    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    code: str
    name: str
    span: Span
    message: str
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    severity: Severity = Severity.ERROR
    elsewhere: tuple[Place, ...] = ()  # Related places in other files.
    origin: Place | None = None  # Where it must be mended, if the finding only stands at a call that leads there.

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def text(self) -> str:
        """The finding as flake8 prints it after the position."""
        return f"{self.code} {self.message} [pallas-lint explain {self.name}]"


class Unchecked(NamedTuple):
    """Code that the check did not get to, though nothing is wrong with it."""

    line: int
    reason: str


@dataclass
class Report:
    """The findings of one file in order of position, and how much was checked."""

    findings: list[Finding] = field(default_factory=list)
    launches: int = 0
    launches_without_backend: int = 0
    unchecked: list[Unchecked] = field(default_factory=list)
    jax: JaxVersion | None = None  # What it was checked against; None if it has no Pallas.
    notes: list[str] = field(default_factory=list)  # Sentences for the summary, which do not fail a run.
