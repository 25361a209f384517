"""The libcst tree of one statement. It follows from that statement's text alone, so it outlasts edits elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import libcst as cst

from pallas_lint.findings import Span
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
            from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

            shift = first_line - (2 if self._is_member else 1)
            # The wrapper's own `resolve` would rebuild the whole tree afterwards, which doubles the cost.
            ranges = PositionProvider()._gen(MetadataWrapper(self._module, unsafe_skip_copy=True))
            self._spans = {
                node: Span(at.start.line + shift, at.start.column, at.end.line + shift, at.end.column)
                for node, at in ranges.items()
                if type(at) is CodeRange
            }
        elif shift := first_line - self._first_line:
            self._spans = {
                node: Span(line + shift, column, end_line + shift, end_column)
                for node, (line, column, end_line, end_column) in self._spans.items()
            }
        self._first_line = first_line
        return self._spans
