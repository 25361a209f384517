"""Semaphores, barriers, and a GPU's asynchronous products and accesses to TMEM."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.copies import AsyncStart, GroupWait, Queue, Signal, SignalWait
from pallas_lint.ir.kinds import Action, Role, Space
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Buffer, Ref
from pallas_lint.ir.values import Arg, Value
from pallas_lint.library.copies import condition_of, operands_of
from pallas_lint.library.operands import as_size, dims_of, dtype_of
from pallas_lint.library.refs import act_on

_WAITS = {
    "plgpu.wait_smem_to_gmem": Queue.STORES,
    "plgpu.wait_gmem_to_smem": Queue.LOADS,
    "plgpu.wgmma_wait": Queue.WGMMA,
    "plgpu.wait_load_tmem": Queue.TMEM_LOADS,
    "plgpu.commit_tmem": Queue.TMEM_STORES,
}
# For each function: its queue, and its leading parameters as `name:action`.
_STARTS = {
    "plgpu.wgmma": (Queue.WGMMA, "acc:update a:read b:read"),
    "plgpu.tcgen05_mma": (Queue.TENSOR_CORE, "acc:write a:read b:read barrier:sync"),
    "plgpu.async_load_tmem": (Queue.TMEM_LOADS, "src:read"),
    "plgpu.async_store_tmem": (Queue.TMEM_STORES, "ref:write"),
    **dict.fromkeys(
        (f"plgpu.async_copy_{what}_to_tmem" for what in ("smem", "scales", "sparse_metadata")),
        (Queue.TENSOR_CORE, "smem_ref:read tmem_ref:write"),
    ),
}


def _counter(t: Tracer, call: Call, name: str) -> Arg:
    """The semaphore or barrier that a function takes first. Nothing is known of what it does to another Ref."""
    (counter,) = operands_of(call, name)
    act_on(t, counter.value, Action.SYNC, call.name, call.node)
    t.escape([arg.value for arg in call.args if arg is not counter])
    return counter


@models("pl.semaphore_signal")
def _semaphore_signal(t: Tracer, call: Call) -> None:
    is_remote = any(call.args.get(name) is not None for name in ("device_id", "core_index"))
    t.emit(Signal(call.node, _counter(t, call, "sem_or_view"), call.args.get("inc", 1, 1), is_remote=is_remote))


@models("pl.semaphore_wait")
def _semaphore_wait(t: Tracer, call: Call) -> None:
    amount = call.args.get("value", 1, call.args.get("dec", None, 1))
    takes = call.args.get("decrement", None, True) is True
    t.emit(SignalWait(call.node, _counter(t, call, "sem_or_view"), amount=amount if takes else None))


@models("pltpu.get_barrier_semaphore")
def _barrier_semaphore(t: Tracer, call: Call) -> Value:
    for buffer in t.trace.buffers:
        if buffer.role is Role.BARRIER:
            return Ref.whole(buffer)
    buffer = Buffer(Role.BARRIER, Arg(None, call.node), None, Space.SEMAPHORE, "the barrier semaphore", dims=())
    t.trace.buffers.append(buffer)
    return Ref.whole(buffer)


@models("plgpu.barrier_arrive plgpu.barrier_wait plgpu.barrier_arrive_and_wait")
def _barrier(t: Tracer, call: Call) -> None:
    barrier = _counter(t, call, "barrier")
    if "arrive" in call.name:
        t.emit(Signal(call.node, barrier, predicate=condition_of(t, call.args.get("predicate"))))
    if "wait" in call.name:
        t.emit(SignalWait(call.node, barrier, amount=1))


@models("plgpu.tcgen05_commit_arrive")
def _commit_arrive(t: Tracer, call: Call) -> None:
    barrier, predicate = _counter(t, call, "barrier"), condition_of(t, call.args.get("predicate"))
    t.emit(Signal(call.node, barrier, 1, predicate, call.args.get("collective_axis", 1) is not None, Queue.TENSOR_CORE))


@models(" ".join(_WAITS))
def _wait(t: Tracer, call: Call) -> None:
    t.escape([arg.value for arg in call.args])
    t.emit(GroupWait(call.node, _WAITS[call.name], as_size(t, call.args.get("n", 0, 0))))


def _contents(t: Tracer, call: Call, source: Value) -> Array:
    is_known = type(source) in (Ref, Array)
    result = t.array(dims_of(t, source) if is_known else None, dtype_of(t, source)[0] if is_known else None, call.node)
    result.op = call
    return result


@models("plgpu.wgmma_accumulator_load")
def _accumulator_load(t: Tracer, call: Call) -> Value:
    accumulator = call.args.get("acc", 0)
    act_on(t, accumulator, Action.READ, call.name, call.node)
    if (keep := call.args.get("wait_n", None, 0)) is not None:
        t.emit(GroupWait(call.node, Queue.WGMMA, as_size(t, keep)))
    return _contents(t, call, accumulator)


@models(" ".join(_STARTS))
def _start(t: Tracer, call: Call) -> Value:
    queue, parameters = _STARTS[call.name]
    operands: dict[Arg, Action] = {}
    for position, entry in enumerate(parameters.split()):
        name, _, action = entry.partition(":")
        if arg := call.args.arg(name, position):
            operands[arg] = Action(action)
            act_on(t, arg.value, operands[arg], call.name, call.node)
    t.escape([arg.value for arg in call.args if arg not in operands])

    def refs(wanted: Action) -> tuple[Ref, ...]:
        return tuple(arg.value for arg, action in operands.items() if action is wanted and type(arg.value) is Ref)

    # A `wgmma` ends when its accumulator is read, which must be in sight.
    is_followed = queue is not Queue.WGMMA or any(ref.buffer.space is Space.ACC for ref in refs(Action.UPDATE))
    t.emit(AsyncStart(call.node, call.name, queue, refs(Action.READ) if is_followed else (), refs(Action.WRITE)))
    for arg, done in operands.items():
        if done is Action.SYNC and arg.value is not None:
            t.emit(Signal(call.node, arg, is_remote=call.args.get("collective_axis") is not None, queue=queue))
    if queue is not Queue.TMEM_LOADS:
        return None
    return t.fresh(may_be_traced=True) if call.args.arg("reduce") else _contents(t, call, call.args.get("src", 0))
