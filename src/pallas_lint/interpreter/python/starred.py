"""A kernel that takes `*refs` shows how many it expects where it unpacks them, indexes them or passes them on."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import libcst as cst

from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import ops
from pallas_lint.ir.values import UNKNOWN_ITEMS, Value


def note_unpacking(
    t: Tracer, node: cst.CSTNode, refs: Sequence[Value], least: int, most: int | None, callee: Closure | None = None
) -> None:
    """Code needs so many values and has `refs`. If those are the kernel's last arguments, that is its arity."""
    if t.frame is None or t.starred is None or not refs:
        return
    launch, passed = t.starred
    others = len(passed) - len(refs)
    if others < 0 or UNKNOWN_ITEMS in passed or not all(map(operator.is_, passed[others:], refs)):
        return
    caller, function = "pipeline" if launch.is_pipeline else "kernel", callee or t.frame.function
    most = None if most is None else others + most
    t.emit(ops.Arity(node, caller, function, len(passed), others + least, most, launch.kernel, launch, not callee))
