"""Where each node of a libcst module lies: what its PositionProvider says, in about half the time.

libcst keeps no positions, so the code is generated again. Meanwhile only the count of tokens is noted.
"""

from __future__ import annotations

import itertools

import libcst as cst
from libcst._nodes.internal import CodegenState

from pallas_lint.findings import Span

Position = tuple[int, int]


class _Counting(CodegenState):
    def __init__(self, module: cst.Module) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.ranges: dict[int, tuple[cst.CSTNode, int, int]] = {}  # In tokens, by `id`, since nodes hash slowly.
        self._starts: list[int] = []
        self._open: list[tuple[cst.CSTNode, int, cst.CSTNode | None, cst.CSTNode | None]] = []

    def before_codegen(self, node: cst.CSTNode) -> None:
        self._starts.append(len(self.tokens))

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.ranges.setdefault(id(node), (node, self._starts.pop(), len(self.tokens)))

    def record_syntactic_position(  # type: ignore[override]
        self, node: cst.CSTNode, *, start_node: cst.CSTNode | None = None, end_node: cst.CSTNode | None = None
    ) -> _Counting:
        """libcst enters this around a node's own text, without the blanks and parentheses that belong to it."""
        self._open.append((node, len(self.tokens), start_node, end_node))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        node, start, first, last = self._open.pop()
        start = start if first is None else self.ranges[id(first)][1]
        self.ranges[id(node)] = node, start, len(self.tokens) if last is None else self.ranges[id(last)][2]


def _after(position: Position, token: str) -> Position:
    line, column = position
    if "\n" in token:
        return line + token.count("\n"), len(token) - token.rindex("\n") - 1
    return line, column + len(token)


def spans_of(module: cst.Module, first_line: int) -> dict[cst.CSTNode, Span]:
    """Its lines end in `\\n`, the last one too."""
    state = _Counting(module)
    module._codegen(state)
    positions = list(itertools.accumulate(state.tokens, _after, initial=(first_line, 0)))
    return {node: Span(*positions[start], *positions[end]) for node, start, end in state.ranges.values()}
