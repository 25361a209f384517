"""Whether rewritten code still has its side effects as often, in the same order and behind the same short circuits."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

from pallas_lint.syntax.source import parse_ast

_PURE_BUILTINS = frozenset("abs bool dict float int len list max min range slice tuple".split())
_PURE_METHODS = frozenset("astype reshape transpose swapaxes squeeze sum mean max min reduce".split())
_STATEFUL = re.compile(r"\bprng_|\batomic_|\bswap$|\b(?:np|numpy)\.random\b")  # Among the libraries' functions.
_CONSTANT_ATTRIBUTES = ("at", "shape", "dtype", "ndim", "size", "T")


class _Step(NamedTuple):
    """A call or assignment that may change something, or a read that may see such a change."""

    is_effect: bool
    text: str
    callee: str = ""


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


class Evaluation:
    """`libraries` holds the file's names for JAX, NumPy and the like; `nonlocals` the variables that calls may set."""

    def __init__(self, libraries: Container[str], nonlocals: Container[str]) -> None:
        self._libraries = libraries
        self._nonlocals = nonlocals

    def is_effect(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await)
        match node.func:
            case callee if _root(callee) in self._libraries:
                return _STATEFUL.search(ast.unparse(callee)) is not None
            case ast.Attribute(ast.Subscript(ast.Attribute(attr="at")), method):
                return method == "swap"
            case ast.Attribute(_, method):
                return method not in _PURE_METHODS
        return _root(node.func) not in _PURE_BUILTINS

    def is_kept(self, before: str, after: str, written: str) -> bool:
        """Compares two versions of the same statements. `written` is the text that the edits put in."""
        old, new = before.split("\n"), after.split("\n")
        first = _equal_lines(old, new)
        from_end = _equal_lines(old[first:][::-1], new[first:][::-1])
        was, now = (
            list(_in_order(parse_ast(text), range(first, len(lines) - from_end + 2)))
            for text, lines in ((before, old), (after, new))
        )
        if self._guarded(now) < self._guarded(was):
            return False
        steps = [[step for node in nodes if (step := self._step(node))] for nodes in (was, now)]
        effects = Counter(step for step in steps[1] if step.is_effect)
        if any(count > 1 and f"{step.callee}(" in written for step, count in effects.items()):
            return False  # Two calls that read the same may have changed places.
        common = set(steps[0]).intersection(steps[1])
        return _between_effects(steps[0], common) == _between_effects(steps[1], common)

    def _step(self, node: ast.AST) -> _Step | None:
        if self.is_effect(node):
            callee = getattr(node, "func", None)
            return _Step(True, ast.unparse(node), getattr(callee, "attr", None) or getattr(callee, "id", ""))
        match node:
            case ast.Attribute(_, name) if name not in _CONSTANT_ATTRIBUTES and _root(node) not in self._libraries:
                return _Step(False, ast.unparse(node))
            case ast.Subscript(owner) if getattr(owner, "attr", "") not in _CONSTANT_ATTRIBUTES:
                return _Step(False, ast.unparse(node)) if isinstance(node.ctx, ast.Load) else None
            case ast.Name(name) if name in self._nonlocals:
                return _Step(False, name)
        return None

    def _guarded(self, nodes: list[ast.AST]) -> int:
        """How many operands of `and` and `or` may need the guard that those before them give."""
        operands = (operand for node in nodes if isinstance(node, ast.BoolOp) for operand in node.values[1:])
        return sum(any(self.is_effect(part) or _may_fail(part) for part in ast.walk(each)) for each in operands)


def _equal_lines(old: list[str], new: list[str]) -> int:
    """How many lines at the start are the same."""
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _may_fail(node: ast.AST) -> bool:
    """Whether it indexes with a variable, or divides by one."""
    match node:
        case ast.Subscript(_, operand) | ast.BinOp(_, ast.Div() | ast.FloorDiv() | ast.Mod(), operand):
            return any(isinstance(part, ast.Name) for part in ast.walk(operand))
    return False


def _in_order(node: ast.AST, lines: range) -> Iterator[ast.AST]:
    """The nodes of the statements on these lines, in the order in which Python evaluates them."""
    below = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Assign):
        below = [node.value, *node.targets]
    elif isinstance(node, ast.Dict):
        below = [part for entry in zip(node.keys, node.values, strict=True) for part in entry if part]
    for child in below:
        if isinstance(child, ast.stmt):
            first = (getattr(child, "decorator_list", None) or [child])[0].lineno
            if first >= lines.stop or (child.end_lineno or first) < lines.start:
                continue
        yield from _in_order(child, lines)
    yield node


def _between_effects(steps: list[_Step], unchanged: set[_Step]) -> list[object]:
    """The effects in order, and between each two the reads. A call whose text an edit changed is known by its name."""
    found: list[object] = []
    reads: set[_Step] = set()
    for step in steps:
        if step.is_effect:
            found += [reads, step if step in unchanged else step.callee]
            reads = set()
        elif step in unchanged:
            reads.add(step)
    return [*found, reads]
