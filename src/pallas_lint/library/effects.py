"""What Pallas's other functions do to the Refs that they are given."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.kinds import Action
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Value
from pallas_lint.library.operands import result_of
from pallas_lint.library.refs import act_on

_ATOMICS = [
    f"{module}.atomic_{op}"
    for module in ("pl", "plgpu", "pltriton")
    for op in "add max min and or xor xchg cas".split()
]

# The leading parameters of each function, as `name:action`. A Ref anywhere else is out of sight from then on.
EFFECTS = {
    **dict.fromkeys(_ATOMICS, "ref:update"),
    "pl.semaphore_read": "sem_or_view:sync",
    "pl.debug_print": "",
    "pltpu.touch": "ref:read",
    "plgpu.async_prefetch": "ref:sync",
    "plsc.store_scatter": "ref:write",
}
_GIVE_AN_ARRAY = ("pl.semaphore_read", *(name for name in _ATOMICS if "plgpu" not in name))


@models(" ".join(EFFECTS))
def _act(t: Tracer, call: Call) -> Value:
    handled = []
    for position, entry in enumerate(EFFECTS[call.name].split()):
        name, _, action = entry.partition(":")
        if arg := call.args.arg(name, position):
            handled.append(arg)
            act_on(t, arg.value, Action(action), call.name, call.node)
    t.escape([arg.value for arg in call.args if arg not in handled])
    return result_of(t, call, None, None, []) if call.name in _GIVE_AN_ARRAY else None
