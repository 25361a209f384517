"""A copy is awaited on a regular semaphore, or a plain signal or wait gets a DMA semaphore."""

from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.sync.signals import is_private, plain_uses, semaphore_type
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.declared_refs import declaration_of
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir import ops
from pallas_lint.ir.copies import SignalWait
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.ir.values import Arg
from pallas_lint.settings import TPU
from pallas_lint.syntax.editor import Editor


class WrongSemaphoreType(Rule):
    code, name = "PAL320", "wrong-semaphore-type"
    spoils = Spoils.EFFECTS
    calls = ("pl.semaphore_signal", "pl.semaphore_wait")

    def visit_SignalWait(self, wait: SignalWait) -> None:
        if wait.copy:
            self._check(wait, wait.signal, "a copy's wait", "DMA")

    def visit_Call(self, call: ops.Call) -> None:
        if signal := call.args.arg("sem_or_view", 0):
            self._check(call, signal, f"`{call.name}`", "REGULAR")

    def _check(self, op: ops.Op, signal: Arg, user: str, wanted: str) -> None:
        if type(signal.value) is not Ref or op.trace.backend != TPU:
            return
        declared = semaphore_type(signal.value)
        if declared is None or (declared == "DMA") == (wanted == "DMA"):
            return
        buffer = signal.value.buffer
        plain = plain_uses(buffer)
        is_mixed = 0 < len(plain) < len(buffer.log)

        def fix(edit: Editor) -> None:
            node = buffer.origin.node
            member = node.func if isinstance(node, cst.Call) else node
            if is_mixed or not is_private(signal.value) or not _is_declared_alone(buffer, op):
                return
            if isinstance(member, cst.Attribute) and member.attr.value == declared and self.context.source.span(member):
                edit.replace(member.attr, wanted)
                _assume_one_purpose(edit, buffer, op, wanted)

        advice = "use a second semaphore here, a" if is_mixed else "declare it as"
        self.report(
            signal.node,
            f"{named(signal)} is a {declared} semaphore, which JAX refuses for {user}; {advice} "
            f"`pltpu.SemaphoreType.{wanted}`",
            related=[(buffer.origin.node, "declared here")],
            fix=fix,
            dedupe_key=(buffer.origin.node, buffer.name),
        )


def _assume_one_purpose(edit: Editor, buffer: Buffer, op: ops.Op, wanted: str) -> None:
    """The declaration serves one function, which gives the semaphore only to calls that want this type."""
    declared = declaration_of(buffer, op)
    if declared is None or buffer.parameter is None:
        return edit.unsafe()
    edit.assume(declared.body)
    edit.only_for(buffer.origin.node, declared.call)
    calls = [call for call in op.trace.of_type(ops.Call) if ("semaphore_" in call.name) == (wanted == "REGULAR")]
    edit.only_for(buffer.parameter, *(call.node for call in calls if call.name.startswith(("pl.", "pltpu."))))


def _is_declared_alone(buffer: Buffer, op: ops.Op) -> bool:
    others = (made.buffer for made in op.trace.of_type(ops.Allocation) if made.buffer is not buffer)
    return all(other.origin.node is not buffer.origin.node for other in others)
