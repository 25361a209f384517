"""An index map gives something other than the kind of index that a dimension of its block takes."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import TPU_PIPELINE
from pallas_lint.ir.ops import IndexMap, ProgramId
from pallas_lint.ir.traced import Array, is_obj
from pallas_lint.ir.values import Value, is_known_sequence
from pallas_lint.symbolic.algebra import show
from pallas_lint.syntax.walk import quote
from pallas_lint.versions.config_flags import pipeline_is_primitive


def _problem(size: Value, index: Value) -> str | None:
    is_scalar = type(index) is int or (type(index) is Array and index.is_leaf and index.shape == ())
    if is_obj(size, "pl.BoundedSlice"):
        return (
            "is an integer, where `pl.BoundedSlice` needs a slice; return `pl.ds(start, size)`" if is_scalar else None
        )
    if not (size is None or type(size) is int or is_obj(size, "pl.Blocked", "pl.Element")):
        return None
    if is_obj(index, "pl.ds", "pl.Slice"):
        return "is a slice, which only a `pl.BoundedSlice` dimension takes; return the number of the block"
    if type(index) is Array and index.is_leaf and index.shape:
        return (
            f"has shape {show(index.shape)}, and must be a scalar; read one element, with an index for each dimension"
        )
    return None


class IndexMapResultKind(Rule):
    code, name = "PAL270", "index-map-result-kind"
    stage = Stage.BINDING

    def visit_IndexMap(self, op: IndexMap) -> None:
        sizes = op.window.spec.get("block_shape") if op.window.spec else None
        if not is_known_sequence(sizes) or len(sizes) != len(op.window.results):
            return
        for size, index in zip(sizes, op.window.results, strict=True):
            if problem := _problem(size, index.value):
                claim, _, advice = problem.partition("; ")
                subject = f"The block index {quote(index.node, 'here')}"
                return self.report(index.node, f"{subject} {claim}, so JAX raises an error; {advice}")

    def visit_ProgramId(self, op: ProgramId) -> None:
        mapped = next((region.launch for region in op.regions if region.kind is RegionKind.INDEX_MAP), None)
        is_refused = mapped and mapped.kind == TPU_PIPELINE and op.name == "pl.program_id"
        if is_refused and pipeline_is_primitive(self.context.source):
            self.report(
                op.node,
                "The index map of a TPU pipeline cannot call `pl.program_id`, so JAX raises ValueError; use the map's "
                "own arguments, or call it before the pipeline and use that value",
            )
