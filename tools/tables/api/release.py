"""The public Pallas API of one release."""

from __future__ import annotations

import ast
import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tools.tables.api.wheel import Definition, Wheel

ROOTS = ("jax.experimental.pallas", "jax.pallas")


@dataclass(frozen=True)
class Parameters:
    positional_only: tuple[str, ...] = ()
    positional: tuple[str, ...] = ()
    keyword_only: tuple[str, ...] = ()
    more_positional: bool = False
    more_keywords: bool = False

    def __str__(self) -> str:
        star = ["*args"] if self.more_positional else ["*"] * bool(self.keyword_only)
        head = [*self.positional_only, "/"] if self.positional_only else []
        return " ".join([*head, *self.positional, *star, *sorted(self.keyword_only), *["**"] * self.more_keywords])


@dataclass(frozen=True)
class Entry:
    kind: str
    deprecated: bool = False
    parameters: Parameters | None = None


def read_release(wheel: Wheel) -> dict[str, Entry]:
    """Every module, name and enum member, by full path."""
    api: dict[str, Entry] = {}
    for module, is_package in _modules(wheel):
        if ".ops" in module and not is_package:  # The contents of the example kernels are not listed.
            api[module] = Entry("opaque")
            continue
        api[module] = Entry("module")
        names = {name: wheel.lookup(module, name) for name in wheel.scope(module).names if name[0] != "_"}
        lazy = {name: found for name, found in wheel.deprecated(module).items() if name not in names}
        for name, found in (names | lazy).items():
            path = f"{module}.{name}"
            members = list(_members(wheel, found)) if found and ".ops" not in module else []
            parameters = _parameters(wheel, found) if found and not members and ".ops" not in module else None
            api[path] = Entry("enum" if members else "name", name in lazy, parameters)
            api.update({f"{path}.{member}": Entry("name") for member in members})
    return api


def _modules(wheel: Wheel) -> list[tuple[str, bool]]:
    """Parents come first, so that a submodule replaces a name that its package imports it under."""
    found: dict[str, bool] = {}
    for file in wheel.files:
        module = file.removesuffix(".py").replace("/", ".")
        if file.endswith(".py") and module.startswith(tuple(f"{root}." for root in ROOTS)):
            if not module.endswith(".__init__"):
                found[module] = False
            while module not in ROOTS:
                module = module.rpartition(".")[0]
                found[module] = True
    return sorted(found.items())


def _members(wheel: Wheel, found: Definition) -> Iterator[str]:
    if isinstance(found.node, ast.ClassDef):
        classes = list(wheel.ancestry(found.module, found.node))
        if any("Enum" in ast.unparse(base) for each in classes for base in each.bases):
            names = [ast.unparse(t) for c in classes for s in c.body if isinstance(s, ast.Assign) for t in s.targets]
            names += [s.name for c in classes for s in c.body if isinstance(s, ast.FunctionDef | ast.ClassDef)]
            names += [name for owner, name in wheel.scope(found.module).patched if owner == found.node.name]
            yield from (name for name in names if name[0].isupper())


def _parameters(wheel: Wheel, found: Definition) -> Parameters | None:
    if isinstance(found.node, ast.FunctionDef):
        return _of_function(found.node.args)
    if not isinstance(found.node, ast.ClassDef):
        return None
    classes = list(wheel.ancestry(found.module, found.node))
    for index, each in enumerate(classes):
        inits = [s for s in each.body if isinstance(s, ast.FunctionDef) and s.name == "__init__"]
        if inits:
            whole = _of_function(inits[-1].args)
            first = "positional_only" if whole.positional_only else "positional"
            return dataclasses.replace(whole, **{first: getattr(whole, first)[1:]})
        if _is_record(each) and "init=False" not in _decorators(each):
            return _of_record([base for base in reversed(classes[index:]) if _is_record(base)])
    return None


def _of_function(arguments: ast.arguments) -> Parameters:
    groups = (arguments.posonlyargs, arguments.args, arguments.kwonlyargs)
    only, positional, keywords = (tuple(each.arg for each in group) for group in groups)
    return Parameters(only, positional, keywords, bool(arguments.vararg), bool(arguments.kwarg))


def _of_record(classes: list[ast.ClassDef]) -> Parameters:
    is_keyword: dict[str, bool] = {}
    for each in classes:
        keyword_only = "kw_only=True" in _decorators(each)
        for statement in each.body:
            if isinstance(statement, ast.AnnAssign):
                name, annotation = ast.unparse(statement.target), ast.unparse(statement.annotation)
                default = ast.unparse(statement.value) if statement.value else ""
                if "KW_ONLY" in annotation:
                    keyword_only = True
                elif "ClassVar" in annotation or "init=False" in default:
                    is_keyword.pop(name, None)
                else:
                    is_keyword[name] = keyword_only or "kw_only=True" in default
    return Parameters(
        positional=tuple(name for name, keyword in is_keyword.items() if not keyword),
        keyword_only=tuple(name for name, keyword in is_keyword.items() if keyword),
    )


def _decorators(node: ast.ClassDef) -> str:
    return " ".join(map(ast.unparse, node.decorator_list))


def _is_record(node: ast.ClassDef) -> bool:
    is_dataclass = re.search(r"dataclasses\.dataclass|(^| )dataclass", _decorators(node))
    return bool(is_dataclass) or any("NamedTuple" in ast.unparse(base) for base in node.bases)
