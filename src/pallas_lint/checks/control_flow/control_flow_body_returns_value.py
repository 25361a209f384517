"""The body of `pl.when` or `pl.loop` returns a value that nothing takes, or fails to return its carry."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.returned_values import is_something
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Return
from pallas_lint.ir.traced import Array
from pallas_lint.syntax.walk import quote


class ControlFlowBodyReturnsValue(Rule):
    code, name = "PAL227", "control-flow-body-returns-value"
    spoils = Spoils.WRITES

    def visit_Return(self, op: Return) -> None:
        if op.caller not in ("pl.when", "pl.loop") or op.carries is None:
            return
        value, returns = op.value.value, f"returns {quote(op.value.node, 'a value')}"
        if op.carries:
            if value is not None:
                return
            problem = "returns nothing although the loop has an `init_carry`, so JAX raises TypeError"
            advice = "return the next carry"
        elif not is_something(value):
            return
        elif op.caller == "pl.loop":
            problem = f"{returns} although the loop has no `init_carry`, so JAX raises TypeError"
            advice = "store it in a Ref, or pass `init_carry=` and take the carry as a second parameter"
        else:
            advice = "store it in a Ref, or choose between values with `jnp.where` or `lax.cond`"
            if self._has_traced_condition(op):
                problem = f"{returns}, so JAX raises TypeError"
            elif type(value) is Array and isinstance(op.node, cst.Return) and not value.used:
                problem = f"{returns}, which is dropped, or raises TypeError if the condition is traced"
            else:
                return
        self.report(op.node, f"The `{op.caller}` body `{op.function.name}` {problem}; {advice}")

    def _has_traced_condition(self, op: Return) -> bool:
        """A Python bool opens no region, so the innermost one may belong to another `pl.when`."""
        region, function = op.region, op.function
        if region is None or region.name != "pl.when" or type(region.condition) is not Array:
            return False
        user = self.context.source.parent(region.node)
        if isinstance(user, cst.Call) and user.args:
            body = user.args[0].value
            return body is function.node or (isinstance(body, cst.Name) and body.value == function.name)
        return user in getattr(function.node, "decorators", ())
