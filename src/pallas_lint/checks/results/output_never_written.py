from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.accumulators import writes
from pallas_lint.analyses.coverage import is_dropped
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.ops import Call, Launched, Store
from pallas_lint.ir.traced import Buffer
from pallas_lint.ir.values import Value, function_of
from pallas_lint.settings import TPU
from pallas_lint.syntax.walk import walk


def _is_deleted(name: str, kernel: Value) -> bool:
    """`del o_ref` says that the output is a dummy."""
    function = function_of(kernel)
    targets = (node.target for node in walk(function.node) if isinstance(node, cst.Del)) if function else ()
    return any(isinstance(node, cst.Name) and node.value == name for target in targets for node in walk(target))


def _is_stub(kernel: Value) -> bool:
    """A body of `...` waits for a subclass to fill it in."""
    function = function_of(kernel)
    if function is None or not isinstance(function.node, cst.FunctionDef):
        return False
    last = function.node.body.body[-1]
    statement = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
    return isinstance(statement, cst.Expr) and isinstance(statement.value, cst.Ellipsis)


def _stays_in_vmem(op: Launched, output: Buffer) -> bool:
    """Whether an aliased array may lie in VMEM as a whole, where the kernel works on it in place."""
    window = output.window
    if window and window.whole and window.spec and window.spec.get("memory_space") is not None:
        return True
    return any(call.name == "pltpu.with_memory_space_constraint" for call in op.trace.of_type(Call))


def _may_stay_unwritten(op: Launched, buffer: Buffer) -> bool:
    launch = op.owner
    if buffer.space is Space.SEMAPHORE or 0 in (buffer.shape or ()) or is_dropped(buffer):
        return True
    if buffer.aliased:  # It keeps its input, but for a block that a TPU copies out of VMEM.
        is_copied_out = op.body.backend == TPU and buffer.space is Space.VMEM and not _stays_in_vmem(op, buffer)
        return not is_copied_out or launch.get("interpret") is True
    # A kernel that touches nothing is the way to allocate memory without filling it.
    allocates = buffer.space in (Space.HBM, Space.GMEM) and not any(other.log for other in launch.buffers)
    is_dummy = buffer.name.startswith("_") or _is_deleted(buffer.name, launch.kernel.value)
    return allocates or is_dummy or _is_stub(launch.kernel.value)


class OutputNeverWritten(Rule):
    code, name = "PAL216", "output-never-written"
    stage = Stage.RESULT

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        for buffer in launch.with_role(Role.OUTPUT) if op.body.finished else ():
            key = launch.node, buffer.key
            if writes(buffer) or not buffer.is_seen_whole or _may_stay_unwritten(op, buffer):
                self.refute(key)
                continue
            advice = "store the result in it"
            if written := next(
                (other for other in launch.with_role(Role.INPUT) if Store in map(type, other.log)), None
            ):
                advice = f"`{written.name}` is written but is an input, so list the Refs as inputs, outputs, scratch"
            elif buffer.aliased:
                advice = "an alias does not fill a block in VMEM, so copy the input to it"
            name = (
                f"`{buffer.name}`" if buffer.parameter else f"number {buffer.position}" * (buffer.position is not None)
            )
            self.report(
                buffer.parameter or launch.kernel.node,
                f"`{launch.name}` never writes its output {name}, so the result is whatever the memory held; {advice}",
                on_all_paths=key,
                about=buffer,
            )
