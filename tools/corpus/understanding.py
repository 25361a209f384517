"""How much of a file the linter understood. `check.py` compares the sums with a snapshot."""

from __future__ import annotations

from collections import Counter, defaultdict

from pallas_lint.analyses.sync.hazards import findings_of
from pallas_lint.ir.copies import CopyStart
from pallas_lint.ir.ops import Call, Load, ValueIndex
from pallas_lint.ir.traced import Array, Ref

# Each measure, and whether more of it is better. The totals only put the others in proportion.
MEASURES = {
    "launches_written": None,
    "launches_reached": True,
    "arrays": None,
    "arrays_with_rank": True,
    "arrays_with_sizes": True,
    "copies": None,
    "copies_followed": True,
    "kernels_with_copies": None,
    "kernels_analysed_for_races": True,
    "entry_points": None,
    "entry_points_cut_short": False,
}


class Understanding:
    """An observer for `analyse`. A place in the source counts once, as understood if any path understood it."""

    def __init__(self) -> None:
        self._places: dict[str, set[object]] = defaultdict(set)
        self._program = None

    def __call__(self, explorer, runs) -> None:
        self._program, places = explorer.program, self._places
        places["entry_points"].add(explorer.entry.chunk)
        if explorer.not_explored or runs[-1].failure:
            places["entry_points_cut_short"].add(explorer.entry.chunk)
        for trace in (trace for run in runs for trace in run.traces if trace.launch):
            for op in trace.ops:
                if isinstance(op, Call | Load | ValueIndex) and type(op.result) is Array:
                    self._array(op.node, trace.constraints.expand(op.result.dims))
                elif isinstance(op, CopyStart) and op.copy.kind != "sync":
                    self._copy(op, trace)

    def _array(self, node, dims) -> None:
        self._places["arrays"].add(node)
        if type(dims) is tuple:
            self._places["arrays_with_rank"].add(node)
            if all(type(size) is int for size in dims):
                self._places["arrays_with_sizes"].add(node)

    def _copy(self, start, trace) -> None:
        self._places["copies"].add(start.node)
        self._places["kernels_with_copies"].add(trace.launch.key)
        signals = [arg.value for arg in start.copy.signals]
        if trace.finished and trace.backend and all(type(s) is Ref and s.buffer.is_followed_to(start) for s in signals):
            self._places["copies_followed"].add(start.node)
            found = findings_of(trace)
            if not found.failure and not any(signal.buffer in found.unfollowed for signal in signals):
                self._places["kernels_analysed_for_races"].add(trace.launch.key)

    def counts(self) -> Counter[str]:
        counts = Counter({name: len(places) for name, places in self._places.items()})
        if program := self._program:
            sites = [site for chunk in program.call_graph.chunks for site in program.launch_sites(chunk)]
            counts.update(launches_written=len(sites), launches_reached=len(program.built.intersection(sites)))
        return counts


def changes(before: dict[str, int], now: Counter[str]) -> tuple[list[str], list[str]]:
    """The measures that got worse, and those that got better."""
    worse, better = [], []
    for name, more_is_better in MEASURES.items():
        if more_is_better is not None and now[name] != before.get(name, 0):
            is_better = (now[name] > before.get(name, 0)) == more_is_better
            (better if is_better else worse).append(f"{name} went from {before.get(name, 0)} to {now[name]}")
    return worse, better
