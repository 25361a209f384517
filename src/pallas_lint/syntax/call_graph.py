"""Which of a module's functions, methods and statements use which others, by the names that they mention."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from pallas_lint.syntax.source import Chunk, Source


def names_of(chunk: Chunk) -> list[str]:
    """The names by which other code reaches the chunk."""
    names = chunk.names
    if chunk.owner and names in (["__call__"], ["__init__"], ["__post_init__"]):
        return names_of(chunk.owner)
    if "defvjp" in chunk.words and chunk.kind is ast.Expr:  # Differentiating `f` runs its passes.
        return [chunk.code.partition(".")[0].strip()]
    return names


class CallGraph:
    def __init__(self, source: Source) -> None:
        imports = (ast.Import, ast.ImportFrom)
        self.chunks = [chunk for chunk in source.all_chunks() if chunk.kind not in imports]
        self.top_level_names = {name for chunk in self.chunks if not chunk.owner for name in chunk.names}
        self._definitions: dict[str, list[Chunk]] = {}
        self._users: dict[Chunk, list[Chunk]] = {}
        for chunk in self.chunks:
            for name in names_of(chunk):
                self._definitions.setdefault(name, []).append(chunk)
        for chunk in self.chunks:
            for used in self.callees(chunk):
                self._users.setdefault(used, []).append(chunk)

    def callees(self, chunk: Chunk) -> list[Chunk]:
        names = sorted(chunk.words & self._definitions.keys())
        return [used for name in names for used in self._definitions[name] if used is not chunk]

    def callers(self, chunk: Chunk) -> list[Chunk]:
        return self._users.get(chunk, [])

    def with_callers(self, chunks: Iterable[Chunk]) -> set[Chunk]:
        """The chunks, and all that lead to them."""
        return _closure(chunks, self.callers)

    def with_callees(self, chunks: Iterable[Chunk], only: Callable[[Chunk], bool] | None = None) -> set[Chunk]:
        """The chunks, and all that they lead to through those that pass the test."""
        return _closure(chunks, lambda chunk: list(filter(only, self.callees(chunk))))

    def callers_first(self, chunks: list[Chunk]) -> list[Chunk]:
        """An order in which a function comes after those that mention it, as far as cycles allow."""
        wanted, finished, seen = set(chunks), [], set()
        stack = [(chunk, False) for chunk in chunks]
        while stack:
            chunk, is_done = stack.pop()
            if is_done:
                finished.append(chunk)
            elif chunk not in seen:
                seen.add(chunk)
                stack.append((chunk, True))
                stack += [(used, False) for used in self.callees(chunk) if used in wanted]
        return finished[::-1]


def call_graph_of(source: Source) -> CallGraph:
    return source.derived(CallGraph)


def _closure(chunks: Iterable[Chunk], neighbours: Callable[[Chunk], list[Chunk]]) -> set[Chunk]:
    found = set(chunks)
    stack = list(found)
    while stack:
        fresh = set(neighbours(stack.pop())) - found
        found |= fresh
        stack += fresh
    return found
