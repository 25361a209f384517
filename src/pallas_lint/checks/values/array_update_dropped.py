"""The new array that `array.at[index].set(...)` builds is thrown away."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Discard, Load, ValueUpdate
from pallas_lint.ir.traced import Array


class ArrayUpdateDropped(Rule):
    code, name = "PAL230", "array-update-dropped"
    spoils = Spoils.WRITES

    def visit_Discard(self, op: Discard) -> None:
        update = op.value.op if type(op.value) is Array else None
        if type(update) is not ValueUpdate or update.node is not op.node or not op.in_kernel:
            return
        if update.array.source is not None:  # An argument of a jitted function may be a Ref.
            return
        load = update.array.op
        ref = load.ref.name if type(load) is Load and load.ref.buffer.parameter else None
        self.report(
            op.node,
            f"`.at[...].{update.method}` builds a new array and the result is dropped, so "
            f"{f'`{ref}` does not change' if ref else 'nothing changes'}; "
            f"write to the Ref, as in `{ref or 'ref'}[index] = value`, or keep the result of a `jnp.where`",
        )
