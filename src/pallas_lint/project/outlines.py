"""A file's imports and top-level definitions, read from its text alone. They say what is worth parsing."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from pallas_lint.syntax.names import LAUNCHERS
from pallas_lint.syntax.prose import PROSE, WORD

_IMPORT = re.compile(r"\n[ \t]*((?:from[ \t]+[\w.]+[ \t]*)?import[ \t(](?:[ \t]*\([^)]*|(?:.*\\\r?\n)*.*))")
_PARTS = re.compile(r"(?:from\s+(\.*)([\w.]*)\s*)?import(.*)", re.DOTALL)
_ALIAS = re.compile(r"([\w.]+|\*)(?:\s+as\s+(\w+))?")
_BLOCK = re.compile(r"\n(?=[^\s)\]}])")
_DEFINED = re.compile(r"(?:async\s+)?(?:def|class)\s+(\w+)|(\w+)\s*(?:[:=]|\.defvjp)")
_KERNEL_LAUNCHER = re.compile(r"\bpl\w*\.kernel\b")


class Imported(NamedTuple):
    """`from module import member as name`, or without a member, `import module as name`."""

    module: str
    level: int
    member: str | None
    name: str | None


class Block(NamedTuple):
    """A top-level statement."""

    name: str | None
    words: tuple[str, ...]  # Not a set, which takes many times the memory.
    launches: bool


def import_statements(text: str) -> str:
    """All of them at any depth, a null character between each two."""
    return "\0".join(_IMPORT.findall("\n" + text.removeprefix("\ufeff")))


def imports_in(statements: str) -> Iterator[Imported]:
    for match in filter(None, map(_PARTS.match, statements.split("\0"))):
        dots, module, names = match.groups()
        for written, name in _ALIAS.findall(re.sub(r"#.*|;.*|\\", "", names)):
            yield (
                Imported(written, 0, None, name or None)
                if dots is None
                else Imported(module, len(dots), written, name or written)
            )


def may_launch(text: str) -> bool:
    return any(launcher in text for launcher in LAUNCHERS) or (
        ".kernel" in text and bool(_KERNEL_LAUNCHER.search(text))
    )


def blocks_in(text: str) -> list[Block]:
    found = []
    for code in _BLOCK.split(PROSE.sub("", text)):
        if not code.startswith(("import ", "from ")):
            match = _DEFINED.match(code)
            words = tuple(map(sys.intern, set(WORD.findall(code))))
            found.append(Block(match and (match[1] or match[2]), words, may_launch(code)))
    return found
