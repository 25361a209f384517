"""The libcst tree of one statement. It follows from that statement's text alone, so it outlasts edits elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import libcst as cst

from pallas_lint.findings import Span
from pallas_lint.syntax.positions import spans_of
from pallas_lint.syntax.walk import children

MEMBER_PREFIX = "if 1:\n"  # Makes the indented text of a class's member a module.


class Tree:
    def __init__(self, module: cst.Module, is_member: bool) -> None:
        self._module = module
        self._is_member = is_member
        self._spans: dict[cst.CSTNode, Span] | None = None
        self._first_line = 0
        self.nodes: Sequence[cst.BaseStatement] = module.body
        if is_member:
            self.nodes = cst.ensure_type(cst.ensure_type(module.body[0], cst.If).body, cst.IndentedBlock).body

    @cached_property
    def parents(self) -> dict[cst.CSTNode, cst.CSTNode | None]:
        parents: dict[cst.CSTNode, cst.CSTNode | None] = dict.fromkeys(self.nodes)
        stack: list[cst.CSTNode] = list(self.nodes)
        while stack:
            node = stack.pop()
            below = children(node)
            parents.update(dict.fromkeys(below, node))
            stack += below
        return parents

    def spans(self, first_line: int) -> dict[cst.CSTNode, Span]:
        """Where each node is if the statement starts on this line. The first call costs a code generation."""
        if self._spans is None:
            self._spans = spans_of(self._module, first_line - self._is_member)
        elif shift := first_line - self._first_line:
            self._spans = {
                node: Span(line + shift, column, end_line + shift, end_column)
                for node, (line, column, end_line, end_column) in self._spans.items()
            }
        self._first_line = first_line
        return self._spans
