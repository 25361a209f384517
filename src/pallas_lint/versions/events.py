"""What the API pass reports. `symbol` and `callee` are short names, as in the table."""

from __future__ import annotations

from dataclasses import dataclass

import libcst as cst

from pallas_lint.data.api import Status


@dataclass(eq=False, repr=False)
class ApiName:
    """A module, name or enum member that is missing or deprecated.

    `node` is an attribute, an imported name, or the module of a from-import. `path` is the full path up to the part
    at fault, and `rest` holds the parts that the source writes after it. `modules` are those that the file imports.
    """

    node: cst.CSTNode
    symbol: str
    path: str
    rest: tuple[str, ...]
    status: Status
    modules: frozenset[str]
    is_import: bool


@dataclass(eq=False, repr=False)
class ApiArgument:
    """An argument that is missing or deprecated.

    `node` is the argument, or the entry of a dict that `**` unpacks. `value` is the short name of what is passed, or
    of what is called to make it. `others` holds the call's other keywords, with "**" if some are not known. It is
    None if the argument must not be edited, since other calls share it.
    """

    node: cst.Arg | cst.DictElement
    callee: str
    keyword: str
    status: Status
    value: str | None
    others: frozenset[str] | None


@dataclass(eq=False, repr=False)
class ApiPositional:
    """Arguments by position that the callable does not take so. `node` is the first, and `meant` names them all."""

    node: cst.Arg
    callee: str
    allowed: tuple[str, ...]
    meant: tuple[str, ...]
    others: frozenset[str] | None


@dataclass(eq=False, repr=False)
class ApiSwappedBlockSpec:
    """`node` is the first argument of `call`."""

    node: cst.BaseExpression
    call: cst.Call


@dataclass(eq=False, repr=False)
class ApiParamsDict:
    """A dict as `compiler_params`. `literal` is where it is written, if nothing else uses it."""

    node: cst.BaseExpression
    literal: cst.BaseExpression | None


@dataclass(eq=False, repr=False)
class ApiMosaicGpuCall:
    """A `pallas_call` whose `keyword` comes from the Mosaic GPU module."""

    node: cst.BaseExpression
    keyword: str
