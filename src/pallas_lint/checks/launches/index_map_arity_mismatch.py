"""An index map whose parameters do not match the grid's axes and the scalar-prefetch operands."""

from __future__ import annotations

import re
from functools import partial

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.checks.wording import between, counted
from pallas_lint.ir.ops import Arity
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, walk

_COMPUTES = (cst.Element, cst.BinaryOperation, cst.Comparison, cst.ComparisonTarget, cst.Lambda, cst.Return)
_INDEX = re.compile(r"_?[ijk]\d?")


class IndexMapArityMismatch(Rule):
    code, name = "PAL203", "index-map-arity-mismatch"
    stage = Stage.BINDING
    spoils = Spoils.WRITES

    def visit_Arity(self, call: Arity) -> None:
        launch, function = call.owner, call.function
        if call.caller == "index_map_helper":
            self.report(
                call.node,
                f"{'This lambda' if function.name == '<lambda>' else f'`{function.name}`'} takes "
                f"{between(call.least, call.most, 'argument')} but the index map that calls it passes {call.given}, "
                "so tracing raises TypeError; give it one parameter for each",
            )
        if call.caller != "index_map" or launch is None or call.fits:
            return
        subject = "The index map" if function.name == "<lambda>" else f"Index map `{function.name}`"
        takes = f"{subject} takes {between(call.least, call.most, 'argument')}"
        if launch.map_arity is not None:
            self.report(
                call.node,
                f"{takes} but the rest of its launch is written for {launch.map_arity}, so tracing raises TypeError; "
                "give every index map one parameter for each grid axis and scalar-prefetch operand",
            )
        if launch.grid is None or launch.map_arity is not None:
            return
        rank = len(launch.grid)
        passed = counted(rank, "grid index", "grid indices")
        if call.given > rank:
            passed += f" and {counted(call.given - rank, 'scalar-prefetch Ref')}"
        is_one_for_each_axis = call.least == call.most == rank < call.given and not function.node.params.kwonly_params
        lacks_only_refs = is_one_for_each_axis and not _takes_a_ref(function.node)

        advice = "end its parameters with `*_`" if lacks_only_refs else "give it one parameter for each"
        self.report(
            call.node,
            f"{takes} but gets {passed}, so tracing raises TypeError; {advice}",
            fix=partial(_ignore_refs, function.node) if lacks_only_refs else None,
        )


def _reads(function: cst.FunctionDef | cst.Lambda, name: str) -> list[cst.Name]:
    return [part for part in walk(function.body) if type(part) is cst.Name and part.value == name]


def _takes_a_ref(function: cst.FunctionDef | cst.Lambda) -> bool:
    """Whether a parameter is named or indexed like a Ref, so that it is a grid index that is missing."""
    indexed = {code(part.value) for part in walk(function.body) if type(part) is cst.Subscript}
    names = [parameter.name.value for parameter in function.params.params]
    return any(name.endswith(("ref", "refs", "smem")) or not indexed.isdisjoint({name, f"{name}.at"}) for name in names)


def _ignore_refs(function: cst.FunctionDef | cst.Lambda, edit: Editor) -> None:
    if not function.params.params or _reads(function, "_"):
        return
    edit.add_parameter(function, "*_")
    edit.harmless()
    # The last parameter may be meant for a Ref all the same, unless it is plainly an index.
    last = function.params.params[-1].name.value
    users = [edit.source.parent(read) for read in _reads(function, last)]
    if not (_INDEX.fullmatch(last) or (users and all(isinstance(user, _COMPUTES) for user in users))):
        edit.unsafe()
