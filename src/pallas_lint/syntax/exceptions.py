"""What the handlers of a `try` catch."""

from __future__ import annotations

import builtins
from collections.abc import Collection, Iterable

import libcst as cst

from pallas_lint.syntax.blocks import last_statement
from pallas_lint.syntax.walk import last_name, walk

ANY_ERROR = frozenset({"Exception", "BaseException"})

# The bases of JAX's own exceptions.
_BASES = {
    "TracerBoolConversionError": "ConcretizationTypeError",
    "ConcretizationTypeError": "JAXTypeError",
    "TracerArrayConversionError": "JAXTypeError",
    "TracerIntegerConversionError": "JAXTypeError",
    "UnexpectedTracerError": "JAXTypeError",
    "JAXTypeError": "TypeError",
    "JaxRuntimeError": "RuntimeError",
    "VerificationError": "MosaicError",
}


def caught_by(handlers: Iterable[cst.ExceptHandler | cst.ExceptStarHandler]) -> frozenset[str]:
    """The names of the classes. A handler that ends by raising again catches nothing."""
    names: set[str] = set()
    for handler in handlers:
        last: cst.CSTNode = handler.body.body[-1]
        last = last.body[-1] if type(last) is cst.SimpleStatementLine else last
        if type(last) is not cst.Raise or any(type(node) is cst.Return for node in walk(handler.body)):
            names |= set(map(last_name, walk(handler.type))) if handler.type else ANY_ERROR
    return frozenset(names - {""})


def falls_back(node: cst.Try | cst.TryStar) -> bool:
    """Whether the body returns what a call gives, and the code goes on to return what another gives if that fails."""
    last = last_statement(node.body.body)
    if type(last) is not cst.Return or type(last.value) is not cst.Call or not node.handlers:
        return False
    instead = last_statement(node.handlers[-1].body.body)
    return type(instead) is not cst.Return or type(instead.value) is cst.Call


def catches(caught: Collection[str], error: str) -> bool:
    """Whether handlers of these classes catch an exception of the class with this name."""
    lineage = [error]
    while lineage[-1] in _BASES:
        lineage.append(_BASES[lineage[-1]])
    lineage += [base.__name__ for base in getattr(builtins, lineage[-1], Exception).__mro__]
    return any(name in caught for name in lineage)
