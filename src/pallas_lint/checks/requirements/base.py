"""Rules whose conditions are rows of the tables."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Callable, Iterable
from typing import ClassVar

from pallas_lint.checks.base import Rule
from pallas_lint.checks.operations.indices import takes_one_element
from pallas_lint.checks.operations.products import product_of
from pallas_lint.checks.requirements import subjects
from pallas_lint.checks.requirements.expressions import Bindings, parsed
from pallas_lint.checks.requirements.logic import NotKnown
from pallas_lint.checks.requirements.subjects import Names, Subject
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import qualified
from pallas_lint.data.backends import SPARSECORE
from pallas_lint.data.limits import LAST_WITH_TRITON, has_triton
from pallas_lint.data.requirements import ANY, TARGET_OF_MODULE, TENSORCORE, Requirement, by_subject
from pallas_lint.ir.contractions import PRODUCTS, TRITON_DOTS
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Allocation, Call, Launched, Op, Store, ValueIndex
from pallas_lint.ir.traced import Array
from pallas_lint.settings import TPU, TRITON, JaxVersion, Version

_HAVE_EFFECTS = ("lax.fori_loop", "lax.scan", "pl.run_scoped")


def _targets(trace: Trace) -> list[str]:
    core = TENSORCORE if trace.tensorcore else SPARSECORE if trace.sparsecore else None
    return [target for target in (ANY, trace.backend, core) if target]


def _is_lowered(call: Call) -> bool:
    results = call.result if isinstance(call.result, (tuple, list)) else [call.result]
    is_pure = Array in map(type, results) and call.name not in _HAVE_EFFECTS and "atomic" not in call.name
    return not is_pure or call.is_lowered(call.result)


@functools.cache
def _rows(rule: str, about: str, targets: tuple[str, ...], jax: JaxVersion) -> list[tuple[Requirement, Version]]:
    """Those that hold, each with the release to read it under."""
    found = []
    for target in targets:
        is_past = target == TRITON and has_triton(jax) and jax.number > LAST_WITH_TRITON
        number = LAST_WITH_TRITON if is_past else jax.number
        found += [(row, number) for row in by_subject(target, rule).get(about, ()) if row.releases.include(number)]
    return found


class RequirementRule(Rule):
    """Reports the rows that bear its name. A row in a target's table speaks of that target's kernels."""

    once_for_a_launch: ClassVar[bool] = False

    def wants(self, function: str) -> bool:
        met = self.context.targets | ({TENSORCORE} if TPU in self.context.targets else set())
        targets = {ANY, *met, TARGET_OF_MODULE.get(function.partition(".")[0], ANY)}
        tables = [by_subject(target, self.name) for target in targets]
        return any(function in table or (function in PRODUCTS and "product" in table) for table in tables)

    def visit_Call(self, call: Call) -> None:
        targets = _targets(call.trace)
        if self.stage is not Stage.LOWERING:  # A backend's own function checks its arguments wherever it is called.
            own = TARGET_OF_MODULE.get(call.name.partition(".")[0], ANY)
            targets += sorted({own, *(() if call.in_kernel else self.context.targets)} - set(targets))
        elif not _is_lowered(call):
            return
        self.check(call, call.name, lambda row, jax: subjects.of_call(call, jax, row.takes), targets)
        if call.name in PRODUCTS and (call.name in TRITON_DOTS or product_of(call)):
            self.check(call, "product", lambda row, jax: subjects.of_product(call))

    def visit_Allocation(self, op: Allocation) -> None:
        window = op.buffer.window
        if window is None or window.spec:
            self.check(op, "block" if window else "scratch", lambda row, jax: subjects.of_buffer(op))
        if window:
            self.check(op, "operand", lambda row, jax: subjects.of_buffer(op))

    def visit_Launched(self, op: Launched) -> None:
        self.check(op, "launch", lambda row, jax: subjects.of_launch(op))

    def check(
        self, op: Op, about: str, names: Callable[[Requirement, Version], Names], targets: Iterable[str] = ()
    ) -> None:
        """Report the first row that the operation fails, as JAX stops at its first error."""
        trace = op.body if type(op) is Launched else op.trace
        if self.stage is Stage.LOWERING and not (trace.finished and trace.backend):
            return
        for row, jax in _rows(self.name, about, tuple(targets or _targets(trace)), self.jax):
            subject = Subject(op, op.node, trace, names(row, jax), jax, self.context)
            if failure := _failure(row, Bindings(subject, {})):
                return self._report(row, failure)

    def _report(self, row: Requirement, bindings: Bindings) -> None:
        node = bindings.subject.node
        with contextlib.suppress(NotKnown):
            node = bindings.arg(parsed(row.at)).node if row.at else node
        related = [] if node is bindings.subject.node else [(bindings.subject.node, "used here")]
        key = (row, bindings.subject.op.launch and bindings.subject.op.launch.node if self.once_for_a_launch else node)
        message = qualified(bindings.text(row.says), f", so JAX raises {row.exception}")
        self.report(node, message, related=related if row.at.count(".declared") else (), dedupe_key=key)


class AccessRule(RequirementRule):
    """Also for the rows on stores and on single elements of arrays, which are too many for every rule to look at."""

    def visit_Store(self, op: Store) -> None:
        self.check(op, "store", lambda row, jax: subjects.of_access(op))

    def visit_ValueIndex(self, op: ValueIndex) -> None:
        if op.trace.tensorcore and takes_one_element(op) and op.is_lowered(op.result):
            self.check(op, "element", lambda row, jax: subjects.of_index(op))


def _failure(row: Requirement, bindings: Bindings) -> Bindings | None:
    """The first with which the row surely applies and surely is not met."""
    every = [bindings]
    if row.each:
        loop = parsed(row.each)
        assert isinstance(loop, ast.Compare)
        try:
            every = list(bindings.each(loop.left, loop.comparators[0]))
        except NotKnown:
            return None
    for each in every:
        try:
            if (not row.when or each.holds(parsed(row.when))) and not each.holds(parsed(row.needs)):
                return each
        except NotKnown:
            continue
    return None
