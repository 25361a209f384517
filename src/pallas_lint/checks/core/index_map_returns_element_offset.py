from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.model.analyses import steps
from pallas_lint.model.analyses.extents import block_runs
from pallas_lint.model.events import Call, IndexMap
from pallas_lint.model.symbolic.algebra import show
from pallas_lint.model.symbolic.symbols import Axis, Unknown
from pallas_lint.model.traced import Array
from pallas_lint.model.values import Arg
from pallas_lint.syntax.editor import Editor


def _is_offset(event: IndexMap, dim: int) -> bool:
    """Whether a result is a grid index times the block's own size, and not known to be a stride that fits."""
    window, facts = event.window, event.facts
    if window.block is None or window.indices is None or window.block[dim].kind != "blocked":
        return False
    size, index = facts.resolve((window.block[dim].size, window.indices[dim]))
    if type(index) is not Unknown or facts.less(1, size) is False:
        return False
    factor = index // size
    if type(factor) is not Unknown or factor.atom is None or factor * size != index:
        return False
    if not isinstance(axis := factor.atom, Axis):  # With no grid in sight, the map's parameters are unknown values.
        return axis.op == "fresh" and axis.murky and (event.owner is None or event.owner.grid is None)
    run = (block_runs(window, facts) or [])[dim : dim + 1]
    last = steps.at(index * size, {axis: axis.count - 1}, facts)
    return facts.equal(axis.count, 1) is not True and not (
        run and steps.is_negative(last - run[0].limit, facts, [size])
    )


def _drop_factors(edit: Editor, results: list[Arg]) -> None:
    edit.unsafe()
    for result in results:
        call = result.value.event if type(result.value) is Array else None
        if isinstance(call, Call) and call.name == "jnp.multiply" and call.node is result.node:
            index = next(arg for arg in call.args if type(arg.value) is Array)
            if index.value.term.atom:
                edit.replace(result.node, edit.text(index.node))
                continue
        edit.abandon()


class IndexMapReturnsElementOffset(Rule):
    code, name = "PAL205", "index-map-returns-element-offset"
    stage = Stage.BINDING

    def visit_IndexMap(self, event: IndexMap) -> None:
        window = event.window
        if not window.block or len(window.block) != len(window.results) or not window.spec:
            return
        dims = [dim for dim in range(len(window.block)) if _is_offset(event, dim)]
        if dims and not window.spec.arg("indexing_mode"):
            size = show(window.block[dims[0]].size)
            self.report(
                window.results[dims[0]].node,
                f"An index map gives block indices, which Pallas multiplies by the block size, so step 1 gets the "
                f"block at element {size} * {size} of dimension {dims[0]}; return the grid index without `* {size}`",
                fix=lambda edit: _drop_factors(edit, [window.results[dim] for dim in dims]),
            )
