"""`itertools` and `sorted`, on sequences whose items are all known. The results are lists."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable

from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import MAX_ITEMS, UNKNOWN_ITEMS, Cursor, Lib, Value, integers

MAX_SORTED = 256


def _lost(t: Tracer, call: Call) -> Value:
    for value in call.args.values:
        if type(value) is Cursor:
            items(t, value, call.node)  # It is left at an unknown place.
    return t.unknown([arg.value for arg in call.args])


def _known(t: Tracer, call: Call, value: Value) -> list[Value] | None:
    found: list[Value] = [UNKNOWN_ITEMS] if type(value) is Cursor else items(t, value, call.node)
    return None if UNKNOWN_ITEMS in found else found


@models("itertools.chain itertools.chain.from_iterable")
def _chain(t: Tracer, call: Call) -> Value:
    given = call.args.values if call.name.endswith("chain") else items(t, call.args.get("", 0), call.node)
    chained = list(itertools.islice((part for value in given for part in items(t, value, call.node)), MAX_ITEMS + 1))
    return t.made(chained) if len(chained) <= MAX_ITEMS else _lost(t, call)


@models("itertools.product np.ndindex")
def _product(t: Tracer, call: Call) -> Value:
    given, repeat = call.args.values, call.args.get("repeat", None, 1)
    if call.name == "np.ndindex":
        sizes = integers(given[0] if len(given) == 1 and type(given[0]) is tuple else given)
        given = [UNKNOWN_ITEMS] if sizes is None else [range(size) for size in sizes]
    columns = [items(t, value, call.node) for value in given]
    columns = columns * repeat if type(repeat) is int and repeat < 16 else [*columns, [UNKNOWN_ITEMS]]
    if any(UNKNOWN_ITEMS in column for column in columns) or math.prod(map(len, columns)) > MAX_ITEMS:
        t.escape(*columns)
        return t.made([UNKNOWN_ITEMS])
    return t.made(list(itertools.product(*columns)))


@models("itertools.pairwise itertools.islice itertools.combinations itertools.permutations")
def _select(t: Tracer, call: Call) -> Value:
    values, numbers = _known(t, call, call.args.get("", 0)), integers(call.args.values[1:])
    function: Callable[..., Iterable[Value]] = getattr(itertools, call.name.partition(".")[2])
    if values is None or numbers is None or call.args.keywords or any(number > MAX_ITEMS for number in numbers):
        return _lost(t, call)
    try:
        selected = list(itertools.islice(function(values, *numbers), MAX_SORTED + 1))
    except (TypeError, ValueError):
        return _lost(t, call)
    return t.made(selected) if len(selected) <= MAX_SORTED else _lost(t, call)


@models("itertools.repeat")
def _repeat(t: Tracer, call: Call) -> Value:
    times = call.args.get("times", 1)
    is_known = type(times) is int and 0 <= times <= MAX_ITEMS
    return t.made([call.args.get("object", 0)] * times) if type(times) is int and is_known else _lost(t, call)


@models("itertools.accumulate")
def _accumulate(t: Tracer, call: Call) -> Value:
    values, initial = _known(t, call, call.args.get("iterable", 0)), call.args.get("initial")
    if values is None or call.args.open:
        return _lost(t, call)
    function = call.args.get("func", 1) or Lib("operator.add")
    totals: list[Value] = [] if initial is None else [initial]
    for value in values:
        totals.append(t.apply(function, call.node, totals[-1], value) if totals else value)
    return t.made(totals)


def _sort_key(value: Value) -> tuple[float, ...] | None:
    parts = value if type(value) is tuple else (value,)
    numbers = tuple(part for part in parts if isinstance(part, int | float))
    return numbers if len(numbers) == len(parts) else None


@models("builtins.sorted")
def _sorted(t: Tracer, call: Call) -> Value:
    values, function = _known(t, call, call.args.get("", 0)), call.args.get("key")
    reverse = call.args.get("reverse", None, False)
    if values is None or len(values) > MAX_SORTED or type(reverse) is not bool:
        return _lost(t, call)
    keys = [_sort_key(t.resolve(each if function is None else t.apply(function, call.node, each))) for each in values]
    if None in keys:
        return _lost(t, call)
    return t.made([values[at] for at in sorted(range(len(values)), key=lambda at: keys[at] or (), reverse=reverse)])
