"""`with` statements, and the context managers of the user and of JAX."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from pallas_lint.interpreter.environments import ContextManager, Environment
from pallas_lint.interpreter.python.functions import enter
from pallas_lint.interpreter.python.targets import assign
from pallas_lint.interpreter.tracer import STATEMENTS, Tracer, handles
from pallas_lint.ir import ops
from pallas_lint.ir.values import Arg, Instance, Native, Value
from pallas_lint.syntax.walk import last_name, walk

_EXPECTS_AN_ERROR = ("raises", "assertRaises", "assert_raises", "expectedFailure")
_FORCE_AN_INTERPRETER = ("force_tpu_interpret_mode", "force_gpu_interpret_mode")


@handles(STATEMENTS, cst.With)
def _with(t: Tracer, node: cst.With, scope: Environment, position: int = 0) -> object:
    if position == len(node.items):
        return t.run(node.body.body, scope)
    item = node.items[position]
    manager, name = t.eval(item.item, scope), last_name(item.item)

    def body(entered: Value) -> object:
        if item.asname:
            assign(t, item.asname.name, Arg(entered, item.item), scope)
        return _with(t, node, scope, position + 1)

    if type(manager) is Native:
        t.emit(ops.Enter(item.item, manager))
    if type(manager) is ContextManager:
        return _around_yield(t, manager, body)
    if name.startswith(_EXPECTS_AN_ERROR):
        with t.mute():
            body(t.unknown(manager))
        return None
    if type(manager) is Instance:
        signal = body(t.apply(t.attribute(manager, "__enter__", item), item.item))
        t.apply(t.attribute(manager, "__exit__", item), item.item, None, None, None)
        return signal
    with t.using(
        eager=t.eager or name == "ensure_compile_time_eval",
        forces_interpreter=t.forces_interpreter or name in _FORCE_AN_INTERPRETER,
        caught=t.caught | set(map(last_name, walk(item.item))) if name == "suppress" else t.caught,
    ):
        return body(t.unknown(manager))


def _around_yield(t: Tracer, manager: ContextManager, body: Callable[[Value], object]) -> object:
    signals: list[object] = []
    frame, explores_branches = t.frame, t.explores_branches

    def on_yield(entered: Value) -> None:
        with t.using(frame=frame, explores_branches=explores_branches):
            signals.append(body(entered))

    enter(t, manager.function, manager.args, explores_branches and t.trace.is_kernel, on_yield)
    return signals[0] if signals else body(t.fresh())
