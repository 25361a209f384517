"""Whether a Mosaic GPU operation can be added to a function that other backends might share."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst

from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import children, walk

_OPERATION = re.compile(r"plgpu\.[a-z]\w*")
_BRANCHES = (cst.If, cst.IfExp, cst.BooleanOperation, cst.Match, cst.Try, cst.TryStar, cst.Lambda)


def _waits_for_a_call(node: cst.CSTNode) -> bool:
    """In a kernel, a decorated function is a body that runs where it stands."""
    return isinstance(node, cst.FunctionDef) and not node.decorators


def _unconditional(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if not (isinstance(node, _BRANCHES) or _waits_for_a_call(node)):
        yield node
        for child in children(node):
            yield from _unconditional(child)


def _always_calls_plgpu(block: cst.BaseSuite, edit: Editor) -> bool:
    local: dict[str, cst.BaseSuite] = {}
    for line in block.body:
        for node in _unconditional(line):
            if isinstance(node, cst.Call) and _OPERATION.fullmatch(edit.library(node.func)):
                return True
            if isinstance(node, cst.Name) and node.value in local and _always_calls_plgpu(local.pop(node.value), edit):
                return True
        if isinstance(line, cst.FunctionDef):
            local[line.name.value] = line.body
        elif cst.Return in map(type, walk(line, skip=(cst.FunctionDef,))):
            break
    return False


def assume_mosaic_gpu(edit: Editor, statement: cst.CSTNode) -> None:
    """The statement runs only on Mosaic GPU: its function calls `plgpu` whichever way Python branches."""
    edit.harmless()
    node = edit.source.parent(statement)
    while node is not None and not _waits_for_a_call(node):
        if isinstance(node, cst.BaseSuite) and _always_calls_plgpu(node, edit):
            return
        node = edit.source.parent(node)
    edit.unsafe()
