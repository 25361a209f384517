"""Kinds of mistake, and the places in real Pallas code where each can be planted."""

from __future__ import annotations

import ast
import collections
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path


@dataclasses.dataclass(frozen=True)
class Edit:
    """Text that replaces a span, in the lines and byte columns of `ast`."""

    start: tuple[int, int]
    end: tuple[int, int]
    text: str

    def apply(self, source: bytes) -> bytes:
        lines = source.splitlines(keepends=True)
        start, end = (sum(map(len, lines[: row - 1])) + column for row, column in (self.start, self.end))
        return source[:start] + self.text.encode() + source[end:]


def replace(node, text: str) -> Edit:
    return Edit((node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset), text)


def append(node, text: str) -> Edit:
    end = (node.end_lineno, node.end_col_offset)
    return Edit(end, end, text)


def is_call(node, *names: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names


def calls(tree, *names: str) -> Iterator[ast.Call]:
    return (node for node in ast.walk(tree) if is_call(node, *names))


def argument(call: ast.Call, name: str, position: int | None = None):
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def plain_sequence(node) -> bool:
    return (
        isinstance(node, ast.Tuple | ast.List)
        and bool(node.elts)
        and not any(isinstance(e, ast.Starred) for e in node.elts)
    )


def function_behind(node, tree, depth: int = 3):
    """The function that an expression stands for, where its name is bound only once in the file."""
    if is_call(node, "partial") and node.args:
        return function_behind(node.args[0], tree, depth)
    if isinstance(node, ast.Lambda):
        return node
    if not isinstance(node, ast.Name) or not depth:
        return None
    everything = list(ast.walk(tree))
    bound = [n for n in everything if isinstance(n, ast.FunctionDef) and n.name == node.id]
    bound += [n for n in everything if isinstance(n, ast.arg) and n.arg == node.id]
    bound += [n.value for n in everything if isinstance(n, ast.Assign) and ast.unparse(n.targets[0]) == node.id]
    if len(bound) != 1:
        return None
    return bound[0] if isinstance(bound[0], ast.FunctionDef) else function_behind(bound[0], tree, depth - 1)


def bodies(tree, launcher: str) -> Iterator[ast.FunctionDef]:
    for call in calls(tree, launcher):
        function = function_behind(call.args[0], tree) if call.args and not argument(call, "init_carry") else None
        if isinstance(function, ast.FunctionDef) and not function.decorator_list:
            yield function


def index_maps(tree) -> Iterator[tuple[ast.expr | None, ast.Lambda | ast.FunctionDef]]:
    for call in calls(tree, "BlockSpec"):
        if function := function_behind(argument(call, "index_map", 1), tree):
            yield argument(call, "block_shape", 0), function


def extra_parameter(function) -> Iterator[Edit]:
    if function.args.args and not function.args.vararg and not function.args.defaults:
        yield append(function.args.args[-1], ", extra")


def extra_return(function: ast.FunctionDef) -> Iterator[Edit]:
    last = function.body[-1]
    if not isinstance(last, ast.Return | ast.Raise) and last.lineno > function.lineno:
        yield append(last, f"\n{' ' * function.body[0].col_offset}return 1.0")


def kernel_returns(tree) -> Iterator[Edit]:
    for launcher in ("pallas_call", "emit_pipeline"):
        for function in bodies(tree, launcher):
            yield from extra_return(function)


def kernel_parameter(tree) -> Iterator[Edit]:
    for function in bodies(tree, "pallas_call"):
        yield from extra_parameter(function)


def index_map_parameter(tree) -> Iterator[Edit]:
    for _, function in index_maps(tree):
        yield from extra_parameter(function)


def index_map_result(tree) -> Iterator[Edit]:
    for block, function in index_maps(tree):
        result = function.body if isinstance(function, ast.Lambda) else getattr(function.body[-1], "value", None)
        if block is not None and plain_sequence(result):
            yield replace(result, f"({', '.join(map(ast.unparse, result.elts))}, 0)")


def program_id_axis(tree) -> Iterator[Edit]:
    if any(calls(tree, "pallas_call")):
        for call in calls(tree, "program_id"):
            if isinstance(axis := argument(call, "axis", 0), ast.Constant):
                yield replace(axis, "7")


def missing_spec(tree) -> Iterator[Edit]:
    for call in calls(tree, "pallas_call", "PrefetchScalarGridSpec", "GridSpec"):
        if plain_sequence(specs := argument(call, "in_specs")) and len(specs.elts) > 1:
            yield replace(specs, f"[{', '.join(map(ast.unparse, specs.elts[:-1]))}]")


def float_grid(tree) -> Iterator[Edit]:
    for call in calls(tree, "pallas_call", "PrefetchScalarGridSpec", "GridSpec"):
        if plain_sequence(grid := argument(call, "grid")):
            for size in grid.elts:
                if isinstance(size, ast.BinOp) and isinstance(size.op, ast.FloorDiv):
                    yield replace(size, ast.unparse(ast.BinOp(size.left, ast.Div(), size.right)))


def kernel_refs(tree) -> Iterator[tuple[ast.FunctionDef, set[str]]]:
    for function in bodies(tree, "pallas_call"):
        rebound = {n.id for n in ast.walk(function) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        yield function, {a.arg for a in function.args.args if a.arg.endswith("_ref")} - rebound


def reads(node, refs: set[str]) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) and node.value.id in refs


def unread_ref(tree) -> Iterator[Edit]:
    for function, refs in kernel_refs(tree):
        for node in ast.walk(function):
            operands = [node.left, node.right] if isinstance(node, ast.BinOp) else []
            operands += node.args[:2] if is_call(node, "dot", "dot_general", "exp", "maximum") else []
            yield from (replace(operand, operand.value.id) for operand in operands if reads(operand, refs))


def branch_on_loaded_value(tree) -> Iterator[Edit]:
    for function, refs in kernel_refs(tree):
        for node in ast.walk(function):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and reads(node.value, refs):
                indent = " " * node.col_offset
                yield append(node, f"\n{indent}if {node.targets[0].id}.sum() > 0:\n{indent}    pass")


def scan_with_outputs(tree) -> Iterator[Edit]:
    if not any(isinstance(node, ast.Import) and ast.unparse(node) == "import jax" for node in tree.body):
        return
    for function, refs in kernel_refs(tree):
        for node in ast.walk(function):
            if isinstance(node, ast.Assign) and reads(node.targets[0], refs):
                yield replace(
                    node.value, f"jax.lax.scan(lambda c, _: (c, c), {ast.unparse(node.value)}, None, 1)[1][0]"
                )


def extra_grid_step(tree) -> Iterator[Edit]:
    """Add 1 to `n // b` where a block of `b` follows that grid axis directly."""
    for call in calls(tree, "pallas_call", "PrefetchScalarGridSpec", "GridSpec"):
        if not plain_sequence(grid := argument(call, "grid")):
            continue
        followed = set()
        for block, function in index_maps(call):
            if isinstance(function, ast.Lambda) and plain_sequence(block) and plain_sequence(function.body):
                axes = {parameter.arg: axis for axis, parameter in enumerate(function.args.args)}
                followed |= {
                    (axes.get(ast.unparse(i)), ast.unparse(b))
                    for i, b in zip(function.body.elts, block.elts, strict=False)
                }
        for axis, size in enumerate(grid.elts):
            if isinstance(getattr(size, "op", None), ast.FloorDiv) and (axis, ast.unparse(size.right)) in followed:
                yield append(size, " + 1")


KINDS: list[Callable[[ast.Module], Iterator[Edit]]] = [
    kernel_returns, kernel_parameter, index_map_parameter, index_map_result, program_id_axis,
    missing_spec, float_grid, unread_ref, branch_on_loaded_value, scan_with_outputs, extra_grid_step,
]  # fmt: skip


def candidates(folders: list[Path]) -> dict[str, list[tuple[Path, Edit]]]:
    found = collections.defaultdict(list)
    for path in sorted(p for folder in folders for p in folder.resolve().rglob("*.py")):
        source = path.read_bytes()
        if "test" in path.name or not any(word in source for word in (b"pallas_call(", b"emit_pipeline(")):
            continue
        try:
            tree = ast.parse(source)
        except SyntaxError:
            continue
        for kind in KINDS:
            found[kind.__name__] += [(path, edit) for edit in dict.fromkeys(kind(tree))]
    return found
