"""Rules that look a kernel's operations up in the table of what each backend lowers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import ClassVar

import libcst as cst

from pallas_lint.checks.base import Fixer, Rule
from pallas_lint.checks.operations.calls import fails_for, operand_of, takes_traced_values
from pallas_lint.checks.operations.indices import Cut, cuts_of, is_traced_here
from pallas_lint.data.limits import LAST_WITH_TRITON
from pallas_lint.data.operations import Unlowered, failures, is_listed
from pallas_lint.data.operations_rewrites import rewrite
from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call, Op, ValueIndex, ValueUpdate
from pallas_lint.ir.values import Value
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

    def on_backend(self, op: Op) -> bool:
        trace = op.trace
        return trace.backend == self.backend and trace.finished and (self.backend != TPU or trace.tensorcore)

    def lowers(self, op: Op, result: Value) -> bool:
        return self.on_backend(op) and op.is_lowered(result)

    def failures(self, op: Op, function: str) -> tuple[Unlowered, ...]:
        targets: tuple[str, ...] = (self.backend,)
        if self.backend == MOSAIC_GPU:
            targets = (op.trace.semantics,) if op.trace.semantics else ("Lane", "Warpgroup")
        return failures(function, targets, self._release.number)

    def refuse(self, op: Op, subject: str, failure: Unlowered, advice: str, fix: Fixer | None = None) -> None:
        version = "" if failure.every_version else f" in {self._release}"
        cause = f" (no rule for the primitive `{failure.primitive}`)" if failure.primitive else ""
        upgrade = f", or use JAX {show_version(failure.lowers_in)}" if failure.lowers_in else ""
        message = f"{TITLES[self.backend]} cannot lower {subject}{version}{cause}; {advice}{upgrade}"
        dedupe_key: Hashable = None
        if isinstance(op, ValueIndex):  # Taking one array apart, as into even and odd columns, is one mistake.
            dedupe_key = op.array.node
        elif failure.primitive in ("random_seed", "random_wrap"):  # Every draw fails because keys do.
            dedupe_key = op.trace
        self.report(op.node, message, fix=fix, dedupe_key=dedupe_key)

    def check_call(self, op: Call) -> None:
        if not self.on_backend(op):
            return
        failure = next((each for each in self.failures(op, op.name) if fails_for(each, op)), None)
        if failure is None or not op.is_lowered(op.result) or not takes_traced_values(op):
            return
        subject = f"`{op.name}`{QUALIFIERS.get(failure.when, '')}"
        if op.spelling is Spelling.OPERATOR:
            subject = OPERATORS.get(op.name, subject)
        operand = operand_of(op)
        name = operand.node.value if operand and isinstance(operand.node, cst.Name) else "x"
        advice = rewrite(op.name, self.backend, name)
        if failure.when == "stable" and failure.primitive is None and self.backend == TPU:
            advice = "pass `is_stable=False`"
        self.refuse(op, subject, failure, advice)

    def check_update(self, op: ValueUpdate) -> None:
        if not self.lowers(op, op.result) or not is_traced_here(op.array, op):
            return
        function = f"array.at[].{op.method}"
        if not all(pick.is_whole for pick in op.indexing.picks):  # That fails sooner, on a captured constant.
            for failure in self.failures(op, function):
                self.refuse(op, f"`.at[...].{op.method}` on an array", failure, rewrite(function, self.backend))

    def failing_cut(self, op: ValueIndex, *kinds: str) -> tuple[Cut, Unlowered] | tuple[None, None]:
        """The first part of an array's index that cannot be lowered. With `kinds`, it must be one of them."""
        if self.lowers(op, op.result) and is_traced_here(op.array, op):
            rows = self.failures(op, "mask[]") if op.array.dtype == BOOL else ()
            known = {failure.when: failure for failure in (*self.failures(op, "array[]"), *rows)}
            for cut in cuts_of(op.indexing, op.constraints):
                failure = known.get(cut.kind)
                if failure and (not cut.spared_as & failure.spares or (self.strict and not cut.surely_spared)):
                    return (cut, failure) if not kinds or cut.kind in kinds else (None, None)
        return None, None
