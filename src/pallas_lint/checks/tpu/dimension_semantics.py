"""`dimension_semantics` does not fit the grid, or holds a word that the TPU does not know."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_tensorcore_call, params_call, tpu_param
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.values import Arg, Lib, has_known_length
from pallas_lint.syntax.editor import Editor

_WORDS = ("parallel", "arbitrary", "core_parallel", "subcore_parallel")
_MEMBERS = tuple(Lib(f"pltpu.{word.upper()}") for word in _WORDS)


def _semantics(op: Launched) -> Arg | None:
    return tpu_param(op.owner, "dimension_semantics") if is_tensorcore_call(op) else None


class DimensionSemanticsLength(Rule):
    code = "PAL311"
    name = "dimension-semantics-length"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        given, grid = _semantics(op), op.owner.grid
        if given is None:
            return
        if type(given.value) is str or (type(given.value) is Lib and given.value in _MEMBERS):
            is_fixable = grid is not None and len(grid) == 1
            self.report(
                given.node,
                "`dimension_semantics` is a single value and not a tuple, so TPU lowering fails; "
                "write one entry for each grid axis, with a comma after a lone one",
                fix=functools.partial(_add_comma, given.node, op.owner) if is_fixable else None,
            )
        elif grid is not None and has_known_length(given.value) and len(given.value) != len(grid):
            entries = "1 entry" if len(given.value) == 1 else f"{len(given.value)} entries"
            rank = "1 axis" if len(grid) == 1 else f"{len(grid)} axes"
            self.report(
                given.node,
                f"`dimension_semantics` has {entries} but the grid has {rank}, so TPU lowering fails; "
                'give each axis one, "parallel" or "arbitrary"',
            )


class UnknownDimensionSemantics(Rule):
    code = "PAL326"
    name = "unknown-dimension-semantics"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        given = _semantics(op)
        for item in given.items() if given and type(given.value) in (tuple, list) else ():
            if type(item.value) is str and item.value.strip() not in _WORDS:
                word = item.value.lower()
                advice = f'"{word}"' if word in _WORDS else '"arbitrary" for steps that run in order, or "parallel"'
                self.report(
                    item.node,
                    f"{item.value!r} is not a kind of grid axis, so TPU lowering fails; write {advice}",
                    fix=functools.partial(_lower, item.origin().node, op.owner) if word in _WORDS else None,
                )


def _add_comma(node: cst.CSTNode, launch: Launch, edit: Editor) -> None:
    if isinstance(node, cst.SimpleString | cst.Attribute):
        edit.replace_with_parentheses(node, f"({edit.bare(node)},)")
        edit.harmless()
        edit.assume(node)
        edit.only_for(node, params_call(launch))


def _lower(node: cst.CSTNode, launch: Launch, edit: Editor) -> None:
    if isinstance(node, cst.SimpleString):
        edit.replace(node, node.value.lower())
        edit.harmless()
        edit.only_for(node, params_call(launch))
