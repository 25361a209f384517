"""An array of semaphores, or a value read from one, stands where one semaphore is needed."""

from __future__ import annotations

from functools import partial

import libcst as cst

from pallas_lint.analyses.sync.signals import semaphore_type
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import written
from pallas_lint.checks.declared_refs import assume_one_ref
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyStart, SignalWait
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import Arg
from pallas_lint.settings import TPU
from pallas_lint.symbolic.algebra import show
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code


class SemaphoreArrayNotIndexed(Rule):
    code, name = "PAL321", "semaphore-array-not-indexed"
    spoils = Spoils.EFFECTS
    calls = ("pl.semaphore_signal", "pl.semaphore_wait")

    def visit_CopyStart(self, start: CopyStart) -> None:
        for signal in start.copy.signals:
            self._check(start, signal)

    def visit_SignalWait(self, wait: SignalWait) -> None:
        self._check(wait, wait.signal)

    def visit_Call(self, call: ops.Call) -> None:
        if signal := call.args.arg("sem_or_view", 0):
            self._check(call, signal)

    def _check(self, op: ops.Op, signal: Arg) -> None:
        value = signal.value
        if op.trace.backend != TPU:
            return
        if type(value) is Ref and semaphore_type(value) and value.shape:
            indices = ", ".join("ijklmn"[: len(value.shape)])
            self.report(
                signal.node,
                f"{written(signal)} is an array of semaphores of shape {show(value.shape)}, and JAX takes only "
                f"one here; pick it with `.at[{indices}]`",
            )
        elif type(value) is Array and type(load := value.op) is ops.Load and semaphore_type(load.ref):
            node = load.node
            if isinstance(node, cst.Subscript):
                array = code(node.value)
                self.report(
                    node,
                    f"`{code(node)}` reads from the semaphores, and JAX needs a Ref to one of them; write "
                    f"`{array}.at{code(node)[len(array) :]}`",
                    fix=partial(_take_a_view, node, load),
                )


def _take_a_view(node: cst.Subscript, load: ops.Load, edit: Editor) -> None:
    edit.suffix(node.value, ".at")
    assume_one_ref(edit, node.value, load.ref, load)
    if not isinstance(edit.source.parent(node), cst.Arg):
        edit.unsafe()  # Other code may want the value that was read.
