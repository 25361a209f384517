"""A kernel computes with an array that did not come in through a Ref."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.traced_values import is_surely_jax, jit_argument
from pallas_lint.ir.launches import GPU_KERNEL, PALLAS_CALL
from pallas_lint.ir.ops import Capture
from pallas_lint.symbolic.algebra import show
from pallas_lint.syntax.walk import quote


class KernelCapturesArray(Rule):
    code, name = "PAL218", "kernel-captures-array"
    stage = Stage.TYPING

    def visit_Capture(self, op: Capture) -> None:
        value, launch = op.value, op.launch if op.trace.is_index_map else op.trace.launch
        if launch is None or self._may_be_a_ref(op):
            return
        if op.node is value.node and value.trace is op.trace and not value.used:
            return  # A constant that nothing computes with never enters the kernel.
        # Every launcher takes NumPy's scalars, and the others take JAX's too.
        if not value.shape and not (launch.kind in (PALLAS_CALL, GPU_KERNEL) and is_surely_jax(value)):
            return
        is_named = op.node is value.node or isinstance(op.node, cst.Name | cst.Attribute | cst.Subscript)
        shown = quote(op.node, "a value") if is_named else "a value"
        shape = f" of shape {show(value.shape)}" if value.shape and "?" not in show(value.shape) else ""
        advice = "pass it as an operand and read it from its Ref"
        if value.numpy or value.trace is op.trace:
            what = f"a {'NumPy' if value.numpy else 'constant'} array{shape}"
            advice = "pass it as an operand, or build it in the kernel from `jnp.full` or an iota"
        elif static := jit_argument(value):
            what = f"traced because `{static}` is an argument of `jax.jit`"
            advice = f"pass it as an operand, or add `{static}` to `static_argnames` if it is a number"
        else:
            what = f"a JAX {'scalar' if value.shape == () else 'array'}{shape} made outside it"
            if value.shape == ():
                advice = "pass it as an operand, or make it a Python number (`math`, not `jnp`)"
        if op.trace.is_index_map:
            user, advice = "An index map", "make it a Python number, or pass it as a scalar-prefetch operand"
        else:
            user = f"Kernel `{launch.name}`"
        self.report(
            op.node,
            f"{user} uses {shown}, {what}, and `{launch.kind}` refuses captured arrays; {advice}",
            related=[(value.node, "made here")] if value.node is not op.node else [],
            dedupe_key=(launch.node, value.node),
        )

    def _may_be_a_ref(self, op: Capture) -> bool:
        """An argument of a jitted function that the kernel only indexes may be a Ref, which can be captured."""
        node, launch = op.node, op.trace.launch
        is_indexed = isinstance(node, cst.Attribute) or isinstance(self.context.source.parent(node), cst.Subscript)
        if op.value.source is None or not is_indexed:
            return False
        return launch is None or launch.kind != PALLAS_CALL or "ref" in quote(node)
