from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.returned_values import is_something, only_output, write_instead
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Return
from pallas_lint.ir.pytrees import branches
from pallas_lint.ir.values import Value


def _has_leaf(value: Value, depth: int = 8) -> bool:
    children = branches(value)
    if children is None:
        return is_something(value)
    return depth > 0 and any(_has_leaf(child, depth - 1) for child in children.values())


class PipelineBodyReturnsValue(Rule):
    code, name = "PAL101", "pipeline-body-returns-value"
    spoils = Spoils.WRITES

    def visit_Return(self, op: Return) -> None:
        if op.caller == "pipeline" and op.carries is False and _has_leaf(op.value.value):
            output = only_output(op)
            target = f"with `{output}[...] = value`" if output else "to an output Ref"
            self.report(
                op.node,
                f"The emit_pipeline body `{op.function.name}` returns a value, which never reaches the output; "
                f"write it {target} and return nothing",
                fix=lambda edit: write_instead(op, edit),
            )
