"""Functions and methods that are defined inside a top-level `if`, `try` or `with`, or in a class inside a class."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.python.functions import make_function
from pallas_lint.interpreter.python.modules import Module
from pallas_lint.interpreter.tracer import PathEnds, Tracer
from pallas_lint.ir.values import Args, Class, Instance
from pallas_lint.syntax.blocks import statements
from pallas_lint.syntax.source import Chunk
from pallas_lint.syntax.walk import walk

Definition = tuple[cst.FunctionDef, tuple[str, ...]]  # With the classes around it, outermost first.


def _definitions(block: Sequence[cst.CSTNode], classes: tuple[str, ...]) -> Iterator[Definition]:
    for node in statements(block):
        if type(node) is cst.FunctionDef:
            yield node, classes
        elif type(node) is cst.ClassDef:
            yield from _definitions(node.body.body, (*classes, node.name.value))


def inner_definitions(chunk: Chunk) -> list[Definition]:
    """Those of a chunk that is no function itself. The ones that no other mentions come first."""
    if "def" not in chunk.words:
        return []
    owner = chunk.owner.names[:1] if chunk.owner else []
    found = list(_definitions(chunk.nodes, tuple(owner)))
    mentioned = {part.value for node, _ in found for part in walk(node.body) if type(part) is cst.Name}
    return sorted(found, key=lambda definition: definition[0].name.value in mentioned)


def call_inner(
    module_of: Callable[[Tracer], Module], chunk: Chunk, position: int, definition: Definition, t: Tracer
) -> None:
    """Call it with unknown arguments, on the paths that define it."""
    node, classes = definition
    module = module_of(t)
    found = module.run(position).names.get(classes[0] if classes else node.name.value)
    if found is None or (not classes and type(found.node) is cst.FunctionDef and found.node is not node):
        raise PathEnds
    callee = found.value
    for name in classes[1:]:
        callee = t.attribute(callee, name, node.name)
    if classes:
        if type(callee) is not Class or (member := callee.find(node.name.value)) is None or member.node is not node:
            raise PathEnds
        callee = t.attribute(Instance(callee, {}, t.named("self"), may_be_subclass=True), node.name.value, node.name)
    t.program.entered.discard(node)
    t.escape(t.call(callee, Args.unknown(node.name)))
    if node not in t.program.entered:  # Its decorators are out of sight.
        t.escape(t.call(make_function(t, node, Environment(None, module, chunk)), Args.unknown(node.name)))
