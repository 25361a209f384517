"""The code in the project that leads to the checked file, and from there to other files' launches."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk, index, neighbours, snapshots, ways
from pallas_lint.syntax.call_graph import call_graph_of
from pallas_lint.syntax.launch_sites import may_launch
from pallas_lint.syntax.source import Chunk, Source

MAX_CALLER_FILES = 24
MAX_SIGNATURES = 8  # For one kernel.

Waypoints = set[tuple[Path | None, int]]  # Functions of other files, each by its first line.


class Met(NamedTuple):
    """What a trace has come across, and would have treated otherwise if that had been the checked file's."""

    files: set[Path | None]  # Whose functions it called or passed on.
    kernels: Waypoints  # Each function of a launch.
    modules: set[Path]  # In which it looked up a name.


def _following(source: Source, found: ways.Ways) -> set[Chunk]:
    graph = call_graph_of(source)
    imported = [way for way in found if way[0] not in graph.top_level_names]
    ends = {way[-1] for way in imported}
    users = (each for each in graph.chunks if not ends.isdisjoint(each.words))
    return graph.with_callers(each for each in users if any(map(each.words.issuperset, imported)))


def _to_launches(source: Source) -> set[Chunk]:
    found = ways.to_launches(source.text, source.path).ways if source.path else ()
    return call_graph_of(source).with_callers(filter(may_launch, source.all_chunks())) | _following(source, found)


class Routes:
    def __init__(self, source: Source, exclude: str) -> None:
        self._source, self._exclude = source, exclude
        self._path = source.path and disk.real_path(source.path)
        self._memo = snapshots.Memo()
        self._signatures: dict[Hashable, set[Hashable]] = {}
        self.waypoints: Waypoints = set()  # Those that lead to the checked file.
        self.steps = 0  # Of the entry points with real sizes.
        self.left_out: str | None = None  # Why some callers were not followed.
        self.met = Met(set(), set(), set())  # By the latest of them.

    def is_own(self, source: Source) -> bool:
        """Whether it is the checked file. Tracing must ask here, or `bypasses` would pass over a caller."""
        is_own = source is self._source
        self.met.files.add(self._path if is_own else source.path)
        return is_own

    def is_among(self, met: Met) -> bool:
        return self._path in met.files or not self.waypoints.isdisjoint(met.kernels)

    def to_launches(self, source: Source) -> set[Chunk]:
        """The code of a file that leads to any launch."""
        return self._memo(_to_launches, source)

    def callers(self, names: Iterable[str]) -> Iterator[tuple[Path, neighbours.Neighbour, set[Chunk]]]:
        """The other files that may use these of the checked file's names, tests first, with the code that does."""
        if self._path is None or not (listed := " ".join(sorted(names))):
            return
        nearest, total = ways.to_names(self._path, listed, self._exclude, MAX_CALLER_FILES)
        if index.is_too_large(self._path, self._exclude):
            self.left_out = f"only {index.MAX_FILES:,} files of the project were searched for callers"
        elif total > MAX_CALLER_FILES:
            self.left_out = f"only {MAX_CALLER_FILES} of the {total} files that lead here were read"
        for path, theirs in nearest:
            if neighbour := neighbours.load(path):
                chunks = _following(neighbour.source, theirs)
                self.waypoints.update((path, chunk.first_line) for chunk in chunks)
                yield path, neighbour, chunks

    def leads_here(self, chunk: Chunk) -> bool:
        self.met.kernels.add(place := (chunk.source.path, chunk.first_line))
        return self.is_own(chunk.source) or place in self.waypoints

    def is_new(self, kernel: Hashable, signature: Hashable) -> bool:
        """Whether a kernel is worth tracing with these sizes. From now on it is not."""
        seen = self._signatures.setdefault(kernel, set())
        is_new = signature not in seen and len(seen) < MAX_SIGNATURES
        seen.update([signature] * is_new)
        return is_new

    @property
    def signatures(self) -> int:
        return sum(map(len, self._signatures.values()))
