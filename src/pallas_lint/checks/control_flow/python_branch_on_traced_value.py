"""Python asks for the truth of a value that exists only when the kernel runs."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.traced_values import cause, is_traced, jit_argument
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Branch, Load
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import last_name, quote

_ADVICE: dict[type, str] = {
    cst.If: "put the branch in a function under `@pl.when(...)`, or choose between values with `jnp.where`",
    cst.IfExp: "write `jnp.where(condition, a, b)`",
    cst.While: "use `lax.while_loop`",
    cst.Assert: "use `pl.debug_check`, or check the value outside the kernel",
    cst.BooleanOperation: "join the conditions with `&` and `|`, each in parentheses",
    cst.UnaryOperation: "write `~condition` or `jnp.logical_not`",
}
_BUILTINS = ("min", "max", "bool", "any", "all")
_ORDERINGS = (cst.Equal, cst.NotEqual, cst.LessThan, cst.LessThanEqual, cst.GreaterThan, cst.GreaterThanEqual)


def _advice(node: cst.CSTNode, user: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Comparison) and len(node.comparisons) > 1:
        return "split the chain, as in `(a < b) & (b < c)`"
    if isinstance(node, cst.Comparison) and not isinstance(node.comparisons[0].operator, _ORDERINGS):
        return "compare with each item, as in `(i == a) | (i == b)`"
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Name) and (name := last_name(node)) in ("min", "max"):
        return f"use `jnp.{name}imum`"
    return _ADVICE.get(type(user), "use `pl.when`, `jnp.where`, or `&` and `|`")


def _operands(node: cst.CSTNode) -> list[cst.CSTNode]:
    return [*_operands(node.left), *_operands(node.right)] if isinstance(node, cst.BooleanOperation) else [node]


def _bitwise(node: cst.CSTNode, edit: Editor) -> str:
    """`and` and `or` between plain comparisons, as `&` and `|`."""
    if isinstance(node, cst.BooleanOperation):
        sides = [
            f"({_bitwise(side, edit)})" if type(side) is not type(node) or side.lpar else _bitwise(side, edit)
            for side in (node.left, node.right)
        ]
        return (" | " if isinstance(node.operator, cst.Or) else " & ").join(sides)
    comparisons = node.comparisons if isinstance(node, cst.Comparison) else ()
    if len(comparisons) != 1 or not isinstance(comparisons[0].operator, _ORDERINGS):
        edit.abandon()
    return edit.bare(node)


def _is_bare_tracer(ref: Ref) -> bool:
    """A view of a Ref is a plain Python object, which is true. Pipelines and GPU transforms hand out such views."""
    buffer = ref.buffer
    is_direct = buffer.launch is not None and buffer.launch.kind == PALLAS_CALL and not (ref.steps or buffer.transforms)
    return is_direct and ref.is_leaf and buffer.role in (Role.INPUT, Role.OUTPUT)


class PythonBranchOnTracedValue(Rule):
    code, name = "PAL212", "python-branch-on-traced-value"
    spoils = Spoils.EFFECTS

    def visit_Branch(self, op: Branch) -> None:
        value, node, parent = op.value, op.node, self.context.source.parent
        if type(value) is Ref and _is_bare_tracer(value):
            outcome = "whose truth JAX cannot tell, so this raises an error"
            self.report(node, f"{quote(node)} is a Ref, {outcome}; test `is not None`, or read it for `pl.when`")
        if type(value) is not Array or not (value.is_leaf or type(value.op) is Load) or not is_traced(value, op):
            return
        whole = node
        while isinstance(outer := parent(whole), cst.BooleanOperation):
            whole = outer
        user = parent(whole)
        if type(user) not in _ADVICE and whole is not node:
            user = whole

        def join(edit: Editor) -> None:
            if isinstance(user, cst.BooleanOperation):
                edit.replace(whole, _bitwise(whole, edit))
                edit.assume_traced(*_operands(whole)[:-1])  # A static one may guard what follows it.

        error = "ValueError" if value.shape and value.size != 1 else "TracerBoolConversionError"
        static = jit_argument(value)
        is_builtin = isinstance(node, cst.Call) and last_name(node) in _BUILTINS and isinstance(node.func, cst.Name)
        subject = f"An argument of `{last_name(node)}`" if is_builtin else quote(node, "This condition")
        self.report(
            node,
            f"{subject} is traced{cause(value)}, so Python cannot branch on it and JAX raises {error}; "
            + (f"add `{static}` to `static_argnames`, or pass it as an operand" if static else _advice(node, user)),
            fix=join,
            dedupe_key=whole if static is None else (static, op.launch and op.launch.node),
        )
