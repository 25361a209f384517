"""Limits on the input, checked before libcst sees it: its parser can crash the process on deep nesting."""

from __future__ import annotations

import ast
from collections.abc import Sequence

MAX_FILE_CHARACTERS = 5_000_000
MAX_STATEMENT_CHARACTERS = 400_000
MAX_NESTING = 250


class NotAnalysed(Exception):
    """A part of the file cannot be analysed. The message names the cause."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


class LimitExceeded(NotAnalysed):
    """The input is past a stated limit."""


def too_deep_at(statements: Sequence[ast.AST], offsets: Sequence[int]) -> int | None:
    """The line in which the libcst tree would nest too deeply. `offsets` holds the position where each line starts."""
    stack = [(statement, 1) for statement in statements]
    while stack:
        node, depth = stack.pop()
        line = getattr(node, "lineno", None)
        if depth > MAX_NESTING:
            return line or 1
        end = getattr(node, "end_lineno", None)
        if line and end and offsets[end] - offsets[line - 1] + depth < MAX_NESTING:
            continue  # Each level takes at least one character.
        # `a or b or c` and `a < b < c` are flat here, but not for libcst's parser.
        chain = len(node.values if isinstance(node, ast.BoolOp) else getattr(node, "ops", ())) or 1
        stack += [(child, depth + chain) for child in ast.iter_child_nodes(node)]
    return None
