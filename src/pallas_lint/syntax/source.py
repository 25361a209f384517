"""A module's text, cut into statements that libcst parses only when they are needed."""

from __future__ import annotations

import array
import ast
import bisect
import itertools
import operator
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import libcst as cst

from pallas_lint.findings import Span
from pallas_lint.syntax.limits import (
    MAX_FILE_CHARACTERS,
    MAX_NESTING,
    MAX_STATEMENT_CHARACTERS,
    LimitExceeded,
    NotAnalysed,
    too_deep_at,
)
from pallas_lint.syntax.prose import PROSE, WORD
from pallas_lint.syntax.scopes import Scopes
from pallas_lint.syntax.trees import MEMBER_PREFIX, Tree

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_LINE = operator.attrgetter("lineno")


def parse_ast(text: str) -> ast.Module:
    """Parse with the standard library, allowing top-level `await`. Raises SyntaxError."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except (RecursionError, MemoryError) as error:
            raise LimitExceeded("the file nests or chains too deeply for Python's own parser") from error
        except ValueError as error:
            raise SyntaxError(str(error)) from error


def _is_main_guard(statement: ast.stmt) -> bool:
    test = statement.test if isinstance(statement, ast.If) else None
    return isinstance(test, ast.Compare) and isinstance(test.left, ast.Name) and test.left.id == "__name__"


class Chunk:
    """Whole lines that hold one statement of the module or of a top-level class (several, if `;` joins them).

    The chunk of a class holds only its header, with `pass` for a body; `members` holds the rest.
    """

    def __init__(self, source: Source, statements: list[ast.stmt], first: int, owner: Chunk | None) -> None:
        self.source = source
        self.owner = owner
        self.first_line = first
        self.last_line = statements[-1].end_lineno or first
        self.members: list[Chunk] = []
        self.failure: NotAnalysed | None = None
        self.tree: Tree | None = None
        head = statements[0]
        self.kind = type(head)
        self.name = head.name if isinstance(head, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) else ""
        self.is_main_guard = _is_main_guard(head)
        self._line, self._count = head.lineno, len(statements)
        if owner is None and isinstance(head, ast.ClassDef):
            start = source.first_line_of(head.body[0])
            if source.starts_its_line(head.body[0]):
                self.members = source.cut(head.body, start, self)
                self.last_line = start - 1

    @property
    def statements(self) -> list[ast.stmt]:
        """Nodes of the source's `tree`, so in an imported file they may cost parsing that again."""
        around = self.owner.statements[0] if self.owner else self.source.tree
        assert isinstance(around, ast.Module | ast.ClassDef)
        start = bisect.bisect_left(around.body, self._line, key=_LINE)
        return around.body[start : start + self._count]

    @property
    def text(self) -> str:
        offsets = self.source.offsets
        return self.source.text[offsets[self.first_line - 1] : offsets[self.last_line]]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every identifier and keyword."""
        return frozenset(map(sys.intern, WORD.findall(self.code)))

    @cached_property
    def names(self) -> list[str]:
        """Those that it binds or declares, and those whose object it may change, as by `specs.append(spec)`."""
        changes = self.source.scopes.changes(self.owner.statements[0] if self.owner else None)
        start, end = (bisect.bisect_left(changes, (line, "")) for line in (self.first_line, self.last_line + 1))
        return list(dict.fromkeys(name for _, name in changes[start:end]))

    @cached_property
    def code(self) -> str:
        """The text without its comments and strings."""
        return PROSE.sub("", self.text)

    @cached_property
    def size(self) -> int:
        """In words and commas, so that neither comments nor layout count."""
        return len(WORD.findall(self.code)) + self.code.count(",")

    @cached_property
    def nodes(self) -> Sequence[cst.BaseStatement]:
        """The statements as libcst nodes. Empty, with `failure` set, if they cannot be parsed."""
        try:
            self.tree = self.tree or Tree(self._parse(), is_member=self.owner is not None)
        except NotAnalysed as failure:
            self.failure = failure
            return ()
        self.source.parsed.append(self)
        return self.tree.nodes

    @cached_property
    def too_deep_at(self) -> int | None:
        parts: Sequence[ast.AST] = self.statements
        if self.members and isinstance(cls := parts[0], ast.ClassDef):
            parts = [*cls.decorator_list, *cls.bases, *cls.keywords]
        return too_deep_at(parts, self.source.offsets)

    def _parse(self) -> cst.Module:
        text = self.text
        if len(text) > MAX_STATEMENT_CHARACTERS:
            message = f"this statement is longer than {MAX_STATEMENT_CHARACTERS:,} characters"
            raise LimitExceeded(message, self.first_line)
        if self.too_deep_at:
            raise LimitExceeded(f"this code nests or chains more than {MAX_NESTING} levels deep", self.too_deep_at)
        if self.members:
            text += " pass\n"
        try:
            return cst.parse_module(MEMBER_PREFIX + text if self.owner else text)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in the native parser is no Exception.
            cause = " ".join(str(getattr(error, "message", error)).split())[:160]
            raise NotAnalysed(f"libcst cannot parse this statement ({cause})", self.first_line) from error

    @cached_property
    def parents(self) -> dict[cst.CSTNode, cst.CSTNode | None]:
        return self.tree.parents if self.nodes and self.tree else {}

    @cached_property
    def spans(self) -> dict[cst.CSTNode, Span]:
        """Costs a code generation, so it is built only for a chunk with a finding."""
        return self.tree.spans(self.first_line) if self.nodes and self.tree else {}


class Source:
    """A module's text with `\\n` line ends and no byte order mark. Raises SyntaxError or LimitExceeded."""

    def __init__(self, text: str, path: Path | None = None, tree: ast.Module | None = None) -> None:
        if len(text) > MAX_FILE_CHARACTERS:
            raise LimitExceeded(f"the file is longer than {MAX_FILE_CHARACTERS:,} characters")
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.text = text if text.endswith("\n") else text + "\n"
        self.path = path
        self.offsets = array.array("L", itertools.accumulate((len(line) + 1 for line in self.lines), initial=0))
        if tree:
            self.tree = tree
        self.parsed: list[Chunk] = []
        self._derived: dict[object, Any] = {}
        self.chunks = self.cut(self.tree.body, 1, None)

    def take_trees(self, earlier: Source) -> None:
        """From an earlier version of the file, which is of no use afterwards, for the statements that are unchanged."""
        trees = {(chunk.text, chunk.owner is None): chunk.tree for chunk in earlier.all_chunks() if chunk.tree}
        for chunk in self.all_chunks():
            chunk.tree = trees.pop((chunk.text, chunk.owner is None), None)

    def first_line_of(self, statement: ast.stmt) -> int:
        decorators = getattr(statement, "decorator_list", None)
        line: int = decorators[0].lineno if decorators else statement.lineno
        while decorators and line > 1 and not self.lines[line - 1].lstrip().startswith("@"):
            line -= 1
        return line

    def starts_its_line(self, statement: ast.stmt) -> bool:
        return not self.lines[statement.lineno - 1].encode()[: statement.col_offset].strip()

    def cut(self, statements: list[ast.stmt], first: int, owner: Chunk | None) -> list[Chunk]:
        groups: list[list[ast.stmt]] = []
        for statement in statements:
            if groups and statement.lineno == groups[-1][-1].end_lineno:
                groups[-1].append(statement)
            else:
                groups.append([statement])
        chunks = []
        for group in groups:
            while self.lines[first - 1].lstrip()[:1] in ("", "#"):
                first += 1
            chunks.append(Chunk(self, group, first, owner))
            first = (group[-1].end_lineno or first) + 1
        return chunks

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        return parse_ast(self.text)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.tree)

    def drop_tree(self) -> None:
        """It is most of the file's memory, and tracing needs none of it once the chunks know these two things."""
        for chunk in self.all_chunks() if "tree" in vars(self) else ():
            _ = chunk.names, chunk.too_deep_at
        for name in ("tree", "scopes", "lines"):
            vars(self).pop(name, None)

    def derived(self, derive: Callable[[Source, *Arguments], T], *arguments: *Arguments) -> T:
        """What a pure function makes of it, worked out once."""
        if (derive, arguments) not in self._derived:
            self._derived[derive, arguments] = derive(self, *arguments)
        result: T = self._derived[derive, arguments]
        return result

    def all_chunks(self) -> Iterator[Chunk]:
        for chunk in self.chunks:
            yield chunk
            yield from chunk.members

    @cached_property
    def code(self) -> str:
        """The text without its comments and strings."""
        return "".join(chunk.code for chunk in self.all_chunks())

    def chunk_of(self, node: cst.CSTNode) -> Chunk | None:
        """The chunk that holds the node, or None if the node is from another file."""
        return next((chunk for chunk in self.parsed if node in chunk.parents), None)

    def span(self, node: cst.CSTNode) -> Span | None:
        """Where the node is, without its own parentheses; None if it is from another file."""
        chunk = self.chunk_of(node)
        return chunk.spans.get(node) if chunk else None

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        chunk = self.chunk_of(node)
        return chunk.parents[node] if chunk else None

    def function_around(self, node: cst.CSTNode) -> cst.CSTNode | None:
        around = self.parent(node)
        while around is not None and not isinstance(around, cst.FunctionDef | cst.Lambda):
            around = self.parent(around)
        return around
