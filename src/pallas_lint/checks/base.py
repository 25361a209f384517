"""What a rule is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import libcst as cst

from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.data.limits import ALL, RULES
from pallas_lint.model.traced import Buffer
from pallas_lint.settings import JaxVersion, Settings
from pallas_lint.syntax.source import Source

if TYPE_CHECKING:
    from pallas_lint.checks.uses import TracedPath
    from pallas_lint.syntax.editor import Editor

Fixer = Callable[["Editor"], object]


@dataclass(eq=False)
class Claim:
    """A finding before it has been confirmed and given a position."""

    rule: Rule
    node: cst.CSTNode
    message: str
    related: Sequence[tuple[cst.CSTNode, str]] = ()
    fix: Fixer | None = None
    once: Hashable = None
    unless: Hashable = None
    about: Buffer | None = None
    event: Any = None  # What the rule was visiting.


@dataclass
class Context:
    """What the rules know of the file, and where their claims collect."""

    source: Source
    settings: Settings
    jax: JaxVersion
    claims: list[Claim] = field(default_factory=list)
    paths: list[TracedPath] = field(default_factory=list)
    refuted: set[Hashable] = field(default_factory=set)


class Rule:
    """A visitor. `visit_X` is called for each event of the model's class X, which carries its libcst node."""

    code: ClassVar[str]
    name: ClassVar[str]
    stage: ClassVar[Stage] = Stage.TRACING
    spoils: ClassVar[Spoils] = Spoils.OPERATION
    needs_hardware: ClassVar[bool] = False  # It does no harm in an interpreter, though it is no limit of lowering.
    calls: ClassVar[Collection[str] | None] = None  # The library functions that `visit_Call` is for; None for all.
    visits: ClassVar[list[str]]  # The names of the event classes that it has a method for.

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

    def report(
        self,
        node: cst.CSTNode,
        message: str,
        *,
        related: Sequence[tuple[cst.CSTNode, str]] = (),
        fix: Fixer | None = None,
        once: Hashable = None,
        unless: Hashable = None,
        about: Buffer | None = None,
    ) -> None:
        """Report a mistake at the narrowest node that the user must edit.

        `message` reads "What will happen; what to write instead". Of the claims that share a `once` key only the
        first is kept. A claim of absence gives an `unless` key: it is dropped if any path calls `refute` with that
        key. `about` names the buffer, where the event is a whole launch.
        """
        self.context.claims.append(Claim(self, node, message, related, fix, once, unless, about))

    def refute(self, key: Hashable) -> None:
        self.context.refuted.add((self.name, key))
