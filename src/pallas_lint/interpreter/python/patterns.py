"""Regular expressions on short known strings, as when code reads a generation out of a device's name."""

from __future__ import annotations

import re
import warnings

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Args, Class, Instance, Lib, Native, Partial, Value

MAX_TEXT, MAX_REPEATS = 32, 3
_REPEATED_GROUP = re.compile(r"\)[*+{]")  # It could take exponential time.


def _instance(t: Tracer, name: str, attributes: dict[str, Value]) -> Instance:
    return Instance(Class(name, [], []), attributes, t.fresh())


@models("re.compile")
def _compile(t: Tracer, call: Call) -> Value:
    return _instance(
        t, "Pattern", {name: Partial(Lib(f"re.{name}"), call.args) for name in ("match", "search", "fullmatch")}
    )


@models("re.match re.search re.fullmatch")
def _match(t: Tracer, call: Call) -> Value:
    if len(call.args.values) != 2 or call.args.keywords:
        return t.fresh()
    pattern, text = call.args.values
    if type(pattern) is not str or type(text) is not str or len(text) > MAX_TEXT:
        return t.fresh()
    if (
        _REPEATED_GROUP.search(pattern)
        or len(re.findall(r"[*+{]", pattern)) > MAX_REPEATS
        or len(pattern) > 2 * MAX_TEXT
    ):
        return t.fresh()
    try:
        with warnings.catch_warnings(action="ignore"):
            found = getattr(re, call.name.removeprefix("re."))(pattern, text)
    except (re.error, OverflowError):
        return t.fresh()
    if found is None:
        return None

    def group(args: Args) -> Value:
        key = args.values[0] if len(args.values) == 1 else 0
        is_known = (type(key) is int and 0 <= key <= found.re.groups) or (
            type(key) is str and key in found.re.groupindex
        )
        part: Value = found[key] if is_known and len(args.values) <= 1 else t.fresh()
        return part

    method = Native("method", call.node, group)
    return _instance(t, "Match", {"group": method, "__getitem__": method})
