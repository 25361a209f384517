"""Other spellings of a module's imports. Each changes the tree in place; a new node takes the `origin` of the old."""

import ast
from collections import Counter

from respelling.names import bound_names

_MODULES = "jax numpy lax nn random pallas tpu tpu_sc mosaic_gpu triton functools dataclasses math".split()


def _imports(tree):
    """Each top-level import whose name nothing else binds: its statement, its alias, the name, and what it means."""
    bindings = Counter(bound_names(tree))
    for alias in ast.walk(tree):
        if isinstance(alias, ast.alias):
            bindings[alias.asname or alias.name.partition(".")[0]] += 1
    for statement in list(tree.body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
            for alias in statement.names:
                if bindings[name := alias.asname or alias.name] == 1 and name != "*":
                    yield statement, alias, name, prefix + alias.name


def _modules(tree):
    return [each for each in _imports(tree) if len(each[0].names) == 1 and each[3].rpartition(".")[2] in _MODULES]


def _parse_like(text, old):
    new = ast.parse(text).body[0]
    new = new.value if isinstance(new, ast.Expr) else new
    for node in ast.walk(new):
        node.origin = old.origin
    return new


def _reimport(tree, statement, text):
    new = tree.body[tree.body.index(statement)] = _parse_like(text, statement)
    new.names[0].origin = statement.names[0].origin


def _replace(tree, spell):
    """`spell` gives the new text of an expression, or None."""

    class Replacer(ast.NodeTransformer):
        def visit(self, node):
            text = spell(node) if isinstance(getattr(node, "ctx", None), ast.Load) else None
            return _parse_like(text, node) if text else self.generic_visit(node)

    Replacer().visit(tree)


def swapped_aliases(tree):
    """Each import gets the name of the next, so that `pl` may well be NumPy."""
    found = list(_imports(tree))
    names = [name for _, _, name, _ in found]
    renamed = dict(zip(names, [*names[1:], "last_import"], strict=False))
    for _, alias, name, _ in found:
        alias.asname = renamed[name]
    _replace(tree, lambda node: renamed.get(getattr(node, "id", None)))


def dotted_paths(tree):
    paths = {}
    for statement, _, name, path in _modules(tree):
        paths[name] = path
        _reimport(tree, statement, f"import {path}")
    _replace(tree, lambda node: paths.get(getattr(node, "id", None)))


def from_imports(tree):
    modules = _modules(tree)
    members = {name: {} for _, _, name, _ in modules}
    taken = {*bound_names(tree), *(node.id for node in ast.walk(tree) if isinstance(node, ast.Name)), *members}

    def spell(node):
        if not isinstance(node, ast.Attribute) or (owner := getattr(node.value, "id", None)) not in members:
            return None
        local = members[owner].setdefault(node.attr, f"{owner}_{node.attr}" if node.attr in taken else node.attr)
        taken.add(local)
        return local

    _replace(tree, spell)
    in_use = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for statement, _, name, path in modules:
        if members[name]:
            listed = ", ".join(each if each == local else f"{each} as {local}" for each, local in members[name].items())
            at = tree.body.index(statement)
            tree.body[at : at + (name not in in_use)] = [_parse_like(f"from {path} import {listed}", statement)]


def stable_package(tree):
    """`jax.pallas` in place of `jax.experimental.pallas`. It has no Triton module."""
    for statement, _, name, path in _modules(tree):
        if path.startswith("jax.experimental.pallas") and not path.endswith("triton"):
            package, _, module = path.replace(".experimental", "").rpartition(".")
            _reimport(tree, statement, f"from {package} import {module} as {name}")
