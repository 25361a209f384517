"""The cases of a parametrised test, for pytest and for absl."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.python.expressions import arguments
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.tracer import PathEnds, Tracer, models
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Args, Lib, Obj, Value, is_known_sequence
from pallas_lint.syntax.walk import last_name

MAX_CASES = 8

Case = dict[str | int, Value]  # Arguments by name, or by position.
Axis = list[Case]  # Each test takes one case from each axis.

_NEVER_PASSES = ("skip", "xfail", "expectedFailure")
_PARAM = "pytest.param"


@models(f"{_PARAM} " + " ".join(f"pytest.mark.{name}" for name in ("skip", "skipif", "xfail")))
def _marker(t: Tracer, call: Call) -> Value:
    return Obj(call.name, call.args, t.fresh())


@models("pytest.skip pytest.xfail pytest.fail")
def _skip(t: Tracer, call: Call) -> Value:
    raise PathEnds


def _rules_out(name: str, args: Args | None) -> bool:
    """Whether a mark or a decorator keeps the test from running, or expects it to fail."""
    condition = args.get("condition", 0) if args else None
    return (
        name in _NEVER_PASSES
        or (name in ("skipif", "skipIf") and condition is True)
        or (name == "skipUnless" and condition is False)
    )


def is_ruled_out(marks: Value) -> bool:
    for mark in marks if isinstance(marks, tuple | list) else [marks]:
        name = mark.name if type(mark) is Lib else mark.kind if type(mark) is Obj else ""
        if _rules_out(name.rpartition(".")[2], mark.args if type(mark) is Obj else None):
            return True
    return False


def _listed(t: Tracer, value: Value, node: cst.CSTNode) -> list[Value]:
    return [item for item in items(t, value, node) if item is not UNKNOWN_ITEMS]


def pytest_axis(t: Tracer, names: Value, rows: Value, node: cst.CSTNode) -> Axis:
    keys = [str(name) for name in (names.replace(",", " ").split() if type(names) is str else _listed(t, names, node))]
    is_bare = type(names) is str and len(keys) == 1 and "," not in names
    axis: Axis = []
    for row in _listed(t, rows, node):
        values = row.args.values if is_obj(row, _PARAM) else [row] if is_bare else items(t, row, node)
        if (
            len(values) == len(keys)
            and UNKNOWN_ITEMS not in values
            and not (is_obj(row, _PARAM) and is_ruled_out(row.get("marks")))
        ):
            axis.append(dict(zip(keys, values, strict=True)))
    return axis


def _absl_case(row: Value, is_named: bool) -> Case:
    if type(row) is dict:
        return {key: value for key, value in row.items() if type(key) is str and key != "testcase_name"}
    return dict(enumerate(row[is_named:] if is_known_sequence(row) else [row]))


def _axes_of(t: Tracer, name: str, args: Args) -> Iterator[Axis]:
    rows = [row for row in args.values if row is not UNKNOWN_ITEMS]
    if name == "parametrize" and not args.get("indirect", 2):
        yield pytest_axis(t, args.get("argnames", 0), args.get("argvalues", 1), args.node)
    elif name in ("parameters", "named_parameters"):
        if len(args.values) == 1 and rows and type(rows[0]) not in (tuple, dict, str, int, float, bool):
            rows = _listed(t, rows[0], args.node)
        yield [_absl_case(row, name == "named_parameters") for row in rows]
    elif name.endswith("product"):
        yield from ([_absl_case(row, False) for row in _listed(t, group, args.node)] for group in rows)
        for key, arg in args.keywords.items():
            yield [{key: value} for value in _listed(t, arg.value, args.node)]


def decorator_axes(t: Tracer, decorators: Sequence[cst.Decorator], scope: Environment) -> list[Axis]:
    """The path ends if a decorator rules the test out."""
    axes: list[Axis] = []
    for decorator in (each.decorator for each in decorators):
        name = last_name(decorator)
        is_read = type(decorator) is cst.Call and name.endswith(
            ("parametrize", "parameters", "product", "skipif", "skipIf", "Unless")
        )
        args = arguments(t, decorator, scope) if type(decorator) is cst.Call and is_read else None
        if _rules_out(name, args) or (type(decorator) is cst.Name and is_ruled_out(t.eval(decorator, scope))):
            raise PathEnds
        axes += _axes_of(t, name, args) if args else ()
    return axes


def count_cases(axes: Sequence[Axis]) -> int:
    return min(math.prod(map(len, axes)), MAX_CASES)


def spread(axes: Sequence[Axis], number: int) -> Case:
    """One of `count_cases` cases. If there are more, these cross each axis, out of step with the others."""
    case: Case = {}
    is_whole, rest = math.prod(map(len, axes)) <= MAX_CASES, number
    for position, axis in enumerate(axes):
        if is_whole:
            rest, index = divmod(rest, len(axis))
        elif len(axis) >= MAX_CASES:
            index = number * (len(axis) - 1) // (MAX_CASES - 1)
        else:
            index = (number + position * (number // len(axis))) % len(axis)
        case |= axis[index]
    return case
