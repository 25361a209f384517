"""The arguments that reach a Pallas callable, through `partial` and `**`."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.reachability import Reach
from pallas_lint.versions.paths import is_pallas
from pallas_lint.versions.resolve import MAX_DEPTH, NameResolver, Written, string

_PARTIALS = ("functools.partial", "jax.tree_util.Partial")


class Keyword(NamedTuple):
    """`node` is the keyword argument, or a dict's key. `shared` says that other code uses the same dict."""

    node: ast.keyword | ast.expr
    value: ast.expr
    region: Reach
    shared: bool = False


@dataclass
class Keywords:
    given: dict[str, Keyword] = field(default_factory=dict)
    complete: bool = True


@dataclass
class PallasCall:
    """`first` is the index in `node.args` of the first argument for the callee, which gets it at `offset`."""

    node: ast.Call
    region: Reach
    callee: str
    first: int
    offset: int | None
    is_partial: bool
    own: Keywords
    every: Keywords

    @property
    def positional(self) -> list[ast.expr]:
        """This call's own positional arguments, as far as their positions are known."""
        arguments = self.node.args[self.first :] if self.offset is not None else []
        end = next((n for n, each in enumerate(arguments) if isinstance(each, ast.Starred)), None)
        return arguments[:end]


def pallas_call_of(node: ast.Call, region: Reach, resolver: NameResolver, depth: int = 0) -> PallasCall | None:
    """The call, if it calls a part of Pallas, makes a partial of one, or calls such a partial."""
    target = resolver.resolve(node.func, region)
    is_partial = isinstance(target, str) and target in _PARTIALS and bool(node.args)
    if is_partial:
        target = resolver.resolve(node.args[0], region)
    offset: int | None = 0
    inherited = Keywords()
    if isinstance(target, str) and is_pallas(target):
        callee = shorten(target)
    elif isinstance(target, Written) and isinstance(target.node, ast.Call) and depth < MAX_DEPTH:
        inner = pallas_call_of(target.node, target.region, resolver, depth + 1)
        if inner is None or not inner.is_partial:
            return None
        callee, inherited = inner.callee, inner.every
        is_counted = inner.offset is not None and len(inner.positional) == len(inner.node.args) - 1
        offset = (inner.offset or 0) + len(inner.positional) if is_counted else None
    else:
        return None
    own = _of_call(node, region, resolver, 0)
    every = Keywords(inherited.given | own.given, inherited.complete and own.complete)
    return PallasCall(node, region, callee, int(is_partial), offset, is_partial, own, every)


def is_dict(value: object, resolver: NameResolver) -> bool:
    if not isinstance(value, Written):
        return False
    if isinstance(value.node, ast.Call):
        return resolver.resolve(value.node.func, value.region) == "builtins.dict"
    return isinstance(value.node, ast.Dict | ast.DictComp)


def entries(value: Written, resolver: NameResolver, depth: int = 0) -> Keywords:
    """The entries that a dict is written with."""
    node, region = value
    if isinstance(node, ast.Call) and not node.args:
        return _of_call(node, region, resolver, depth)
    if not isinstance(node, ast.Dict):
        return Keywords(complete=False)
    found = Keywords()
    for key, item in zip(node.keys, node.values, strict=True):
        if key is None:
            _unpack(found, item, region, resolver, depth)
        elif name := string(key):
            found.given[name] = Keyword(key, item, region)
        else:
            found.complete = False
    return found


def _of_call(node: ast.Call, region: Reach, resolver: NameResolver, depth: int) -> Keywords:
    found = Keywords()
    for keyword in node.keywords:
        if keyword.arg is None:
            _unpack(found, keyword.value, region, resolver, depth)
        else:
            found.given[keyword.arg] = Keyword(keyword, keyword.value, region)
    return found


def _unpack(found: Keywords, operand: ast.expr, region: Reach, resolver: NameResolver, depth: int) -> None:
    """Add the entries of `**operand`, if it is a dict that is used in no other way and so is never modified."""
    value = resolver.resolve(operand, region) if depth < 3 else None
    name = operand.id if isinstance(operand, ast.Name) and is_dict(value, resolver) else ""
    readers = resolver.scopes.readers(name, region.scope)
    is_direct = isinstance(value, Written) and (
        value.node is operand or written_as(operand, region, resolver) is value.node
    )
    if not (isinstance(value, Written) and is_direct and is_dict(value, resolver)):
        found.complete = False
    elif all(reader in resolver.scopes.uses.unpacked for reader, _ in readers):
        inner = entries(value, resolver, depth + 1)
        found.given |= {
            name: each._replace(shared=each.shared or len(readers) > 1) for name, each in inner.given.items()
        }
        found.complete &= inner.complete
    else:
        found.complete = False


def written_as(node: ast.expr, region: Reach, resolver: NameResolver) -> object:
    """The expression that a name is assigned, if it is assigned once and alone."""
    found = resolver.bindings(node, region) if isinstance(node, ast.Name) else []
    return found[0].value if len(found) == 1 and len(getattr(found[0].node, "targets", ())) < 2 else None
