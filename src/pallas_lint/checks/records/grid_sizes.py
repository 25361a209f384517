"""Finding and mending the expression that gives a grid axis its size."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Fixer
from pallas_lint.model.analyses.extents import Run
from pallas_lint.model.launches import Launch
from pallas_lint.model.symbolic.algebra import show
from pallas_lint.model.symbolic.symbols import Size
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.quotients import floor_quotient, quotient_plus_one


def size_node(launch: Launch, place: int) -> cst.CSTNode:
    """Where the size of a grid axis is written out."""
    size, grid = launch.grid_items[place], launch.arg("grid")
    return (grid if grid and grid.node is size.node else size).origin().node


def named(size: Size | None, otherwise: str) -> str:
    """A size in the user's names, or a description if a part of it has none."""
    text = show(size)
    return otherwise if "?" in text or len(text) > 60 else text


def rounded_up(run: Run) -> str:
    if type(run.extent) is int and type(run.size) is int:
        return str(-(-run.extent // run.size))
    return f"`pl.cdiv({named(run.extent, 'size')}, {named(run.size, 'block')})`"


def round_up(node: cst.CSTNode, safe: bool) -> Fixer | None:
    """The fix that turns `n // b + 1` or `n // b` into `pl.cdiv(n, b)`."""
    quotient = quotient_plus_one(node) or floor_quotient(node)
    if quotient is None:
        return None

    def fix(edit: Editor) -> None:
        edit.replace(node, f"{edit.name('pl.cdiv')}({edit.bare(quotient.left)}, {edit.bare(quotient.right)})")
        if not safe:
            edit.unsafe()

    return fix
