"""Index maps whose grid is out of sight. All those of one launch get the same arguments, so they must agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.objects import BLOCK_SPECS
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.pytrees import branches
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import Obj, Value, is_known_sequence


def _specs_in(t: Tracer, tree: Value) -> Iterator[Obj]:
    t.tick()
    if is_obj(tree, *BLOCK_SPECS):
        yield tree
    for child in (branches(tree) or {}).values():
        yield from _specs_in(t, child)
    yield from (spec for spec in t.lost_in(tree) if spec.kind in BLOCK_SPECS)


def agreed_arity(t: Tracer, launch: Launch) -> int | None:
    """The number of arguments that most of the launch's index maps take. A tie goes to the smaller number."""
    trees = [launch.get(name) for name in ("in_specs", "out_specs")]
    maps = (parameters_of(spec.get("index_map")) for tree in trees for spec in _specs_in(t, tree))
    exact = {
        p.function.node: p.least
        for p in maps
        if p and p.is_exact and not p.has_varargs and p.least == len(p.positional)
    }
    votes = Counter(exact.values())
    return max(sorted(votes), key=votes.__getitem__, default=None)


def declared_rank(t: Tracer, launch: Launch) -> int | None:
    """`dimension_semantics` has one entry for each axis."""
    semantics = launch.arg("dimension_semantics") if launch.is_pipeline else launch.param("dimension_semantics")
    entries = t.expand(semantics.value) if semantics else None
    return len(entries) if is_known_sequence(entries) and entries else None


def settle_arity(t: Tracer, launch: Launch) -> None:
    """Where the grid or the number of prefetched operands is not known, take the launch's own word for them."""
    if launch.grid is None or launch.prefetch is None:
        rank = declared_rank(t, launch)
        is_declared = rank is not None and launch.prefetch is not None
        launch.map_arity = (rank or 0) + (launch.prefetch or 0) if is_declared else agreed_arity(t, launch)
