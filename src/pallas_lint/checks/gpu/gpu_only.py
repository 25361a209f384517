"""Whether a Mosaic GPU operation can be added to a function that other backends might share."""

from __future__ import annotations

import libcst as cst

from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import children, walk

_BRANCHES = (cst.If, cst.IfExp, cst.BooleanOperation, cst.Match, cst.Try, cst.TryStar, cst.Lambda)


def _calls_always(node: cst.CSTNode, edit: Editor) -> bool:
    if isinstance(node, cst.Call) and edit.library(node.func).startswith("plgpu."):
        return True
    is_skipped = isinstance(node, _BRANCHES) or (isinstance(node, cst.FunctionDef) and not node.decorators)
    return not is_skipped and any(_calls_always(child, edit) for child in children(node))


def assume_mosaic_gpu(edit: Editor, statement: cst.CSTNode) -> None:
    """The statement runs only on Mosaic GPU: a block around it calls `plgpu` whichever way Python branches."""
    edit.harmless()
    node: cst.CSTNode | None = statement
    while node is not None:
        if isinstance(node, cst.BaseSuite):
            for line in node.body:
                if _calls_always(line, edit):
                    return
                if type(line) is not cst.FunctionDef and cst.Return in map(type, walk(line, skip=(cst.FunctionDef,))):
                    break
        node = edit.source.parent(node)
    edit.unsafe()
