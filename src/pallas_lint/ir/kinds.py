"""The IR's enumerations. Each prints as its value."""

from __future__ import annotations

import enum


class _Word(enum.Enum):
    def __str__(self) -> str:
        return str(self.value)


class Role(_Word):
    """What a buffer is to its launch."""

    PREFETCH = "prefetch"
    INPUT = "input"
    OUTPUT = "output"
    SCRATCH = "scratch"
    SCOPED = "scoped"  # From `run_scoped`.
    STATE = "state"  # From `run_state` or `jax.new_ref`.
    BARRIER = "barrier"  # From `pltpu.get_barrier_semaphore`.
    UNKNOWN = "unknown"


class Space(_Word):
    """Where a buffer lies."""

    DEFAULT = "default"  # Only until the backend is known.
    HBM = "hbm"  # Also `pl.ANY`.
    VMEM = "vmem"
    VMEM_SHARED = "vmem_shared"
    CMEM = "cmem"
    SMEM = "smem"
    GMEM = "gmem"
    TMEM = "tmem"
    ACC = "acc"
    SEMAPHORE = "semaphore"
    BARRIER = "barrier"


class Core(_Word):
    """What a TPU kernel runs on."""

    TENSOR = "TensorCore"
    SCALAR = "scalar subcore"  # Of a SparseCore.
    VECTOR = "vector subcore"


class IndexKind(_Word):
    """What an index does to one dimension."""

    INT = "int"  # Drops it.
    SLICE = "slice"  # Python's.
    DS = "ds"
    ARRAY = "array"  # A gather.
    NEW = "new"  # None.
    UNKNOWN = "unknown"


class BlockKind(_Word):
    """What an entry of a block shape is."""

    BLOCKED = "blocked"
    SQUEEZED = "squeezed"  # Of size 1.
    ELEMENT = "element"  # Indexed by offset.
    OTHER = "other"
    UNKNOWN = "unknown"  # It has no size.


class RegionKind(_Word):
    WHEN = "when"  # Also a branch of `cond` or `switch`.
    LOOP = "loop"
    SCOPED = "scoped"
    PIPELINE = "pipeline"
    INDEX_MAP = "index_map"
    WARPS = "warps"
    UNKNOWN = "unknown"  # Unknown code may call it any number of times.


class Action(_Word):
    """What a library function does to a Ref."""

    READ = "read"
    WRITE = "write"
    UPDATE = "update"  # Both.
    SYNC = "sync"


class Spelling(_Word):
    """How the user wrote a call of a library function."""

    CALL = "call"
    METHOD = "method"
    OPERATOR = "operator"


class ClassKind(_Word):
    PLAIN = "plain"
    DATACLASS = "dataclass"
    NAMEDTUPLE = "namedtuple"
    ENUM = "enum"
