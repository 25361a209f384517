"""From a node of the standard library's tree to the libcst node for the same text."""

from __future__ import annotations

import ast
import bisect
from typing import TypeVar

import libcst as cst

from pallas_lint.findings import Span
from pallas_lint.syntax.source import Chunk, Source

Node = TypeVar("Node", bound=cst.CSTNode)


class Locator:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._chunks = list(source.all_chunks())
        self._starts = [chunk.first_line for chunk in self._chunks]
        self._nodes: dict[Chunk, dict[tuple[int, int], list[tuple[cst.CSTNode, Span]]]] = {}

    def find(self, node: ast.expr | ast.stmt | ast.keyword | ast.alias, kind: type[Node]) -> Node | None:
        """None if libcst cannot parse the statement, which is reported by itself."""
        chunk = self._chunks[bisect.bisect_right(self._starts, node.lineno) - 1]
        if chunk not in self._nodes:
            self._nodes[chunk] = {}
            for each, span in chunk.spans.items() if chunk.nodes else ():
                if each in chunk.parents:
                    self._nodes[chunk].setdefault(span[:2], []).append((each, span))
        start = self._position(node.lineno, node.col_offset)
        end = self._position(node.end_lineno or node.lineno, node.end_col_offset or 0)
        found = [(each, span) for each, span in self._nodes[chunk].get(start, ()) if isinstance(each, kind)]
        return next((each for each, span in found if span[2:] == end or not isinstance(node, ast.expr)), None)

    def expression(self, node: ast.expr) -> cst.BaseExpression | None:
        return self.find(node, cst.BaseExpression)  # type: ignore[type-abstract]

    def argument(self, call: ast.Call, position: int) -> cst.Arg | None:
        """A positional argument."""
        found = self.find(call, cst.Call)
        return [each for each in found.args if each.keyword is None and each.star != "**"][position] if found else None

    def _position(self, line: int, offset: int) -> tuple[int, int]:
        text = self.source.lines[line - 1]
        return line, offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore"))
