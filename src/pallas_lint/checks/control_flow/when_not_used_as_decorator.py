"""`pl.when` is used as a condition, as a context manager, or without its condition or its body."""

from __future__ import annotations

from functools import partial
from typing import TypeGuard

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Branch, Call, Discard, Enter, Op
from pallas_lint.ir.values import Function, Native, Value
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import assigned_names, quote, walk

# What means something else once the block is a function, or binds a name in a way that `assigned_names` does not see.
_UNMOVABLE = (cst.Return, cst.Break, cst.Continue, cst.Yield, cst.Nonlocal, cst.Global, cst.NamedExpr, cst.Del)
_UNMOVABLE_BINDINGS = (cst.AsName, cst.Import, cst.ImportFrom, cst.ClassDef, cst.Match)


def _is_when(value: Value) -> TypeGuard[Native]:
    return type(value) is Native and value.name == "pl.when"


def _can_be_a_function(block: cst.CSTNode, function: cst.CSTNode) -> bool:
    parts = list(walk(block, skip=(cst.FunctionDef,)))
    bound = {*assigned_names(block), *(part.name.value for part in parts if type(part) is cst.FunctionDef)} - {"_"}
    inside = set(walk(block))
    return not any(isinstance(part, _UNMOVABLE + _UNMOVABLE_BINDINGS) for part in parts) and not any(
        type(part) is cst.Name and part.value in bound and part not in inside for part in walk(function)
    )


def _assume_only_refs_change(block: cst.CSTNode, edit: Editor) -> None:
    """A traced value that the new function leaves in a list or an attribute cannot be used outside it."""
    if any(map(edit.has_effects, getattr(block, "body", ()))):
        edit.unsafe()
    for part in walk(block):
        if isinstance(part, cst.AssignTarget | cst.AugAssign | cst.AnnAssign):
            places = walk(part.target, skip=(cst.Subscript,)) if type(part.target) is cst.Tuple else [part.target]
            edit.assume_traced(*(place for place in places if isinstance(place, cst.Subscript | cst.Attribute)))


def _decorate(op: Op, edit: Editor) -> None:
    source, statement = edit.source, edit.source.parent(op.node)
    if isinstance(statement, cst.WithItem) and not statement.asname:
        statement = source.parent(statement)
    if not isinstance(statement, cst.If | cst.With) or op.frame is None or not (span := source.span(statement)):
        return
    text, call = edit.text(statement), edit.text(op.node)
    keyword, _, rest = text.partition(call)
    if keyword.strip() not in ("if", "with") or not rest.lstrip().startswith(":") or getattr(statement, "orelse", None):
        return
    if _can_be_a_function(statement.body, op.frame.function.node):
        indent = source.text[source.offsets[span.line - 1] :][: span.column]
        header = f"@{edit.bare(op.node)}\n{indent}def {edit.fresh_name('_')}()"
        edit.replace_with_parentheses(statement, header + rest.lstrip())
        edit.assume_library(op.node)
        _assume_only_refs_change(statement.body, edit)


class WhenNotUsedAsDecorator(Rule):
    code, name = "PAL224", "when-not-used-as-decorator"
    spoils = Spoils.EFFECTS
    calls = ("pl.when",)

    def visit_Branch(self, op: Branch) -> None:
        if _is_when(op.value) and op.value.node is op.node:
            self._misused(op, "which is always true, so this branch runs whatever the condition")

    def visit_Enter(self, op: Enter) -> None:
        if _is_when(op.value):
            self._misused(op, "which is no context manager, so `with` raises TypeError")

    def visit_Discard(self, op: Discard) -> None:
        if _is_when(op.value) and op.value.node is op.node and len(getattr(op.node, "args", ())) == 1:
            self._misused(op, "which is dropped here, so it guards nothing")

    def visit_Call(self, call: Call) -> None:
        values = call.args.values
        if len(values) == 1 and isinstance(values[0], Function):
            outcome = f"takes `{values[0].name}` as its condition, so the body never runs"
        elif len(values) == 2 and call.args.has_known_length:
            outcome = "takes only the condition, so this call raises TypeError"
        else:
            return
        self.report(call.node, f"`pl.when` {outcome}; write `@pl.when(condition)` above the body's `def`")

    def _misused(self, op: Op, outcome: str) -> None:
        shown = quote(op.node, "`pl.when(...)`")
        self.report(
            op.node,
            f"{shown} only builds a decorator, {outcome}; write `@{shown[1:]} above `def _():`",
            fix=partial(_decorate, op),
        )
