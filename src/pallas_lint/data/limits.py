"""The JAX releases in which each limit of a backend holds.

A limit is something that tracing, lowering or the TPU compiler refuses, and that another release may allow. A release
that is not shown to refuse it lies outside its range. Which functions lower is in `operations.tsv`, and each
row in `requirements/` has releases of its own, within those of its rule.
"""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.settings import JaxVersion, Version, show_version


class Releases(NamedTuple):
    """The releases from `since` on, and before `until`. An empty version leaves that end open."""

    since: Version = ()
    until: Version = ()

    def include(self, version: Version) -> bool:
        return self.since <= version and (not self.until or version < self.until)

    def __str__(self) -> str:
        """As in a record's `jax` field."""
        bounds = [f"{sign}{show_version(each)}" for sign, each in zip((">=", "<"), self, strict=True) if each]
        return ",".join(bounds) or "all"


ALL = Releases()
LAX_NEEDS_A_DTYPE = Releases((0, 12, 1))  # Before, some functions took None.
TRITON_REMOVED: Version = (0, 12, 2)
LAST_WITH_TRITON: Version = (0, 12, 1)
COMPILER_MEASURED_IN: Version = (0, 12, 1)  # The release whose TPU compiler gave the refusals in `devices.py`.

_OF_TRITON = {
    "size-not-power-of-two": Releases((0, 4, 33), TRITON_REMOVED),
    "value-indexed-on-triton": Releases(until=TRITON_REMOVED),
    "op-unsupported-on-triton": Releases(until=TRITON_REMOVED),
    "dot-operand-not-2d": Releases(until=TRITON_REMOVED),
    "scratch-on-triton": Releases(until=TRITON_REMOVED),
    "concatenate-on-triton": Releases((0, 6, 2), TRITON_REMOVED),
    "dot-operand-too-small": Releases((0, 5, 1), (0, 9, 2)),
}
OF_THE_COMPILER = {
    "vmem-exceeded": ALL,
    "float16-on-tpu": ALL,
    "dynamic-lane-index-not-aligned": ALL,
    "matmul-operands-unsupported": ALL,
}

# The rules that report a limit, by name. A rule is silent outside its releases.
RULES: dict[str, Releases] = {
    "scan-extensive-output": ALL,
    "scan-extensive-input": ALL,
    "kernel-writes-to-operand": Releases((0, 12, 1)),
    "scratch-without-memory-space": Releases((0, 6, 2)),
    "shard-map-checks-varying-axes": Releases((0, 7, 2)),
    "operand-still-sharded": Releases((0, 10, 2)),
    "mesh-axis-not-manual": Releases((0, 7, 2)),
    "debug-print-format": Releases((0, 6, 2)),
    "size-not-an-integer": Releases((0, 6, 2)),
    "invalid-argument": Releases((0, 6, 2)),
    "invalid-operand": Releases((0, 6, 2)),
    "argument-not-lowered": Releases((0, 6, 2)),
    "dtype-not-lowered": Releases((0, 6, 2)),
    "operand-in-wrong-memory-space": Releases((0, 6, 2)),
    "block-spec-unsupported": Releases((0, 6, 2)),
    "device-id-does-not-fit-mesh": Releases((0, 7, 2)),
    # TPU
    **OF_THE_COMPILER,
    "operation-not-lowered-on-tpu": ALL,
    "block-shape-not-tile-aligned": Releases((0, 4, 31)),
    "dynamic-slice-of-value": ALL,
    "scatter-into-value": ALL,
    "direct-access-to-hbm-ref": Releases((0, 4, 33)),
    "vector-access-to-smem": ALL,
    "scalar-store-to-vmem": Releases((0, 4, 34)),
    "matmul-accumulator-not-32-bit": Releases((0, 4, 36)),
    "gather-with-index-array": ALL,
    "floating-point-iota": Releases((0, 7, 0)),
    "strided-slice-of-value": ALL,
    "wrong-semaphore-type": ALL,
    "blocked-spec-in-hbm": Releases((0, 6, 2)),
    "barrier-without-collective-id": ALL,
    "collective-id-without-barrier": ALL,
    "roll-with-negative-argument": ALL,
    "unknown-dimension-semantics": ALL,
    "dtype-wider-than-32-bits": Releases((0, 4, 35)),
    "zero-dimensional-block": Releases((0, 4, 33)),
    "prng-misuse": Releases((0, 6, 2)),
    # SparseCore
    "sparsecore-access-unsupported": Releases((0, 10, 2)),
    "sparsecore-vector-shape": Releases((0, 10, 2)),
    "sparsecore-indirect-copy": Releases((0, 10, 2)),
    "sparsecore-mesh": Releases((0, 8, 2)),
    # Mosaic GPU
    "op-unsupported-on-mosaic-gpu": ALL,
    "size-not-multiple-of-128": ALL,
    "swizzle-trailing-dim-mismatch": ALL,
    "smem-budget-exceeded": ALL,
    "wgmma-bad-shape": ALL,
    "wgmma-bad-dtype": ALL,
    "wgmma-operand-transforms": ALL,
    "async-copy-dim-over-256": ALL,
    "tiling-does-not-divide-shape": ALL,
    "reshape-of-tiled-ref": ALL,
    "tmem-packed-with-layout": Releases((0, 7, 0)),
    "layout-takes-no-arguments": ALL,
    "reduce-of-untiled-layout": Releases((0, 7, 0)),
    "tmem-narrow-dtype-without-packed": Releases((0, 7, 0)),
    "invalid-swizzle": ALL,
    "pipeline-body-missing-indices": Releases((0, 6, 0)),
    "delay-release-too-large": ALL,
    "allocation-collective-mismatch": Releases((0, 6, 1)),
    "tmem-indexed-directly": Releases((0, 7, 0)),
    "slice-splits-tile": Releases((0, 6, 2)),
    "array-in-warp-code": Releases((0, 10, 2)),
    "warp-specialized-pipeline-misuse": Releases((0, 6, 2)),
    "layout-conflict": Releases((0, 7, 2)),
    "tcgen05-mma-bad-shape": Releases((0, 7, 2)),
    "tcgen05-mma-bad-dtype": Releases((0, 10, 2)),
    "tcgen05-operand-transforms": Releases((0, 10, 2)),
    "barrier-does-not-order-tensor-core": Releases((0, 7, 2)),
    "tmem-allocation-invalid": Releases((0, 10, 2)),
    "tcgen05-collective-mismatch": Releases((0, 7, 2)),
    # Triton
    **_OF_TRITON,
    "compiler-params-of-other-backend": ALL,
    "triton-backend-removed": Releases(TRITON_REMOVED),
    "triton-backend-deprecated": Releases((0, 11, 0), TRITON_REMOVED),
    # Usages
    "pipeline-without-step": Releases((0, 12, 2)),
}

