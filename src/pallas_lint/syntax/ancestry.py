"""What lies around a node of the standard library's tree, and which node lies at a place."""

from __future__ import annotations

import ast
import itertools
from collections import defaultdict
from collections.abc import Iterator

from pallas_lint.findings import Span
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.variables import Function


def _start(node: ast.AST) -> tuple[int, int]:
    first = (getattr(node, "decorator_list", None) or [node])[0]
    return getattr(first, "lineno", 0), getattr(first, "col_offset", 0)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


class Ancestry:
    def __init__(self, source: Source) -> None:
        self._tree, self._lines = source.tree, source.lines
        self.parents: dict[ast.AST, ast.AST] = {}
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)  # Every `something.name`, by that name.
        for node in ast.walk(self._tree):
            self.parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
            if isinstance(node, ast.Attribute):
                self.attributes[node.attr].append(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node and those around it, innermost first."""
        yield node
        while node in self.parents:
            node = self.parents[node]
            yield node

    def functions_around(self, node: ast.AST) -> list[Function]:
        """Innermost first. A parameter lies in its function, but a default or a decorator does not."""
        return [
            outer
            for inner, outer in itertools.pairwise(self.ancestors(node))
            if isinstance(outer, Function)
            and (isinstance(inner, ast.stmt) or inner is outer.body or self._is_parameter(node, outer))
        ]

    def _is_parameter(self, node: ast.AST, function: Function) -> bool:
        return isinstance(node, ast.arg) and self.parents[node] is function.args

    def at(self, span: Span) -> ast.AST:
        """The innermost node that covers the span. For the name of a definition, that is the definition."""
        start, end = ((line, len(self._lines[line - 1][:column].encode())) for line, column in (span[:2], span[2:]))
        found: ast.AST = self._tree
        below = list(ast.iter_child_nodes(found))
        while below:
            node = below.pop()
            if not hasattr(node, "lineno"):
                below += ast.iter_child_nodes(node)
            elif _start(node) <= start and end <= _end(node):
                found, below = node, list(ast.iter_child_nodes(node))
        return found
