"""Branches on the grid's indices that no step takes."""

from __future__ import annotations

import math

import libcst as cst

from pallas_lint.analyses import steps
from pallas_lint.analyses.sync.assumptions import Assumptions, unknown
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Region
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array
from pallas_lint.symbolic import algebra, conditions
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis, Size, SymExpr, of
from pallas_lint.syntax.walk import code


def is_dead(region: Region, constraints: Constraints) -> bool:
    """Whether its test is false at every step."""
    test = constraints.resolve(region.test)
    if region.kind is not RegionKind.WHEN or region.is_python or type(test) is not SymExpr or test.may_be_traced:
        return False
    axes = algebra.axes(test)
    counts: list[Size] = [constraints.resolve(axis.count) for axis in axes]
    rooms = [
        unknown(axis, (0, count - 1 if isinstance(count, int) else math.inf))
        for axis, count in zip(axes, counts, strict=True)
    ]
    from_the_end = [count - 1 - room for count, room in zip(counts, rooms, strict=True)]
    for indices in (rooms, from_the_end) if axes else ():
        verdict = Assumptions().holds(algebra.substitute(test, dict(zip(axes, indices, strict=True))))
        if verdict is not None:
            return not verdict
    every = steps.known_steps(axes, constraints) if axes else None
    return bool(every) and all(steps.holds_at([as_condition(test)], step, constraints) is False for step in every or ())


def axis_compared_with_its_size(region: Region, constraints: Constraints) -> Axis | None:
    """The axis in a test such as `k == pl.num_programs(1)`, which is false whatever that size is."""
    test = constraints.resolve(region.test)
    axes = algebra.axes(test)
    if region.kind is not RegionKind.WHEN or len(axes) != 1:
        return None
    count = constraints.resolve(axes[0].count)
    if test != conditions.equal(of(axes[0]), count):
        return None
    call = region.condition.op if type(region.condition) is Array else None
    nodes = [arg.origin().node for arg in call.args] if type(call) is Call else []
    is_asked = any(type(node) is cst.Call and code(node.func).endswith("num_programs") for node in nodes)
    return axes[0] if is_asked or type(count) is SymExpr else None
