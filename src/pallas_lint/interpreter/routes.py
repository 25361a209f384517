"""The code in the project that leads to the checked file, and from there to other files' launches."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from pallas_lint.project import disk, index, neighbours, ways
from pallas_lint.syntax.call_graph import CallGraph
from pallas_lint.syntax.launch_sites import may_launch
from pallas_lint.syntax.source import Chunk, Source

MAX_CALLER_FILES = 24
MAX_SIGNATURES = 8  # For one kernel.


class Routes:
    def __init__(self, source: Source, exclude: str) -> None:
        self._source, self._exclude = source, exclude
        self._path = source.path and disk.real_path(source.path)
        self._graphs: dict[Source, CallGraph] = {}
        self._to_launches: dict[Source, set[Chunk]] = {}
        self._to_here: set[Chunk] = set()
        self._signatures: dict[Hashable, set[Hashable]] = {}
        self.steps = 0  # Of the entry points with real sizes.
        self.left_out: str | None = None  # Why some callers were not followed.

    def graph(self, source: Source) -> CallGraph:
        if source not in self._graphs:
            self._graphs[source] = CallGraph(source)
        return self._graphs[source]

    def _following(self, source: Source, found: ways.Ways) -> set[Chunk]:
        graph = self.graph(source)
        own = {name for chunk in graph.chunks if not chunk.owner for name in chunk.names}
        imported = [way for way in found if way[0] not in own]
        return graph.with_callers(each for each in graph.chunks if any(map(each.words.issuperset, imported)))

    def to_launches(self, source: Source) -> set[Chunk]:
        """The code of a file that leads to any launch."""
        if source not in self._to_launches:
            found = ways.to_launches(source.text, source.path).ways if source.path else ()
            own = self.graph(source).with_callers(filter(may_launch, source.all_chunks()))
            self._to_launches[source] = own | self._following(source, found)
        return self._to_launches[source]

    def callers(self, names: Iterable[str]) -> Iterator[tuple[Path, neighbours.Neighbour, set[Chunk]]]:
        """The other files that may use these of the checked file's names, tests first, with the code that does."""
        if self._path is None or not (listed := " ".join(sorted(names))):
            return
        found = sorted(ways.to_names(self._path, listed, self._exclude), key=lambda each: not ways.is_test(each[0]))
        if index.is_too_large(self._path, self._exclude):
            self.left_out = f"only {index.MAX_FILES:,} files of the project were searched for callers"
        elif len(found) > MAX_CALLER_FILES:
            self.left_out = f"only {MAX_CALLER_FILES} of the {len(found)} files that lead here were read"
        for path, theirs in found[:MAX_CALLER_FILES]:
            if neighbour := neighbours.load(path):
                chunks = self._following(neighbour.source, theirs)
                self._to_here |= chunks
                yield path, neighbour, chunks

    def leads_here(self, chunk: Chunk) -> bool:
        return chunk.source is self._source or chunk in self._to_here

    def is_new(self, kernel: Hashable, signature: Hashable) -> bool:
        """Whether a kernel is worth tracing with these sizes. From now on it is not."""
        seen = self._signatures.setdefault(kernel, set())
        is_new = signature not in seen and len(seen) < MAX_SIGNATURES
        seen.update([signature] * is_new)
        return is_new

    @property
    def signatures(self) -> int:
        return sum(map(len, self._signatures.values()))
