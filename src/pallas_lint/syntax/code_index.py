"""What fixes need to know of a whole file. Each part is worked out when a fix first asks for it."""

from __future__ import annotations

import ast
import bisect
from functools import cached_property

from pallas_lint.findings import Span
from pallas_lint.syntax.ancestry import Ancestry
from pallas_lint.syntax.dataflow import Dataflow
from pallas_lint.syntax.evaluation import Evaluation
from pallas_lint.syntax.kinds import Kinds
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.spelling import Spellings


class CodeIndex:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.source)

    @cached_property
    def tree(self) -> Ancestry:
        return Ancestry(self.source)

    @cached_property
    def flow(self) -> Dataflow:
        return Dataflow(self.source.scopes, self.tree)

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(self.flow)

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.spellings.libraries, self.source.scopes.declared(ast.Global, ast.Nonlocal))

    def top_level_line(self, span: Span) -> int:
        """The first line of the top-level statement, or of the member of a class, in which the span starts."""
        return self._first_lines[max(bisect.bisect_right(self._first_lines, span.line) - 1, 0)]

    @cached_property
    def _first_lines(self) -> list[int]:
        return [chunk.first_line for chunk in self.source.all_chunks()]
