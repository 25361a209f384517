from __future__ import annotations

from pallas_lint.analyses.padding import mixed_padding
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Launched
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import show


class UnmaskedRaggedReduction(Rule):
    code, name = "PAL223", "unmasked-ragged-reduction"
    stage = Stage.RESULT

    def visit_Launched(self, op: Launched) -> None:
        if op.body.backend == MOSAIC_GPU:  # Its copies fill the padding with zeros.
            return
        for call, padding in mixed_padding(op):
            if padding.certain or self.strict:
                size, extent = show(padding.run.size), show(padding.run.extent)
                cause = f"As {size} does not divide" if padding.certain else f"Unless {size} divides"
                self.report(
                    call.node,
                    f"{cause} {extent}, the last block of `{padding.buffer.name}` ends in garbage along dimension "
                    f"{padding.dim}, which `{call.name}` mixes into the result; replace it first with "
                    f"`jnp.where(position < {extent}, x, identity)`, or pad the input",
                    dedupe_key=(op.node, padding.run.extent, padding.run.size),
                )
