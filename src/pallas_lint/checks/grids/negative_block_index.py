"""An index map takes the last block of a length that it reads, which is block -1 when that length is 0."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import IndexMap, Load
from pallas_lint.ir.traced import Array
from pallas_lint.symbolic.algebra import atoms, axes, substitute
from pallas_lint.symbolic.symbols import Atom, Size, SymExpr

_ANY_BLOCK_SIZE = 128


def _when_empty(index: Size, loads: list[Load]) -> int:
    """The index at the first step if all that is loaded is 0; 0 if that is not known."""
    values: dict[Atom, Size] = {
        atom: _ANY_BLOCK_SIZE for atom in atoms(index) if atom.op == "name" or atom.kind == "size"
    }
    values |= dict.fromkeys(axes(index), 0)
    values |= {term.atom: 0 for load in loads if type(term := load.result.term) is SymExpr and term.atom}
    first = substitute(index, values)
    return first if type(first) is int else 0


class NegativeBlockIndex(Rule):
    code, name = "PAL273", "negative-block-index"
    stage = Stage.ACCESSING

    def visit_IndexMap(self, op: IndexMap) -> None:
        if not self.strict or op.window.indices is None:
            return
        for result, index in zip(op.window.results, op.window.indices, strict=False):
            if type(result.value) is not Array:
                continue
            loads = [each.op for each in result.value.ancestors() if type(each.op) is Load]
            if len({load.ref.buffer for load in loads}) == 1 and (first := _when_empty(index, loads)) < 0:
                return self.report(
                    result.node,
                    f"This block index is {first} when the value read from `{loads[0].ref.name}` is 0, and then "
                    "the copy of the block is out of bounds; clamp it with `jnp.maximum(index, 0)`",
                )
