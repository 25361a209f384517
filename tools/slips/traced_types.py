"""The type that JAX gives each operation of a call's kernels: that of the variable which it adds to the jaxpr.

Run with the Python of JAX, it prints them as JSON, by the position of the operation's expression.
"""

from __future__ import annotations

import ast
import builtins
import collections
import json
import sys
from pathlib import Path

from tools.slips.call import Call
from tools.slips.in_jax import outcome

_OPERATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript)
_seen: dict[str, set[tuple[tuple[int, ...], str]]] = collections.defaultdict(set)


class _Watching(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        is_operation = isinstance(node, _OPERATIONS) or (isinstance(node, ast.Attribute) and node.attr in ("T", "mT"))
        if isinstance(node, ast.arg | ast.pattern):
            return node
        self.generic_visit(node)
        if not is_operation or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        place = ast.Constant(f"{node.lineno}:{node.col_offset}:{node.end_lineno}:{node.end_col_offset}")
        return ast.copy_location(ast.Call(ast.Name("_watched", ast.Load()), [place, node], []), node)


def _is_in_a_kernel() -> bool:
    """What `pl.estimate_cost` traces is no kernel."""
    frame = sys._getframe()
    while frame and "/jax/_src/pallas/" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None and "cost_estimate" not in frame.f_code.co_filename


def _watched(place: str, value: object) -> object:
    aval = getattr(value, "aval", None) if type(value).__name__.endswith("Tracer") else None
    if type(aval).__name__ == "ShapedArray" and _is_in_a_kernel():
        _seen[place].add((aval.shape, aval.dtype.name))
    return value


if __name__ == "__main__":
    corpus, call = Path(sys.argv[1]), Call.read(Path(sys.argv[2]))
    builtins._watched = _watched
    tree = ast.fix_missing_locations(_Watching().visit(ast.parse((corpus / call.package / call.kernels).read_bytes())))
    result, types = outcome(call, corpus, tree, lambda _: {place: sorted(each) for place, each in _seen.items()})
    if result != "ok":
        sys.exit(f"{call.path.name}: {result}: {types}")
    json.dump(types, sys.stdout)
