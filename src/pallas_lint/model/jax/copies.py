"""Asynchronous copies, and the functions that wait for them."""

from __future__ import annotations

from dataclasses import dataclass

import libcst as cst

from pallas_lint.model.events import Call
from pallas_lint.model.jax.refs import act_on
from pallas_lint.model.tracer import ATTRIBUTES, Tracer, handles, models
from pallas_lint.model.values import Args, Native, Value


@dataclass(eq=False)
class Copy:
    """A TPU copy descriptor."""

    call: Call
    holds: tuple[Value, ...]  # Source, destination, then the semaphores.


def _start(t: Tracer, copy: Copy, node: cst.CSTNode) -> None:
    source, destination, *semaphores = copy.holds
    act_on(t, source, "read", copy.call.name, node)
    act_on(t, destination, "write", copy.call.name, node)
    act_on(t, semaphores, "sync", copy.call.name, node)


@models("pltpu.make_async_copy pltpu.async_copy pltpu.sync_copy pltpu.make_async_remote_copy pltpu.async_remote_copy")
def _describe(t: Tracer, call: Call) -> Value:
    names = ("send_sem", "recv_sem") if "remote" in call.name else ("sem",)
    copy = Copy(call, tuple(call.args.get(name, i) for i, name in enumerate(("src_ref", "dst_ref", *names))))
    t.escape(call.args.get("device_id", 4))
    if "make_" not in call.name:
        _start(t, copy, call.node)
    return None if call.name == "pltpu.sync_copy" else copy


@handles(ATTRIBUTES, Copy)
def _method(t: Tracer, copy: Copy, name: str, node: cst.CSTNode) -> Value:
    def call(args: Args) -> None:
        if name == "start":
            _start(t, copy, args.node)
        else:
            act_on(t, copy.holds[2:], "sync", name, args.node)

    return Native("method", node, call, (copy,)) if name.startswith(("start", "wait")) else t.unknown(copy)


@models("plgpu.copy_gmem_to_smem plgpu.copy_smem_to_gmem")
def _gpu_copy(t: Tracer, call: Call) -> None:
    act_on(t, call.args.get("src", 0), "read", call.name, call.node)
    act_on(t, call.args.get("dst", 1), "write", call.name, call.node)
    act_on(t, call.args.get("barrier", 2), "sync", call.name, call.node)
    t.escape(call.args.get("predicate"))


@models("plgpu.barrier_wait plgpu.barrier_arrive plgpu.commit_smem plgpu.wait_smem_to_gmem")
def _synchronise(t: Tracer, call: Call) -> None:
    act_on(t, call.args.get("barrier", 0), "sync", call.name, call.node)
