"""Other names for what a module defines. Each changes the tree in place."""

import ast
import builtins
import re

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NAMED_BY_JAX = ("carry", "copy_in", "wait_in", "copy_out", "wait_out")  # A keyword, and the hooks of a BufferedRef.


def bound_names(tree):
    """Imports aside."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, _DEFINITIONS):
            yield node.name


def _free_to_change(tree):
    """A name stays if it may also be reached as an attribute, a keyword or a string."""
    fixed = {*dir(builtins), *_NAMED_BY_JAX}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            fixed.add(node.attr)
        elif isinstance(node, ast.keyword):
            fixed.add(node.arg)
        elif isinstance(node, ast.alias):
            fixed.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.MatchAs | ast.MatchStar | ast.ExceptHandler):
            fixed.add(node.name)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            fixed.update(re.findall(r"\w+", node.value))
    return [name for name in dict.fromkeys(bound_names(tree)) if name not in fixed and not name.startswith("__")]


def rename(tree, rule):
    old = _free_to_change(tree)
    new = dict(zip(old, rule(old), strict=True))
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = new.get(node.arg, node.arg)
        elif isinstance(node, _DEFINITIONS):
            node.name = new.get(node.name, node.name)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            node.names = [new.get(name, name) for name in node.names]


def numbered(tree):
    rename(tree, lambda names: [f"name{number}" for number in range(len(names))])


def not_ascii(tree):
    rename(tree, lambda names: [f"größe_変数_𐐨{number}" for number in range(len(names))])


def misleading(tree):
    """Everything ends in `_ref`, except what did."""
    rename(tree, lambda names: [f"{name[:-4]}_array" if name.endswith("_ref") else f"x{name}_ref" for name in names])


def shuffled(tree):
    """Each thing gets the name of the next."""
    rename(tree, lambda names: names[1:] + names[:1])
