"""Specs that do not pair off with the operands or the outputs."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import SpecTrees
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Instance, Obj, Value, has_known_length
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.kinds import Certainty

_WORDS = {Role.INPUT: ("in_specs", "operand"), Role.OUTPUT: ("out_specs", "output")}


def _nesting(value: Value, noun: str) -> str:
    if isinstance(value, (tuple, list, dict)):
        return f"a {type(value).__name__} of {_describe(value, 'item')}"
    return "None" if value is None else f"a `{value.cls.name}`" if type(value) is Instance else f"one {noun}"


def _describe(value: Value, noun: str) -> str:
    if isinstance(value, (tuple, list)) and list(value) == [UNKNOWN_ITEMS]:
        return f"a sequence of {noun}s"
    if isinstance(value, (tuple, list, dict)):
        return f"{'at least ' * (UNKNOWN_ITEMS in value)}{counted(len(value) - (UNKNOWN_ITEMS in value), noun)}"
    return "None" if value is None else f"a bare {noun}"


def _is_asked_for(part: Value, op: SpecTrees) -> bool:
    """Code that tests its arguments for a class of its own is meant to get all of them so, or none."""
    tests = (atom for atom in op.constraints.values if atom.op == "isinstance")
    return type(part) is Instance and any(atom.args[1] == part.cls.name for atom in tests)


class SpecCountMismatch(Rule):
    code, name = "PAL207", "spec-count-mismatch"
    stage = Stage.DECLARING
    spoils = Spoils.WIRING

    def visit_SpecTrees(self, op: SpecTrees) -> None:
        if op.mismatch is None or any(_is_asked_for(part, op) for part in op.mismatch):
            return
        specs, values = op.mismatch
        node = op.specs.passed().node
        is_whole = specs is op.specs.value
        if op.inner and not is_whole:
            return self._report_item(op, *op.inner)
        must_wrap = is_whole and type(specs) is Obj and isinstance(values, (tuple, list)) and len(values) == 1
        must_unwrap = is_whole and isinstance(specs, (tuple, list)) and len(specs) == 1 and type(values) is Obj

        def fix(edit: Editor) -> None:
            if must_wrap and has_known_length(values) and not op.owner.is_pipeline:
                edit.replace(node, f"[{edit.bare(node)}]")
            elif must_unwrap and isinstance(node, cst.List | cst.Tuple) and type(node.elements[0]) is cst.Element:
                edit.replace_with_parentheses(node, edit.bare(node.elements[0].value))
            edit.assume(node)
            edit.only_for(node, op.owner.node)
            outputs = op.owner.arg("out_shape")
            if op.role is Role.OUTPUT and outputs:
                edit.assume(outputs.node, kind=Certainty.CONTAINER)
            elif op.role is Role.INPUT and must_wrap:
                edit.harmless()  # A bare spec fits no operands.
            else:
                edit.unsafe()

        keyword, noun = _WORDS[op.role]
        advice = f"give exactly one spec for each {noun}, in the same nesting"
        if must_wrap or must_unwrap:
            advice = "put the spec in a list" if must_wrap else "pass the spec without the list"
        elif op.role is Role.INPUT and op.owner.prefetch:
            advice += " (scalar-prefetch operands take none)"
        self.report(
            node,
            f"`{keyword}` has {_describe(specs, 'spec')} where the launch has {_describe(values, noun)}, so JAX raises "
            f"ValueError; {advice}",
            fix=fix,
        )

    def _report_item(self, op: SpecTrees, spec: Arg, given: Arg) -> None:
        """One item is nested otherwise than its counterpart. The one that is a container is pointed at."""
        keyword, noun = _WORDS[op.role]
        blames_value = given.is_written and type(spec.value) is Obj and isinstance(given.value, (tuple, list, dict))
        at, other = (given, spec) if blames_value else (spec, given)
        self.report(
            at.node,
            f"An item of `{keyword}` is {_nesting(spec.value, 'spec')} and its {noun} is "
            f"{_nesting(given.value, 'array')}, so JAX raises ValueError; nest the two alike",
            related=[(other.node, "its spec" if blames_value else f"its {noun}")] if other.is_written else (),
        )
