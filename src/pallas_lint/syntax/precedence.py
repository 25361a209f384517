"""When an expression needs parentheses."""

from __future__ import annotations

import ast
import warnings

ATOM = 100
_LEVELS: dict[type, int] = {
    ast.Tuple: 0, ast.NamedExpr: 0, ast.Yield: 0, ast.YieldFrom: 0, ast.GeneratorExp: 0,
    ast.Lambda: 1, ast.IfExp: 2, ast.Or: 3, ast.And: 4, ast.Not: 5, ast.Compare: 6,
    ast.BitOr: 7, ast.BitXor: 8, ast.BitAnd: 9, ast.LShift: 10, ast.RShift: 10, ast.Add: 11, ast.Sub: 11,
    ast.Mult: 12, ast.MatMult: 12, ast.Div: 12, ast.FloorDiv: 12, ast.Mod: 12,
    ast.UAdd: 13, ast.USub: 13, ast.Invert: 13, ast.Pow: 14, ast.Await: 15,
}  # fmt: skip


def _parse(text: str) -> ast.expr | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError):
            return None


def precedence(text: str) -> int | None:
    """How tightly the expression binds, from 0 for one that needs parentheses almost anywhere. None if it is none."""
    node = _parse(f"({text}\n)")
    if node is None:
        return None
    if _parse(text.strip()) is None:
        return 0
    # Only around an atom does an attribute apply to the whole text.
    probe = _parse(f"({text.strip()} .x)")
    if isinstance(probe, ast.Attribute):
        return ATOM
    return _LEVELS.get(type(getattr(node, "op", node)), ATOM)
