"""The index of calls: each file's top-level definitions with the words that they use, kept by the file's content."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from pallas_lint.project.cache.store import CacheFolder, digest
from pallas_lint.project.outlines import Block, blocks_in
from pallas_lint.project.snapshots import forget_with_the_project

_store: ContextVar[CacheFolder | None] = ContextVar("store", default=None)
_latest: dict[Path, tuple[int, list[Block]]] = {}  # With the text's hash. Editing a file leaves nothing behind.
forget_with_the_project(_latest.clear)


@contextlib.contextmanager
def kept_in(folder: str | None) -> Iterator[None]:
    token = _store.set(CacheFolder(folder) if folder else None)
    try:
        yield
    finally:
        _store.reset(token)


def blocks_of(file: Path, text: str) -> list[Block]:
    if file not in _latest or _latest[file][0] != hash(text):
        store = _store.get()
        _latest[file] = hash(text), _through(store, file, text) if store else blocks_in(text)
    return _latest[file][1]


def _through(store: CacheFolder, file: Path, text: str) -> list[Block]:
    name, key = f"blocks {file}", digest(text)
    with contextlib.suppress(TypeError, ValueError, AttributeError):  # There is none, or it is not what we write.
        written_for, rows = store.read(name)
        if written_for == key:
            return [Block(title, tuple(map(sys.intern, words.split())), launches) for title, words, launches in rows]
    blocks = blocks_in(text)
    store.write(name, [key, [(block.name, " ".join(block.words), block.launches) for block in blocks]])
    return blocks
