"""Rules that look a kernel's operations up in the table of what each backend lowers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import ClassVar

import libcst as cst

from pallas_lint.checks.base import Fixer, Rule
from pallas_lint.checks.operations.calls import fails_for, operand_of, takes_traced_values
from pallas_lint.checks.operations.indices import Cut, cuts_of, is_traced_here
from pallas_lint.data.limits import LAST_WITH_TRITON
from pallas_lint.data.operations import Failure, failures, is_listed
from pallas_lint.data.operations_rewrites import rewrite
from pallas_lint.model.dtypes import BOOL
from pallas_lint.model.events import Call, Event, ValueIndex, ValueUpdate
from pallas_lint.model.values import Value
from pallas_lint.settings import MOSAIC_GPU, TPU, TRITON, JaxVersion, show_version

TITLES = {TPU: "TPU", MOSAIC_GPU: "Mosaic GPU", TRITON: "Triton"}
TRITON_PARAMS = ("pltriton.CompilerParams", "pltriton.TritonCompilerParams")
OPERATORS = {"jnp.matmul": "`@`", "jnp.power": "`**` with this exponent", "jnp.floor_divide": "`//` on floats"}
QUALIFIERS = {
    "exact": " with `approximate=False`",
    "floats": " of floats",
    "integers": " of integers",
    "booleans": " of booleans",
    "unsigned": " of unsigned integers",
    "mirrored": " in a mirroring mode",
    "real exponent": " with this exponent",
    "traced shift": " by a traced shift",
}


class LoweringRule(Rule):
    """A rule on what one backend does when it lowers a kernel."""

    backend: ClassVar[str]

    def wants(self, function: str) -> bool:
        return is_listed(function) if self.calls is None else function in self.calls

    @property
    def _release(self) -> JaxVersion:
        """The release whose lowering is looked up."""
        is_past = self.backend == TRITON and self.jax.number > LAST_WITH_TRITON
        return self.jax._replace(number=LAST_WITH_TRITON) if is_past else self.jax

    def on_backend(self, event: Event) -> bool:
        trace = event.trace
        return trace.backend == self.backend and trace.finished and (self.backend != TPU or trace.tensorcore)

    def lowers(self, event: Event, result: Value) -> bool:
        return self.on_backend(event) and event.is_lowered(result)

    def failures(self, event: Event, function: str) -> tuple[Failure, ...]:
        targets: tuple[str, ...] = (self.backend,)
        if self.backend == MOSAIC_GPU:
            targets = (event.trace.semantics,) if event.trace.semantics else ("Lane", "Warpgroup")
        return failures(function, targets, self._release.number)

    def refuse(self, event: Event, subject: str, failure: Failure, advice: str, fix: Fixer | None = None) -> None:
        version = "" if failure.every_version else f" in {self._release}"
        cause = f" (no rule for the primitive `{failure.primitive}`)" if failure.primitive else ""
        upgrade = f", or use JAX {show_version(failure.lowers_in)}" if failure.lowers_in else ""
        message = f"{TITLES[self.backend]} cannot lower {subject}{version}{cause}; {advice}{upgrade}"
        once: Hashable = None
        if isinstance(event, ValueIndex):  # Taking one array apart, as into even and odd columns, is one mistake.
            once = event.array.node
        elif failure.primitive in ("random_seed", "random_wrap"):  # Every draw fails because keys do.
            once = event.trace
        self.report(event.node, message, fix=fix, once=once)

    def check_call(self, event: Call) -> None:
        if not self.on_backend(event):
            return
        failure = next((each for each in self.failures(event, event.name) if fails_for(each, event)), None)
        if failure is None or not event.is_lowered(event.result) or not takes_traced_values(event):
            return
        subject = f"`{event.name}`{QUALIFIERS.get(failure.when, '')}"
        if event.spelling == "operator":
            subject = OPERATORS.get(event.name, subject)
        operand = operand_of(event)
        name = operand.node.value if operand and isinstance(operand.node, cst.Name) else "x"
        advice = rewrite(event.name, self.backend, name)
        if failure.when == "stable" and failure.primitive is None and self.backend == TPU:
            advice = "pass `is_stable=False`"
        self.refuse(event, subject, failure, advice)

    def check_update(self, event: ValueUpdate) -> None:
        if not self.lowers(event, event.result) or not is_traced_here(event.array, event):
            return
        function = f"array.at[].{event.method}"
        if not all(pick.is_whole for pick in event.indexing.picks):  # That fails sooner, on a captured constant.
            for failure in self.failures(event, function):
                self.refuse(event, f"`.at[...].{event.method}` on an array", failure, rewrite(function, self.backend))

    def failing_cut(self, event: ValueIndex, *kinds: str) -> tuple[Cut, Failure] | tuple[None, None]:
        """The first part of an array's index that cannot be lowered. With `kinds`, it must be one of them."""
        if self.lowers(event, event.result) and is_traced_here(event.array, event):
            rows = self.failures(event, "mask[]") if event.array.dtype == BOOL else ()
            known = {failure.when: failure for failure in (*self.failures(event, "array[]"), *rows)}
            for cut in cuts_of(event.indexing, event.facts):
                failure = known.get(cut.kind)
                if failure and (not cut.spared_as & failure.spares or (self.strict and not cut.surely_spared)):
                    return (cut, failure) if not kinds or cut.kind in kinds else (None, None)
        return None, None
