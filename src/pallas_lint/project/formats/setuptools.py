"""setup.cfg, and what setup.py shows without being run."""

from __future__ import annotations

import ast
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping

from pallas_lint.project.formats import pip
from pallas_lint.project.requirements import Declared, JaxRequirement, all_from_pep_508, python_requirement, shows_gpu

_MAX_LENGTH = 10_000  # Of a string or a list that is put together from constants.

_Value = str | list[str] | None
_Constants = Mapping[str, _Value]


def read_cfg(text: str) -> Declared:
    if "options" not in text:
        return Declared()
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error)) from error
    options, extras = (dict(parser[name]) if name in parser else {} for name in ("options", "options.extras_require"))
    requirements = list(python_requirement(options.get("python_requires")))
    includes = []
    for value, main in [(options.get("install_requires", ""), True), *((each, False) for each in extras.values())]:
        if value.startswith("file:"):
            includes += [(name.strip(), main) for name in value.removeprefix("file:").split(",")]
        else:
            listed = pip.read(value if "\n" in value else value.replace(";", "\n"))
            requirements += (each._replace(main=main) for each in listed.requirements)
    return Declared(tuple(requirements), tuple(includes), shows_gpu(text))


def read_py(text: str) -> Declared:
    """A literal `install_requires` is main. Any other string that requires JAX may or may not be used."""
    if "jax" not in text.lower():
        return Declared(shows_gpu=shows_gpu(text))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, MemoryError) as error:
        raise ValueError(str(error)) from error
    constants = _constants(tree)
    requirements: list[JaxRequirement] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            value = _value(node.value, constants) or []
            requirements += pip.read(value if isinstance(value, str) else "\n".join(value)).requirements
        elif isinstance(node, ast.keyword) and node.arg == "python_requires":
            requirements += python_requirement(_value(node.value, constants))
    others = all_from_pep_508((each for each in _strings(tree, constants) if each.lower().startswith("jax")), False)
    return Declared((*requirements, *others), shows_gpu=shows_gpu(text))


def _constants(tree: ast.Module) -> _Constants:
    """The names that are assigned once, at the top level."""
    stores = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store)
    constants: dict[str, _Value] = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                if stores[name] == 1:
                    constants[name] = _value(value, constants)
    return constants


def _strings(tree: ast.Module, constants: _Constants) -> Iterator[str]:
    values = (_value(node, constants) for node in ast.walk(tree) if isinstance(node, ast.expr))
    return (value for value in values if isinstance(value, str))


def _value(node: ast.expr, constants: _Constants) -> _Value:
    """A string, or the known strings of a list."""
    value: _Value = None
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name):
            return constants.get(name)
        case ast.Starred(inner) | ast.FormattedValue(inner, -1, None):
            return _value(inner, constants)
        case ast.List(parts) | ast.Tuple(parts):
            value = _flat([_value(part, constants) for part in parts])
        case ast.JoinedStr(parts):
            value = _joined([_value(part, constants) for part in parts])
        case ast.BinOp(left, ast.Add(), right):
            sides = [_value(left, constants), _value(right, constants)]
            value = _flat(sides) if any(isinstance(side, list) for side in sides) else _joined(sides)
    return value if value and len(value) <= _MAX_LENGTH else None


def _flat(values: list[_Value]) -> list[str]:
    return [text for value in values for text in ([value] if isinstance(value, str) else value or [])]


def _joined(values: list[_Value]) -> str | None:
    return "".join(_flat(values)) if all(isinstance(value, str) for value in values) else None
