"""The methods by which a subclass of `pltpu.BufferedRef` takes over the copies of a TPU pipeline.

The pipeline calls them out of sight, so each is traced by itself. What the others may do is read off their text.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from typing import NamedTuple

from pallas_lint.ir.ops import Op
from pallas_lint.ir.values import Class, Function, Instance, Lib, function_of
from pallas_lint.syntax.source import Chunk

STARTING = re.compile(r"start|async_(remote_)?copy|semaphore_signal")
WAITING = re.compile(r"wait(_send|_recv|_read|_write)?|semaphore_wait")

_SIDES = {"in": "sem_recvs", "out": "sem_sends"}
_HOOK = re.compile(r"(copy|wait)_(in|out)")
_LIBRARIES = ("jax", "numpy")


class Hook(NamedTuple):
    """One of the four methods, with the one of the same class that must go with it."""

    cls: Class
    function: Function
    partner: Function
    semaphore: str  # The field that the two share.


def hook_around(op: Op) -> Hook | None:
    """The hook that an operation runs in, if the class overrides its partner too, and no subclass does so again."""
    frame = op.frames[-1] if op.frame else None
    match = _HOOK.fullmatch(frame.function.name) if frame else None
    if frame is None or match is None or type(frame.first) is not Instance:
        return None
    cls, (verb, side) = frame.first.cls, match.groups()
    bases = [base for each in cls.lineage() for base in each.bases if type(base) is not Class]
    partner = _method(cls, f"{'wait' if verb == 'copy' else 'copy'}_{side}")
    if bases != [Lib("pltpu.BufferedRef")] or partner is None or "raise" in partner.chunk.words:
        return None
    source = frame.function.chunk.source
    heirs = (each for each in source.chunks if each.members and cls.name in each.words - set(each.names))
    if any(partner.name in member.names for heir in heirs for member in heir.members):
        return None
    is_own = frame.function.chunk.words.intersection(_SIDES.values()) == {_SIDES[side]}
    return Hook(cls, frame.function, partner, _SIDES[side]) if is_own else None


def _method(cls: Class, name: str) -> Function | None:
    member = cls.find(name)
    return function_of(member.value) if member else None


def _other_users(hook: Hook) -> Iterator[Chunk]:
    """The code that names the semaphore, but for the methods that the class does not have."""
    for chunk in hook.function.chunk.source.all_chunks():
        if hook.semaphore in chunk.words:
            own = _method(hook.cls, chunk.names[0]) if chunk.owner and chunk.names else None
            if (own and own.chunk is chunk) or re.search(rf"(?<!self)\.{hook.semaphore}\b", chunk.code):
                yield chunk


def _may_get_semaphore(call: ast.Call) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(re.search(r"(?i)sem|\bself\b(?!\.)", ast.unparse(argument)) for argument in arguments)


def may_call(hook: Hook, names: re.Pattern[str]) -> bool:
    """Whether anything that has the hook's semaphore may use a function or method with such a name."""
    chunks = list(dict.fromkeys([hook.function.chunk, hook.partner.chunk, *_other_users(hook)]))
    for chunk in chunks:  # It grows.
        if any(map(names.fullmatch, chunk.words)):
            return True
        nodes = [node for statement in chunk.statements for node in ast.walk(statement)]
        known = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        imports = ((each.name, each.imported.path) for each in chunk.source.scopes.top_level if each.imported)
        known |= {name for name, path in imports if path.partition(".")[0] in _LIBRARIES}
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            root, _, rest = ast.unparse(call.func).partition(".")
            if root in ("self", "super()") and rest.isidentifier():
                method = _method(hook.cls, rest) if root == "self" else None
                if method is None:
                    return True
                chunks += [method.chunk] * (method.chunk not in chunks)
            elif _may_get_semaphore(call) and not (root in known or hasattr(builtins, root)):
                return True
    return False
