"""What a rule is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import libcst as cst

from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.data.limits import ALL, RULES
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer
from pallas_lint.settings import JaxVersion, Settings
from pallas_lint.syntax.source import Source

if TYPE_CHECKING:
    from pallas_lint.syntax.editor import Editor

Fixer = Callable[["Editor"], object]


class Caller(NamedTuple):
    source: Source
    line: int
    is_comment: bool = False


@dataclass(eq=False)
class Candidate:
    """A finding before it has been confirmed and given a position."""

    rule: Rule
    node: cst.CSTNode
    message: str
    related: Sequence[tuple[cst.CSTNode, str]] = ()
    fix: Fixer | None = None
    dedupe_key: Hashable = None
    on_all_paths: Hashable = None
    about: Buffer | None = None
    only_warns: bool = False
    is_poisoned: bool = False  # It follows from another mistake on its path.
    caller: Caller | None = None  # The call that gave the sizes.
    op: Any = None  # What the rule was visiting.


@dataclass
class Context:
    """What the rules know of the file, and where their candidates collect."""

    source: Source
    settings: Settings
    jax: JaxVersion
    candidates: list[Candidate] = field(default_factory=list)
    targets: set[str] = field(default_factory=set)  # The backends that the file has shown, and SparseCore.
    refuted: set[Hashable] = field(default_factory=set)


class Rule:
    """A visitor. `visit_X` is called for each operation of the model's class X, which carries its libcst node."""

    code: ClassVar[str]
    name: ClassVar[str]
    stage: ClassVar[Stage] = Stage.TRACING
    spoils: ClassVar[Spoils] = Spoils.OPERATION
    needs_hardware: ClassVar[bool] = False  # It does no harm in an interpreter, though it is no limit of lowering.
    rests_on_sizes: ClassVar[bool] = False  # It needs no more than that two sizes or ranks do not fit.
    calls: ClassVar[Collection[str] | None] = None  # The library functions that `visit_Call` is for; None for all.
    visits: ClassVar[list[str]]  # The names of the operation classes that it has a method for.

    def __init_subclass__(cls) -> None:
        cls.visits = [name.removeprefix("visit_") for name in dir(cls) if name.startswith("visit_")]

    def __init__(self, context: Context) -> None:
        self.context = context
        self.strict = context.settings.strict
        self.jax = context.jax

    @property
    def depends_on_version(self) -> bool:
        """Whether the code that it reports may be right in another release of JAX."""
        return self.code.startswith("PAL6") or RULES.get(self.name, ALL) != ALL

    def wants(self, function: str) -> bool:
        return self.calls is None or function in self.calls

    def interpreter_refuses(self, trace: Trace) -> bool:
        """Whether the interpreter that runs this kernel imitates the limit of lowering that the rule is about."""
        return False

    def has_judged(self, op: Op) -> bool:
        """Whether the rule's silence about an operation that it visits means that the operation is right."""
        return True

    def report(
        self,
        node: cst.CSTNode,
        message: str,
        *,
        related: Sequence[tuple[cst.CSTNode, str]] = (),
        fix: Fixer | None = None,
        dedupe_key: Hashable = None,
        on_all_paths: Hashable = None,
        about: Buffer | None = None,
        only_warns: bool = False,
    ) -> None:
        """Report a mistake at the narrowest node that the user must edit.

        `message` reads "What will happen; what to write instead". Of the candidates that share a `dedupe_key` only the
        first is kept. One that says something never happens gives an `on_all_paths` key, and is dropped if any path
        calls `refute` with it. `about` names the buffer, where the operation is a whole launch.
        `only_warns` marks a form that is just deprecated, in a rule whose other forms fail.
        """
        candidate = Candidate(self, node, message, related, fix, dedupe_key, on_all_paths, about, only_warns)
        self.context.candidates.append(candidate)

    def refute(self, key: Hashable) -> None:
        self.context.refuted.add((self.name, key))

    def is_refuted(self, key: Hashable) -> bool:
        return (self.name, key) in self.context.refuted
