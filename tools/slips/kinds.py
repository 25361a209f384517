"""The slips that are planted: small edits of the sort that a kernel author makes by accident."""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Callable, Iterator

from tools.slips.wiring_kinds import Edit, argument, calls, is_call, plain_sequence, replace

Kind = Callable[[ast.Module], Iterator[Edit]]
SHAPE_ARGUMENT = {
    "BlockSpec": ("block_shape", 0), "VMEM": ("shape", 0), "SMEM": ("shape", 0), "TMEM": ("shape", 0),
    "ACC": ("shape", 0), "ShapeDtypeStruct": ("shape", 0), "zeros": ("shape", 0), "ones": ("shape", 0),
    "full": ("shape", 0), "broadcasted_iota": ("shape", 1), "broadcast_to": ("shape", 1),
}  # fmt: skip


def rewritten(node: ast.expr, **fields: object) -> Edit:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return replace(node, ast.unparse(changed))


def exchanged(items: list, at: int) -> list:
    return [*items[:at], items[at + 1], items[at], *items[at + 2 :]]


def shapes(tree: ast.Module) -> Iterator[ast.Tuple | ast.List]:
    for name, place in SHAPE_ARGUMENT.items():
        for call in calls(tree, name):
            if plain_sequence(shape := argument(call, *place)) and len(shape.elts) > 1:
                yield shape


def without_keyword(tree: ast.Module, name: str) -> Iterator[Edit]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and argument(node, name):
            yield rewritten(node, keywords=[keyword for keyword in node.keywords if keyword.arg != name])


def without_statement(tree: ast.Module, *names: str) -> Iterator[Edit]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and is_call(node.value, *names):
            yield replace(node, "pass")


def dimensions_exchanged(tree: ast.Module) -> Iterator[Edit]:
    for shape in shapes(tree):
        yield rewritten(shape, elts=exchanged(shape.elts, len(shape.elts) - 2))


def dimension_dropped(tree: ast.Module) -> Iterator[Edit]:
    for shape in shapes(tree):
        yield rewritten(shape, elts=shape.elts[1:])


def wrong_size_name(tree: ast.Module) -> Iterator[Edit]:
    """`block_q` for `block_k`: another size that the same function uses in a shape, a reshape or a slice."""
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        sizes = [size for shape in shapes(function) for size in shape.elts]
        sizes += [size for call in calls(function, "reshape") for size in call.args[1:]]
        sizes += [call.args[1] for call in calls(function, "ds", "dslice") if len(call.args) > 1]
        names = sorted((size for size in sizes if isinstance(size, ast.Name)), key=lambda n: (n.lineno, n.col_offset))
        for earlier, name in itertools.pairwise(names):
            if earlier.id != name.id:
                yield replace(name, earlier.id)


def wrong_axis(tree: ast.Module) -> Iterator[Edit]:
    for call in calls(tree, "sum", "max", "min", "mean", "concatenate", "expand_dims", "stack", "repeat"):
        if (axis := argument(call, "axis")) and (text := ast.unparse(axis)) in ("0", "1", "-1"):
            yield replace(axis, "1" if text == "0" else "0")


def keepdims_dropped(tree: ast.Module) -> Iterator[Edit]:
    """Also the other way to keep a dimension, `x[:, None]`."""
    yield from without_keyword(tree, "keepdims")
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and ast.unparse(node.slice) in ("(:, None)", "(..., None)"):
            yield replace(node, f"({ast.unparse(node.value)})")


def wrong_product(tree: ast.Module) -> Iterator[Edit]:
    """A transpose left out, or the operands of a product exchanged."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr == "T":
            yield replace(node, f"({ast.unparse(node.value)})")
        elif is_call(node, "dot", "dot_general", "matmul") and len(node.args) > 1:
            yield rewritten(node, args=exchanged(node.args, 0))
        elif is_call(node, "wgmma", "tcgen05_mma") and len(node.args) > 2:
            yield rewritten(node, args=exchanged(node.args, 1))


def cast_dropped(tree: ast.Module) -> Iterator[Edit]:
    yield from without_keyword(tree, "preferred_element_type")
    for call in calls(tree, "astype"):
        if isinstance(call.func, ast.Attribute):
            yield replace(call, f"({ast.unparse(call.func.value)})")


def index_dropped(tree: ast.Module) -> Iterator[Edit]:
    """The first index of several left out, or the `.at` of a view."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript):
            if plain_sequence(node.slice) and len(node.slice.elts) > 1 and "ref" in ast.unparse(node.value):
                yield rewritten(node, slice=ast.Tuple(node.slice.elts[1:]))
            if isinstance(node.value, ast.Attribute) and node.value.attr == "at":
                yield rewritten(node, value=node.value.value)


def refs_exchanged(tree: ast.Module) -> Iterator[Edit]:
    """Two neighbouring parameters of a kernel in the wrong order."""
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        for first, second in itertools.pairwise(function.args.args):
            if all(each.arg.endswith(("ref", "mem", "hbm", "sem")) for each in (first, second)):
                span = (first.lineno, first.col_offset), (second.end_lineno, second.end_col_offset)
                yield Edit(*span, f"{second.arg}, {first.arg}")


def wait_dropped(tree: ast.Module) -> Iterator[Edit]:
    yield from without_statement(tree, "wait", "wait_send", "wait_recv", "semaphore_wait", "barrier_wait")


def start_dropped(tree: ast.Module) -> Iterator[Edit]:
    yield from without_statement(tree, "start", "semaphore_signal", "barrier_arrive", "copy_gmem_to_smem")


def fence_dropped(tree: ast.Module) -> Iterator[Edit]:
    yield from without_statement(tree, "commit_smem", "wait_smem_to_gmem", "commit_tmem", "wait_load_tmem")


def reset_dropped(tree: ast.Module) -> Iterator[Edit]:
    """A store of a constant under `pl.when`, as resets an accumulator."""
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        if any(is_call(decorator, "when") for decorator in function.decorator_list):
            for node in function.body:
                is_store = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)
                if is_store and any(calls(node.value, "zeros", "zeros_like", "full", "full_like")):
                    yield replace(node, "pass")


# JAX decides whether one of these is a mistake: it counts only if tracing or lowering fails.
REFUSED: list[Kind] = [
    dimensions_exchanged, dimension_dropped, wrong_size_name, wrong_axis, keepdims_dropped,
    wrong_product, cast_dropped, index_dropped, refs_exchanged,
]  # fmt: skip
# JAX lowers these without a word. One counts if the call reaches it; a few of them may be harmless.
SILENT: list[Kind] = [wait_dropped, start_dropped, fence_dropped, reset_dropped]


def edits(source: bytes) -> dict[str, list[Edit]]:
    """Each kind's edits of a file, in the order of their places."""
    tree = ast.parse(source)
    return {kind.__name__: sorted(set(kind(tree)), key=lambda e: (e.start, e.end, e.text)) for kind in REFUSED + SILENT}
