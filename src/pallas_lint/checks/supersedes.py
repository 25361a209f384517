"""Which rule's finding makes which others redundant, so that one mistake gives one finding."""

from __future__ import annotations

_UNWRITTEN = (
    "output-never-written accumulator-not-initialized grid-misses-output output-partly-written "
    "accumulator-reset-on-wrong-axis"
)
_OVERRUNS = "grid-overruns-array grid-rounds-up slice-overruns-ref"
_BLOCKS = (
    f"{_OVERRUNS} {_UNWRITTEN} block-shape-not-tile-aligned stored-shape-mismatch output-block-revisited "
    "reduction-axis-marked-parallel unmasked-ragged-reduction blocks-write-same-output"
)


def _table(rows: dict[str, str]) -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for names, others in rows.items():
        for name in names.split():
            table[name] = table.get(name, frozenset()) | frozenset(others.split())
    return table


# Anywhere in the same launch, its pipelines included.
IN_THE_LAUNCH = _table(
    {
        "kernel-returns-value pipeline-body-returns-value control-flow-body-returns-value": _UNWRITTEN,
        "when-not-used-as-decorator array-update-dropped control-flow-body-called": _UNWRITTEN,
        "control-flow-body-arity-mismatch": _UNWRITTEN,
        "ref-rebound-instead-of-written": f"{_UNWRITTEN} item-assignment-on-array",
        "python-range-over-traced-value traced-slice-bounds": f"{_UNWRITTEN} kernel-captures-array",
        "kernel-writes-to-operand": _UNWRITTEN,
        "too-many-indices": _UNWRITTEN,
        "loop-carry-mismatch": f"{_UNWRITTEN} scalar-stored-to-block stored-shape-mismatch stored-dtype-mismatch",
        "ref-at-update-unsupported item-assignment-on-array ref-used-as-value": _UNWRITTEN,
        "async-copy-never-started": _UNWRITTEN,
        "async-copy-never-awaited": f"{_UNWRITTEN} buffer-read-during-copy buffer-overwritten-during-copy",
        "wrong-semaphore-type semaphore-array-not-indexed": "async-copy-never-awaited async-copy-never-started",
        "smem-to-gmem-copy-not-awaited": "smem-overwritten-during-copy",
        "smem-read-before-barrier-wait": "barrier-too-few-arrivals",
        "python-branch-on-traced-value": f"{_UNWRITTEN} {_OVERRUNS} kernel-captures-array",
        "spec-count-mismatch grid-with-grid-spec out-shape-without-dtype": f"{_UNWRITTEN} kernel-arity-mismatch",
        "grid-with-grid-spec": f"{_BLOCKS} kernel-arity-mismatch index-map-arity-mismatch program-id-axis-out-of-range",
        "index-map-returns-element-offset index-map-returns-float": _BLOCKS,
        "block-rank-mismatch index-map-result-length-mismatch": _BLOCKS,
        "block-rank-mismatch kernel-arity-mismatch spec-count-mismatch": "too-many-indices",
        "grid-overruns-array": "grid-misses-output output-partly-written slice-overruns-ref grid-rounds-up",
        "index-map-arity-mismatch alias-index-out-of-range": _UNWRITTEN,
        "grid-rounds-up": "slice-overruns-ref",
        "grid-misses-output slice-overruns-ref": "output-partly-written blocks-write-same-output",
        "program-id-outside-kernel value-escapes-control-flow-body": "kernel-captures-array",
        "scan-extensive-output": "scan-extensive-input",
        "pipeline-body-missing-indices": "ref-used-as-value",
    }
)

# On the same line.
ON_THE_LINE = _table(
    {
        "array-update-dropped": "scatter-into-value value-indexed-on-triton op-unsupported-on-mosaic-gpu",
        "ref-at-update-unsupported ref-rebound-instead-of-written": "ref-used-as-value",
        "scalar-store-to-vmem index-not-an-integer": "dynamic-lane-index-not-aligned",
        "when-not-used-as-decorator": "keyword-passed-by-position",
        "item-assignment-on-array": "value-indexed-on-triton dynamic-slice-of-value op-unsupported-on-mosaic-gpu",
        "scalar-stored-to-block": "vector-access-to-smem stored-shape-mismatch stored-dtype-mismatch",
        "traced-slice-bounds": "value-indexed-on-triton dynamic-slice-of-value",
        "kernel-captures-array": "gather-with-index-array",
        "pipeline-body-missing-indices": "kernel-arity-mismatch",
        "blocks-write-same-output": "accumulator-not-initialized",
        "wgmma-bad-shape wgmma-bad-dtype": "wgmma-operand-transforms",
    }
)
