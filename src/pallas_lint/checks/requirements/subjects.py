"""What a requirement can be about, and the names that it may then use."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import libcst as cst

from pallas_lint.checks.base import Context
from pallas_lint.checks.requirements.facts import FACTS
from pallas_lint.checks.requirements.logic import NotKnown, known
from pallas_lint.data import api
from pallas_lint.data.devices import devices_of, roomiest_gpu
from pallas_lint.ir.contractions import contraction
from pallas_lint.ir.copies import Copy
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import GPU_KERNEL, Launch, Trace
from pallas_lint.ir.ops import Allocation, Call, Launched, Op, Store, ValueIndex
from pallas_lint.ir.traced import Ref, is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Obj, Value
from pallas_lint.settings import MOSAIC_GPU, TPU, Version
from pallas_lint.versions.config_flags import enables_x64

Names = Callable[[str], Arg | None]  # None for what is not given.


class Subject(NamedTuple):
    """An operation as a row sees it. `trace` is the kernel that it belongs to."""

    op: Op
    node: cst.CSTNode
    trace: Trace
    names: Names
    jax: Version
    context: Context

    def name(self, name: str) -> Arg:
        if name in CONTEXT:
            return Arg(CONTEXT[name](self), self.node)
        return self.names(name) or Arg(None, self.node)

    def field(self, owner: str, name: str) -> Arg:
        """A fact of the device, a compiler parameter, or an argument of the launch or of its GPU mesh."""
        if owner == "device":
            return Arg(device_facts(self.context.settings.device)[name], self.node)
        launch = known(self.trace.launch)
        if owner == "params":
            return launch.param(name) or Arg(None, self.node)
        mesh = launch.mesh
        if launch.kind != GPU_KERNEL and is_obj(mesh, "plgpu.Mesh"):
            return mesh.arg(name) or Arg(None, self.node)
        return known(launch if launch.kind == GPU_KERNEL else None).arg(name) or Arg(None, self.node)


def in_warp(op: Op) -> bool | None:
    """Whether each warp runs the operation by itself; None if unseen code calls it."""
    kinds = {region.kind for region in op.regions}
    return RegionKind.WARPS in kinds or (None if RegionKind.UNKNOWN in kinds or op.trace.launch is None else False)


def _tensorcores(launch: Launch) -> Value:
    mesh = launch.mesh
    return known(mesh.get("num_cores") if is_obj(mesh, "pltpu.TensorCoreMesh") else None)


CONTEXT: dict[str, Callable[[Subject], Value]] = {
    "function": lambda subject: subject.op.name if type(subject.op) is Call else None,
    "semantics": lambda subject: known(subject.trace.semantics),
    "core": lambda subject: known(subject.trace.core).name,
    "cores": lambda subject: _tensorcores(known(subject.trace.launch)),
    "x64": lambda subject: known(enables_x64(subject.context.source) or None),
    "in_warp": lambda subject: known(in_warp(subject.op)),
}


@functools.cache
def device_facts(device: str | None) -> dict[str, Value]:
    """Bounds that hold for every device in question: the chosen one, or else all."""
    tpus = devices_of(TPU, device)
    sparse = [each.sparsecores for each in tpus if each.sparsecores]
    return {
        "name": device,
        "generation": max(each.generation or 0 for each in tpus),
        "sparsecores": max((each.cores for each in sparse), default=0),
        "subcores": max((each.subcores for each in sparse), default=0),
        "fewest_subcores": min((each.subcores for each in sparse), default=None),
        "lanes": tuple(sorted({each.lanes for each in sparse})) or None,
        "smem": roomiest_gpu(device).smem,
        "capability": min(each.capability or 0 for each in devices_of(MOSAIC_GPU, device)),
    }


def _argument(args: Args, function: str, name: str, jax: Version, takes: tuple[str, ...] = ()) -> Arg | None:
    """`args` stands for the positional arguments that no parameter names."""
    signature = None if takes else api.signature(function, jax)
    positional = signature.positional if signature else takes
    if name == "args":
        rest = args.positional[len(positional) :]
        found = Arg(tuple(arg.value for arg in rest), args.node, is_written=True)
        found.parts = dict(enumerate(rest))
        return known(None if UNKNOWN_ITEMS in args.values[: len(positional)] else found)
    if signature and name not in positional and name not in signature.keywords:
        raise NotKnown
    return args.arg(name, positional.index(name) if name in positional else None)


def member(owner: Value, name: str, jax: Version) -> Arg | None:
    """The attributes that lead to other code: a library object's arguments, and where a Ref was declared."""
    if type(owner) is Ref and name == "declared":
        window = owner.buffer.window
        return owner.buffer.origin if window is None else known(window.site if window.spec else None)
    if type(owner) is Copy and name not in FACTS:
        return _argument(owner.call.args, owner.call.name, name, jax) or Arg(None, owner.call.node)
    if type(owner) is not Obj or (name in FACTS and name != "shape"):
        return None
    return owner.args.keywords.get(name) or _argument(owner.args, owner.kind, name, jax) or Arg(None, owner.node)


def of_call(call: Call, jax: Version, takes: tuple[str, ...]) -> Names:
    def names(name: str) -> Arg | None:
        return Arg(call.result, call.node) if name == "result" else _argument(call.args, call.name, name, jax, takes)

    return names


def of_product(call: Call) -> Names:
    """`a` and `b` are the operands of a matrix product, in any spelling."""

    def names(name: str) -> Arg | None:
        if name in ("a", "b"):
            return known(contraction(call)[0] or None)[name == "b"]
        return call.args.arg(name, 3 if (call.name, name) == ("lax.dot_general", "precision") else None)

    return names


def of_access(op: Store) -> Names:
    """`ref` is the Ref, and `part` the view that is written."""
    return lambda name: Arg({"ref": op.ref, "part": op.view}[name], op.node)


def of_index(op: ValueIndex) -> Names:
    return lambda name: Arg({"array": op.array}[name], op.node)


def of_launch(op: Launched) -> Names:
    """The launcher's arguments by `pallas_call`'s names; `launcher`; and `operands`."""

    def names(name: str) -> Arg | None:
        if name == "operands":
            return _argument(known(op.owner.operands), "", "args", ())
        return _of_owner(op.owner, name, op.node)

    return names


def of_buffer(op: Allocation) -> Names:
    """`ref`, `role`, and `launcher`, `grid` or another argument of the launch that it belongs to."""
    buffer = op.buffer

    def names(name: str) -> Arg | None:
        if name == "ref":
            return Arg(Ref.whole(buffer), op.node)
        if name in ("origin", "spec"):
            return buffer.origin if name == "origin" else known(buffer.window).site
        return Arg(buffer.role.value, op.node) if name == "role" else _of_owner(known(buffer.launch), name, op.node)

    return names


def _of_owner(launch: Launch, name: str, node: cst.CSTNode) -> Arg | None:
    return Arg(launch.kind, node) if name == "launcher" else launch.arg(name)
