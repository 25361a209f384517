"""What is not known of a launch, and which rules need it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pallas_lint.analyses.sync.hazards import findings_of
from pallas_lint.analyses.sync.unset import unset_reads
from pallas_lint.frontends.inspection.summaries import Gap, RefSummary
from pallas_lint.ir.dtypes import named
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import Doubt, Launched, Reason
from pallas_lint.ir.traced import Buffer, kind_of
from pallas_lint.ir.values import function_of
from pallas_lint.records import all_records
from pallas_lint.settings import BACKENDS, TPU
from pallas_lint.symbolic.algebra import is_exact
from pallas_lint.syntax.source import Source

_ABSENCE = "output-never-written accumulator-not-initialized output-partly-written async-copy-never-awaited"
_COVERAGE = "grid-overruns-array grid-misses-output output-block-revisited reduction-axis-marked-parallel"

# The rules that depend most on each kind of knowledge.
NEEDED_BY = {
    "operands": "kernel-arity-mismatch spec-count-mismatch alias-index-out-of-range",
    "grid": f"index-map-arity-mismatch program-id-axis-out-of-range dimension-semantics-length {_COVERAGE}",
    "index map": _COVERAGE,
    "shape": "stored-shape-mismatch slice-overruns-ref vector-access-to-smem copy-shape-mismatch wgmma-bad-shape "
    "dot-operand-not-2d vmem-exceeded smem-budget-exceeded",
    "size": "slice-overruns-ref block-shape-not-tile-aligned vmem-exceeded smem-budget-exceeded wgmma-bad-shape "
    "size-not-multiple-of-128 size-not-power-of-two",
    "dtype": "stored-dtype-mismatch matmul-accumulator-not-32-bit float16-on-tpu wgmma-bad-dtype",
    "space": "direct-access-to-hbm-ref vector-access-to-smem scalar-store-to-vmem vmem-exceeded smem-budget-exceeded",
    "effects": f"{_ABSENCE} smem-to-gmem-copy-not-awaited",
    "calls": "collective-id-without-barrier missing-commit-smem smem-to-gmem-copy-not-awaited",
    "order": "wait-never-satisfied buffer-read-during-copy buffer-overwritten-during-copy async-copy-never-awaited "
    "barrier-wait-never-returns smem-read-before-barrier-wait smem-overwritten-during-copy unordered-buffer-access",
    "contents": "read-before-set",
    "params": "dimension-semantics-length reduction-axis-marked-parallel barrier-without-collective-id",
    "core": "operation-not-lowered-on-tpu block-shape-not-tile-aligned scalar-store-to-vmem vmem-exceeded",
}
_WITHOUT_DATA = ("semaphore", "barrier")
_UNBLOCKED = ("hbm", "gmem")


def gaps_of(op: Launched, refs: dict[Buffer, RefSummary], source: Source) -> tuple[Gap, ...]:
    backend, records = op.body.backend, all_records()
    gaps = []
    if backend is None:
        specific = tuple(record.name for record in records if set(record.backends) != set(BACKENDS))
        gaps.append(Gap("the backend", specific))
    wanted = {backend} if backend else set(BACKENDS)
    running = {record.name for record in records if wanted <= set(record.backends)}
    for kind, what in _unknowns(op, refs, source):
        if rules := tuple(name for name in NEEDED_BY[kind].split() if name in running):
            gaps.append(Gap(what, rules))
    return tuple(gaps)


def _doubts(refs: dict[Buffer, RefSummary], source: Source) -> Iterator[str]:
    """Where each Ref was first lost from sight, and why."""
    names: dict[Doubt, list[str]] = {}
    for buffer, ref in refs.items():
        if buffer.doubts and buffer.role is not Role.PREFETCH:
            names.setdefault(buffer.doubts[0], []).append(ref.name)
    for doubt, lost in names.items():
        place = f"from line {span.line} on" if (span := source.span(doubt.node)) else "in another file"
        yield f"what happens to {', '.join(dict.fromkeys(lost))} {place}, where {doubt.reason}"


def _unordered(op: Launched, refs: dict[Buffer, RefSummary]) -> Iterator[tuple[str, str]]:
    """Where the analysis of synchronisation gave up, and why. A doubt has a gap of its own."""
    found = findings_of(op.body)
    if found.failure and op.body.backend:
        yield "order", f"the order of the kernel's copies and waits, as {found.failure}"
    names: dict[str, list[str]] = {}
    for buffer, reason in found.unfollowed.items():
        if not (buffer.doubts and buffer in refs):
            names.setdefault(reason, []).append(refs[buffer].name if buffer in refs else buffer.name)
    for reason, lost in names.items():
        yield "order", f"the signals and waits on {', '.join(dict.fromkeys(lost))}, as {reason}"
    if failure := unset_reads(op.body).failure:
        yield "contents", f"which memory is set before it is read, as {failure}"


def _unknowns(op: Launched, refs: dict[Buffer, RefSummary], source: Source) -> Iterator[tuple[str, str]]:
    launch, trace = op.owner, op.body
    if function_of(launch.kernel.value) is None:
        yield "effects", "which function the kernel is, so its body was not checked at all"
    else:
        yield from (("effects", what) for what in _doubts(refs, source))
    if any(doubt.reason is Reason.UNKNOWN_CALL for doubt in trace.doubts) and not launch.is_pipeline:
        yield "calls", "what some functions that the kernel calls do"
    if not launch.is_pipeline:
        yield from _unordered(op, refs)
    if launch.operands is None:
        yield "operands", "the operands, as the file never calls the launch"
    elif not launch.all_buffers_known or None in (launch.counts.get(Role.INPUT), launch.counts.get(Role.OUTPUT)):
        yield "operands", "how many Refs the kernel gets"
    if launch.grid is None and launch.mesh is None:
        yield "grid", "how many axes the grid has"
    if not launch.is_pipeline and (params := launch.get("compiler_params")) is not None and not kind_of(params):
        yield "params", "the compiler params"
    if trace.backend == TPU and trace.core is None:
        yield "core", "that it is for a TensorCore"
    windows = [(ref, buffer.window) for buffer, ref in refs.items() if buffer.window and buffer.window.spec]
    unmapped = [ref.name for ref, w in windows if not w.whole and (w.indices is None or not is_exact(*w.indices))]
    if unmapped and launch.grid is not None:
        yield "index map", f"which blocks the grid visits in {', '.join(dict.fromkeys(unmapped))}"
    tests: dict[str, tuple[str, Callable[[RefSummary], bool]]] = {
        "shape": ("the rank", lambda ref: ref.block is None),
        "size": ("the size", lambda ref: ref.space not in _UNBLOCKED and str in map(type, ref.block or ())),
        "dtype": ("the dtype", lambda ref: named(ref.dtype or "") is None),
        "space": ("the memory space", lambda ref: ref.space is None and trace.backend is not None),
    }
    data = [ref for ref in refs.values() if ref.space not in _WITHOUT_DATA]
    for kind, (noun, is_unknown) in tests.items():
        names = [ref.name for ref in data if is_unknown(ref)]
        if names:
            which = "every Ref" if len(names) == len(data) > 1 else ", ".join(dict.fromkeys(names))
            yield kind, f"{noun} of {which}"
