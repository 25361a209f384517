"""A Ref is indexed with a float."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.ir.ops import Effect, Load, Store
from pallas_lint.ir.traced import Array, Indexing, Ref, is_float, is_obj
from pallas_lint.ir.values import Value


class IndexNotAnInteger(Rule):
    code = "PAL330"
    name = "index-not-an-integer"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load | Store) -> None:
        if op.trace.tensorcore and is_lowered_access(op):
            self._check(op.view)

    visit_Store = visit_Load

    def visit_Effect(self, op: Effect) -> None:
        if op.trace.tensorcore and op.trace.finished:
            self._check(op.ref)

    def _check(self, view: Ref) -> None:
        for step in view.steps:
            for pick in step.picks if isinstance(step, Indexing) else ():
                if pick.written and (found := _float_in(pick.written.value)) is not None:
                    cast = "`.astype(jnp.int32)`" if isinstance(found, Array) else "`int()`"
                    self.report(
                        pick.written.node,
                        f"An index of {label(view.buffer)} is a float, so TPU lowering fails with an error that does "
                        f"not say so; divide with `//` and not `/`, or convert it with {cast}",
                        dedupe_key=found.node if isinstance(found, Array) else None,
                    )


def _float_in(index: Value) -> Value:
    parts = [index]
    if type(index) is slice:
        parts = [index.start, index.stop, index.step]
    elif is_obj(index, "pl.ds", "pl.Slice"):
        parts = [index.get(name) for name in ("start", "size")]
    return next((part for part in parts if is_float(part) and getattr(part, "shape", ()) == ()), None)