# The limits that make up only a part of a rule, which asks for them.
BFLOAT16_ACCUMULATOR = Releases(until=(0, 12, 2))  # Later, lowering accumulates in float32 and rounds.
RAISED_PRECISION_ON_BFLOAT16 = Releases(until=(0, 12, 2))  # Later, lowering drops the precision or widens the operand.
BLOCK_OF_FEW_ROWS = Releases(until=(0, 12, 2))  # Later, a block in VMEM may have 1, 2 or 4 rows.
VECTOR_BLOCK_OF_ANY_TILES = Releases((0, 9, 2))  # Earlier, a 1-D block may be any multiple of its tile.
BLOCKS_IN_EXPLICIT_HBM = Releases((0, 7, 0))  # Earlier, lowering checks only the memory space ANY.
TPU_COPY_MISMATCH = Releases((0, 7, 0))  # Earlier, lowering does not compare the two ends of a copy.
TPU_PARAMS_ON_A_GPU = Releases((0, 8, 2))  # Earlier, Triton ignores them.
WEAK_VALUE_OF_OTHER_KIND = Releases((0, 6, 0))  # Earlier, a Ref takes a weakly typed value of any dtype.
AWAITED_COPY_MISMATCH = Releases((0, 12, 1))  # Earlier, only a copy that is started must fit.
HBM_ACCESS_IN_INTERPRETER = Releases((0, 8, 2))  # In 0.7.2, the TPU interpreter lets a kernel index it.
SCATTER_ADD_INTO_HBM = Releases((0, 12, 1))  # Earlier, a SparseCore's lowering takes it.
GRID_QUERY_ON_A_MESH = {"pl.program_id": Releases((0, 9, 1)), "pl.num_programs": Releases((0, 12, 1))}


def has_triton(jax: JaxVersion) -> bool:
    """Whether to check Triton kernels. A guess is no reason to leave them unchecked."""
    return jax.assumed or jax.number < TRITON_REMOVED


def holds(rule: str, jax: JaxVersion) -> bool:
    """Whether the rule speaks of this release."""
    version = min(jax.number, LAST_WITH_TRITON) if rule in _OF_TRITON and has_triton(jax) else jax.number
    return RULES.get(rule, ALL).include(version)
