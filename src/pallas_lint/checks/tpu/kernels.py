"""What several TPU rules ask about a launch and its Refs."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL, BlockMapping, Launch
from pallas_lint.ir.ops import Launched, Load, Store
from pallas_lint.ir.traced import Buffer, is_obj
from pallas_lint.ir.values import Arg, Obj
from pallas_lint.symbolic.symbols import Size


def is_tensorcore_call(op: Launched) -> bool:
    """Whether it is a `pallas_call` that JAX goes on to lower for a TensorCore."""
    return op.owner.kind == PALLAS_CALL and op.body.tensorcore and op.body.finished


def windows(launch: Launch, *roles: Role) -> Iterator[tuple[Buffer, BlockMapping]]:
    for buffer in launch.with_role(*roles):
        if buffer.window is not None and buffer.is_leaf:
            yield buffer, buffer.window


def spec_part(window: BlockMapping, name: str) -> cst.CSTNode:
    """An argument of the window's BlockSpec, or failing that the spec as the launch names it."""
    return ((window.spec and window.spec.arg(name)) or window.site).node


def block_indices(window: BlockMapping) -> tuple[Size, ...] | None:
    """The index map's result; empty if the whole array is one block."""
    is_unmapped = window.whole and (window.spec is None or window.spec.get("index_map") is None)
    return () if is_unmapped else window.indices


def params_call(launch: Launch) -> cst.CSTNode:
    """The call that made the compiler params from which `tpu_param` took a field."""
    params = launch.get("compiler_params")
    return params.node if type(params) is Obj else launch.node


def tpu_param(launch: Launch, name: str) -> Arg | None:
    """A field of the launch's `pltpu.CompilerParams`, if that is in sight."""
    return launch.param(name) if is_obj(launch.get("compiler_params"), "pltpu.CompilerParams") else None


def is_lowered_access(op: Load | Store) -> bool:
    """Whether the backend gets to see it. Indexing a tuple of Refs is no access, and an unused load is dropped."""
    if not op.trace.finished:
        return False
    return isinstance(op, Store) or (op.result.is_leaf and op.is_lowered(op.result))


def label(buffer: Buffer) -> str:
    """The Ref's name for a message."""
    return f"`{buffer.name}`" if buffer.parameter else f"this {'Ref' if buffer.role is Role.UNKNOWN else buffer.role}"
