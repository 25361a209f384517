from __future__ import annotations

from pallas_lint.analyses import steps
from pallas_lint.analyses.extents import block_runs
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import BlockKind
from pallas_lint.ir.ops import Call, IndexMap
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Axis, SymExpr
from pallas_lint.syntax.editor import Editor


def _is_offset(op: IndexMap, dim: int) -> bool:
    """Whether a result is a grid index times the block's own size, and not known to be a stride that fits."""
    window, constraints = op.window, op.constraints
    if window.block is None or window.indices is None or window.block[dim].kind is not BlockKind.BLOCKED:
        return False
    size, index = constraints.resolve((window.block[dim].size, window.indices[dim]))
    if type(index) is not SymExpr or constraints.less(1, size) is False:
        return False
    factor = index // size
    if type(factor) is not SymExpr or factor.atom is None or factor * size != index:
        return False
    if not isinstance(axis := factor.atom, Axis):  # With no grid in sight, the map's parameters are unknown values.
        return axis.op == "fresh" and axis.may_be_traced and (op.owner is None or op.owner.grid is None)
    run = (block_runs(window, constraints) or [])[dim : dim + 1]
    last = steps.at(index * size, {axis: axis.count - 1}, constraints)
    return constraints.equal(axis.count, 1) is not True and not (
        run and steps.is_negative(last - run[0].limit, constraints, [size])
    )


def _drop_factors(edit: Editor, results: list[Arg]) -> None:
    edit.unsafe()
    for result in results:
        call = result.value.op if type(result.value) is Array else None
        if isinstance(call, Call) and call.name == "jnp.multiply" and call.node is result.node:
            index = next(arg for arg in call.args if type(arg.value) is Array)
            if type(index.value) is Array and type(index.value.term) is SymExpr and index.value.term.atom:
                edit.replace(result.node, edit.text(index.node))
                continue
        edit.abandon()


class IndexMapReturnsElementOffset(Rule):
    code, name = "PAL205", "index-map-returns-element-offset"
    stage = Stage.BINDING

    def visit_IndexMap(self, op: IndexMap) -> None:
        window = op.window
        if not window.block or len(window.block) != len(window.results) or not window.spec:
            return
        dims = [dim for dim in range(len(window.block)) if _is_offset(op, dim)]
        if dims and not window.spec.arg("indexing_mode"):
            size = show(window.block[dims[0]].size)
            self.report(
                window.results[dims[0]].node,
                f"An index map gives block indices, which Pallas multiplies by the block size, so step 1 gets the "
                f"block at element {size} * {size} of dimension {dims[0]}; return the grid index without `* {size}`",
                fix=lambda edit: _drop_factors(edit, [window.results[dim] for dim in dims]),
            )
