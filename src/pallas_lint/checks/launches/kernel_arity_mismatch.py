"""A kernel or pipeline body whose parameters do not match the Refs that it gets."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.checks.wording import between, counted, listed
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL, PL_KERNEL, TPU_PIPELINE, Launch
from pallas_lint.ir.objects import space_of
from pallas_lint.ir.ops import Arity, Build

_ROLES = {
    Role.PREFETCH: "scalar-prefetch operand",
    Role.INPUT: "input",
    Role.OUTPUT: "output",
    Role.SCRATCH: "scratch buffer",
}


def _breakdown(launch: Launch, given: int) -> str:
    counts = {role: launch.counts.get(role, 0) for role in _ROLES}
    parts = [counted(count, _ROLES[role]) for role, count in counts.items() if count]
    rest = given - sum(count or 0 for count in counts.values())
    if launch.is_pipeline and launch.kind != TPU_PIPELINE:
        parts, rest = ["the grid indices", *parts], rest - 1
    if rest > 0:
        parts.append(f"{rest} more")
    return f": {listed(parts)}" if parts else ""


class KernelArityMismatch(Rule):
    code, name = "PAL202", "kernel-arity-mismatch"
    stage = Stage.BINDING
    spoils = Spoils.WIRING

    def visit_Build(self, op: Build) -> None:
        scratch = op.built.arg("scratch_shapes") if op.built.kind in (PALLAS_CALL, PL_KERNEL) else None
        if scratch and space_of(scratch.value):
            self.report(
                scratch.node,
                "A single scratch type stands where JAX takes a list of them, so tracing raises TypeError; "
                "put it in square brackets",
            )

    def visit_Arity(self, call: Arity) -> None:
        launch = call.owner
        if call.caller not in ("kernel", "pipeline") or launch is None or call.fits:
            return
        name = launch.name if call.unpacked else call.function.name
        subject = f"{'Pipeline body' if launch.is_pipeline else 'Kernel'} `{name}`"
        if call.least <= call.given and (call.most is None or call.given <= call.most):
            names = listed([f"`{name}`" for name in call.missing_keywords])
            message = f"{subject} needs {names}, which the launch does not pass, so tracing raises TypeError"
            self.report(call.node, f"{message}; bind it with functools.partial")
            return
        takes = between(call.least, call.most, "argument" if launch.is_pipeline else "Ref")
        at_least = "at least " if None in (launch.counts.get(role, 0) for role in _ROLES) else ""
        advice = "add the missing parameter"
        if call.given < call.least:
            advice = "pass the missing operand, or remove the parameter or bind it with functools.partial"
        self.report(
            call.node,
            f"{subject} {'unpacks' if call.unpacked else 'takes'} {takes} but the launch passes {at_least}{call.given}"
            f"{_breakdown(launch, call.given)}; {advice}",
        )
