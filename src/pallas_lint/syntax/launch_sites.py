"""The places where a file writes a launch, whether or not any path gets there."""

from __future__ import annotations

from collections.abc import Collection

import libcst as cst

from pallas_lint.syntax.names import LAUNCHERS
from pallas_lint.syntax.source import Chunk
from pallas_lint.syntax.walk import last_name, walk


def may_launch(chunk: Chunk) -> bool:
    return not chunk.words.isdisjoint(LAUNCHERS) or ("kernel" in chunk.words and ".kernel" in chunk.code)


def launch_sites(chunk: Chunk, aliases: Collection[str]) -> list[cst.Call]:
    """The calls of a launcher, and of `partial` with one. `aliases` are the file's names for parts of Pallas."""

    def is_launcher(node: cst.CSTNode) -> bool:
        if type(node) is cst.Attribute and node.attr.value == "kernel":
            return last_name(node.value) in aliases
        return type(node) is not cst.Call and last_name(node) in LAUNCHERS

    nodes = (node for statement in (chunk.nodes if may_launch(chunk) else ()) for node in walk(statement))
    return [
        call
        for call in nodes
        if type(call) is cst.Call
        and (is_launcher(call.func) or (last_name(call) == "partial" and call.args and is_launcher(call.args[0].value)))
    ]
