"""Asynchronous copies, and the descriptors that wait for them."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import ATTRIBUTES, Tracer, handles, models
from pallas_lint.ir.copies import Copy, CopyKind, CopyMade, CopyStart, GroupCommit, SignalWait, SmemCommit
from pallas_lint.ir.kinds import Action, Role, Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Buffer, Ref
from pallas_lint.ir.values import Arg, Args, Native, Value, is_known_sequence
from pallas_lint.library.operands import scalar_term
from pallas_lint.library.refs import act_on
from pallas_lint.symbolic.conditions import Condition, as_condition
from pallas_lint.symbolic.symbols import SymExpr

# The semaphores that each method of a descriptor waits on: the first signals the read, the last the write.
_WAITS = {
    "wait": slice(None),
    "wait_send": slice(1),
    "wait_read": slice(1),
    "wait_recv": slice(-1, None),
    "wait_write": slice(-1, None),
}


def operands_of(call: Call, *names: str) -> list[Arg]:
    """The leading arguments; one that is not given is None."""
    return [call.args.arg(name, position) or Arg(None, call.node) for position, name in enumerate(names)]


def _start(t: Tracer, copy: Copy, node: cst.CSTNode, predicate: Condition = True) -> None:
    copy.started = True
    act_on(t, copy.source.value, Action.READ, copy.call.name, node)
    act_on(t, copy.destination.value, Action.WRITE, copy.call.name, node)
    act_on(t, [arg.value for arg in copy.signals], Action.SYNC, copy.call.name, node)
    t.emit(CopyStart(node, copy, predicate))


@models("pltpu.make_async_copy pltpu.async_copy pltpu.make_async_remote_copy pltpu.async_remote_copy")
def _describe(t: Tracer, call: Call) -> Value:
    is_remote = "remote" in call.name
    operands = operands_of(call, "src_ref", "dst_ref", *(("send_sem", "recv_sem") if is_remote else ("sem",)))
    t.escape([arg.value for arg in call.args if arg not in operands])
    source, destination, *signals = operands
    if (sending := call.args.keywords.get("src_sem")) and sending.value is not None:
        signals.insert(0, sending)
    handle = Ref.whole(Buffer(Role.UNKNOWN, Arg(None, call.node)))
    t.trace.buffers.append(handle.buffer)
    copy = Copy(call, CopyKind.REMOTE if is_remote else CopyKind.LOCAL, source, destination, tuple(signals), handle)
    t.emit(CopyMade(call.node, copy))
    if "make_" not in call.name:
        _start(t, copy, call.node)
    return copy


@models("pltpu.sync_copy")
def _sync_copy(t: Tracer, call: Call) -> None:
    source, destination = operands_of(call, "src_ref", "dst_ref")
    pairs = [(source, destination)]
    if (
        is_known_sequence(sources := source.value)
        and is_known_sequence(targets := destination.value)
        and len(sources) == len(targets)
    ):
        pairs = list(zip(source.items(), destination.items(), strict=True))
    for pair in pairs:
        _start(t, t.emit(CopyMade(call.node, Copy(call, CopyKind.SYNC, *pair))).copy, call.node)


@handles(ATTRIBUTES, Copy)
def _method(t: Tracer, copy: Copy, name: str, node: cst.CSTNode) -> Value:
    def call(args: Args) -> None:
        t.emit(Call(args.node, f"copy.{name}", args.after(Args.of(node, copy)), Spelling.METHOD))
        if name == "start":
            return _start(t, copy, args.node)
        copy.awaited = True
        for signal in copy.signals[_WAITS[name]]:
            act_on(t, signal.value, Action.SYNC, name, args.node)
            t.emit(SignalWait(args.node, signal, copy))

    if name in ("src_ref", "dst_ref"):
        return (copy.source if name == "src_ref" else copy.destination).value
    return Native("method", node, call, (copy,)) if name == "start" or name in _WAITS else t.unknown(copy)


def condition_of(t: Tracer, predicate: Value) -> Condition:
    """When an operation with this `predicate` argument happens."""
    t.escape(predicate)
    if type(predicate) is Array:
        return as_condition(scalar_term(t, predicate))
    if isinstance(predicate, int | SymExpr):
        return as_condition(predicate)
    return predicate is None or t.fresh("bool", may_be_traced=True)


@models("plgpu.copy_gmem_to_smem")
def _load(t: Tracer, call: Call) -> None:
    source, destination, barrier = operands_of(call, "src", "dst", "barrier")
    signals = () if barrier.value is None else (barrier,)
    copy = t.emit(CopyMade(call.node, Copy(call, CopyKind.LOAD, source, destination, signals))).copy
    _start(t, copy, call.node, condition_of(t, call.args.get("predicate")))


@models("plgpu.copy_smem_to_gmem")
def _store(t: Tracer, call: Call) -> None:
    source, destination = operands_of(call, "src", "dst")
    copy = t.emit(CopyMade(call.node, Copy(call, CopyKind.STORE, source, destination))).copy
    _start(t, copy, call.node, condition_of(t, call.args.get("predicate", 2)))
    if call.args.get("commit_group", None, True) is not False:
        t.emit(GroupCommit(call.node))


@models("plgpu.commit_smem_to_gmem_group")
def _commit_group(t: Tracer, call: Call) -> None:
    t.emit(GroupCommit(call.node))


@models("plgpu.commit_smem")
def _commit_smem(t: Tracer, call: Call) -> None:
    t.emit(SmemCommit(call.node))
