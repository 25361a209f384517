"""What an inspection holds. The fields are the keys of the JSON format, and None means not known."""

from __future__ import annotations

from dataclasses import dataclass, field

from pallas_lint.ir.dtypes import named


@dataclass(frozen=True)
class RefSummary:
    """Sizes are numbers where they are known, and otherwise expressions in the user's names."""

    name: str  # The kernel's, or else its role and number.
    role: str
    block: tuple[int | str, ...] | None  # The Ref's shape as the kernel sees it.
    array: tuple[int | str, ...] | None  # That of the array behind it, for an input or output.
    dtype: str | None
    space: str | None
    bytes: int | None  # What it adds to the estimate, with all its copies. A lower bound if the dtype is open.


@dataclass(frozen=True)
class RefOrigin:
    """The buffer behind a Ref."""

    name: str | None
    role: str
    space: str | None
    is_view: bool
    array: tuple[int | str, ...] | None
    spec: str | None  # The code of the BlockSpec or of the scratch shape.
    spec_line: int | None  # None if that is in another file.


@dataclass(frozen=True)
class ValueSummary:
    """An array, or with `ref` a Ref."""

    dtype: str | None
    shape: tuple[int | str, ...] | None
    written: tuple[str, ...] | None  # Each size as the user's code has it.
    ref: RefOrigin | None

    @property
    def unknowns(self) -> tuple[int, ...]:
        """Less is better known."""
        open_sizes = sum(type(size) is str for size in self.shape or ())
        has_space = self.ref is None or self.ref.space is not None
        return self.shape is None, open_sizes, named(self.dtype or "") is None, not has_space


@dataclass(frozen=True)
class MemoryUse:
    space: str
    at_least: int
    uncounted: int  # Buffers whose size is not known, or not exactly.
    limit: int | None
    limit_reason: str


@dataclass(frozen=True)
class Gap:
    """Something that could not be worked out, and the rules that may have stayed silent for it."""

    what: str
    rules: tuple[str, ...]


@dataclass
class LaunchSummary:
    line: int
    launcher: str
    kernel: str | None
    inside: str | None  # For a pipeline, the kernel that runs it.
    backend: str | None
    backend_reason: str
    mode: str | None  # "TensorCore", "SparseCore", or Mosaic GPU's lowering semantics.
    grid: tuple[int | str, ...] | None
    refs: tuple[RefSummary, ...]
    memory: MemoryUse | None
    gaps: tuple[Gap, ...]
    tmem: MemoryUse | None = None  # For a Blackwell kernel that allocates any.
    variants: int = 1  # How many different forms of it the file's callers and flags give.
    ir: list[str] | None = None  # With `--ir`. A pipeline's is a part of its kernel's.


@dataclass(frozen=True)
class Unlaunched:
    """A function that does what only kernels do, though no launch in the file reaches it."""

    line: int
    name: str


@dataclass
class Inspection:
    jax_version: str
    jax_origin: str
    jax_assumed: bool
    device: str | None
    launches: list[LaunchSummary] = field(default_factory=list)
    unlaunched: list[Unlaunched] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.launches or self.unlaunched or self.problems)
