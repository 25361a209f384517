"""Matrix products whose operands Triton's lowering does not take."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.products import PRODUCTS, product_of
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.settings import TRITON

_LEAST = 16


class DotOperandNot2d(LoweringRule):
    code = "PAL504"
    name = "dot-operand-not-2d"
    stage = Stage.LOWERING
    backend = TRITON
    calls = PRODUCTS

    def visit_Call(self, op: Call) -> None:
        if not self.on_backend(op) or not (product := product_of(op)) or not op.is_lowered(op.result):
            return
        sides = {"left": product.left, "right": product.right}
        wrong = next(((side, len(shape)) for side, shape in sides.items() if shape and len(shape) != 2), None)
        if wrong is None and not product.batched:
            return
        problem = f"the {wrong[0]} operand has rank {wrong[1]}" if wrong else "this product has a batch dimension"
        advice = "multiply the elements and take `jnp.sum`"
        if wrong and wrong[1] > 2:
            advice = "drop a block's batch dimension with `None` in its block shape, or reshape the operand"
        self.report(op.node, f"Triton multiplies only two matrices, but {problem}; {advice}")


class DotOperandTooSmall(LoweringRule):
    code = "PAL507"
    name = "dot-operand-too-small"
    stage = Stage.LOWERING
    backend = TRITON
    calls = PRODUCTS

    def visit_Call(self, op: Call) -> None:
        if not self.lowers(op, op.result) or not (product := product_of(op)):
            return
        small = [size for size in product.right or () if isinstance(size, int) and size < _LEAST]
        if small and len(product.right or ()) == 2:
            self.report(
                op.node,
                f"In {self.jax} Triton needs at least {_LEAST} elements along each dimension of a product's right "
                f"operand, but one has {small[0]}; pad it, multiply the elements and take `jnp.sum`, or upgrade JAX",
            )
