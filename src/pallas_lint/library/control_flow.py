"""Traced control flow: each body is traced once, in a Region of its own."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.reach import buffers_behind
from pallas_lint.interpreter.tracer import Returned, Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import ElementType, promote
from pallas_lint.ir.invalid import Branches, Fault
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Carried, Region
from pallas_lint.ir.ops import Call
from pallas_lint.ir.shapes import differ
from pallas_lint.ir.traced import Array, Ref, is_float
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Native, Value, is_known_sequence
from pallas_lint.library.bodies import as_function, call_body
from pallas_lint.library.operands import as_size, consume, dims_of, dtype_of, scalar, scalar_term
from pallas_lint.library.shapes.site import Operand, note_invalid
from pallas_lint.library.trees import leaves, map_leaves
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.symbols import Size, SymExpr, cdiv, extreme, of


def body_of(t: Tracer, args: Args, name: str = "", position: int = 0) -> Arg:
    return as_function(t, args.arg(name, position) or Arg(t.fresh(), args.node))


def _strong_dtype(t: Tracer, value: Value) -> ElementType:
    """A weak type may be promoted on the way through, so it counts as unknown."""
    dtype, weak = dtype_of(t, value)
    return None if weak else dtype


def _traced_like(t: Tracer, call: Call, value: Value, *more: Value) -> Value:
    """A leaf as it is after passing through traced control flow: of the same type, with any value."""
    if type(value) not in (Array, int, float, bool) and not (type(value) is SymExpr and value.kind in ("int", "size")):
        return value if type(value) is Ref else t.unknown(value, more)
    dtype, weak = dtype_of(t, value)
    for other, is_weak in (dtype_of(t, each) for each in more if weak):  # A weak type gives way to what it meets.
        dtype, weak = promote(dtype, weak, other, is_weak)
    result = t.array(dims_of(t, value), dtype, call.node, (value, *more))
    result.weak = weak
    result.op, result.is_leaf = call, getattr(value, "is_leaf", True)
    t.escape([other for other in more if type(other) is not Array])
    return result


def carry_through(t: Tracer, call: Call, region: Region, start: Value, turn: Callable[[Value], Value]) -> Value:
    """Trace one turn of a loop, and give the final carry."""
    for leaf in leaves(t, start):
        if type(leaf) is Array:
            consume(t, Arg(leaf, call.node), call.name)
    initial: dict[Array, Value] = {}

    def enter(leaf: Value) -> Value:
        current = _traced_like(t, call, leaf)
        if type(current) is Array:
            initial[current] = leaf
        return current

    with t.inside(region):
        carry = map_leaves(t, enter, start)
        result = turn(carry)

    def close(before: Value, after: Value) -> Value:
        if type(before) is Array and type(after) is Array:
            before.parents.append(after)
            if before.used:
                after.mark_used()
        final = _traced_like(t, call, before, after)
        if type(before) is Array:
            region.carries.append(Carried(before, initial[before], after, final))
        return final

    final = map_leaves(t, close, carry, result) if start is not None else None
    if type(final) is SymExpr:  # The body's result was lost, but the structure is still the first carry's.
        final = map_leaves(t, lambda leaf: _traced_like(t, call, leaf), carry)
    return final


def _test(t: Tracer, condition: Value) -> Size | None:
    if type(condition) is Array:
        condition.mark_used()
        return conditions.as_condition(scalar_term(t, condition))
    return conditions.as_condition(condition) if isinstance(condition, (int, SymExpr)) else None


@models("pl.when pltpu.run_on_first_core")
def _when(t: Tracer, call: Call) -> Value:
    given = body_of(t, call.args) if call.name == "pl.when" else Arg(t.fresh(), call.node)
    condition = given.value

    def decorator(args: Args) -> None:
        known: Value = condition
        if type(condition) is SymExpr:
            test = conditions.as_condition(condition)
            core = test.atom.args[0] if isinstance(test, SymExpr) and test.atom and test.op == "not" else test
            is_static = isinstance(core, SymExpr) and core.op in ("is", "isinstance")
            known = t.decide(test, call.node) if is_static else t.constraints.holds(test)
        if known is True:
            call_body(t, "pl.when", body_of(t, args), Args(args.node, []))
        elif known is not False:
            if type(condition) is Array:
                consume(t, given, "pl.when")
            with t.inside(Region(RegionKind.WHEN, call.name, call.node, condition=condition, test=_test(t, condition))):
                call_body(t, "pl.when", body_of(t, args), Args(args.node, []))

    return Native(call.name, call.node, decorator, holds=(condition,) if type(condition) is not Array else ())


def _is_unrolled(unroll: Value) -> bool:
    return unroll is True or unroll not in (None, False, 1)


def _loop(t: Tracer, call: Call, bounds: list[Value], body: Arg, start: Value, carries: bool | None) -> Value:
    t.escape(bounds)
    lower, upper, step = (as_size(t, bound) for bound in bounds)
    count = cdiv(upper - lower, step) if not isinstance(step, int) or step > 0 else t.fresh("int")
    axis = t.axis(
        count if not isinstance(count, int) or count > 0 else t.fresh("int", may_be_traced=True), "the loop index"
    )
    unroll = call.args.get("unroll")
    region = Region(RegionKind.LOOP, call.name, call.node, axes=(axis,), unrolled=_is_unrolled(unroll))

    def turn(carry: Value) -> Value:
        index = scalar(t, lower + of(axis) * step, call.node, *bounds)
        index.op = call
        rest = [UNKNOWN_ITEMS] if carries is None else [carry] * carries
        result = call_body(t, call.name, body, Args.of(call.node, index, *rest), carries=carries)
        last = t.ops[-1] if t.ops else None
        if carries and type(last) is ops.Return and last.value.value is result and last.caller == call.name:
            t.emit(ops.Carry(last.node, call.name, carry, last.value))
        return result

    return carry_through(t, call, region, start, turn)


@models("pl.loop plsc.parallel_loop")
def _pallas_loop(t: Tracer, call: Call) -> Value:
    get = call.args.get
    bounds = [get("lower", 0), get("upper", 1), get("step", 2, 1)]
    start = get("init_carry" if call.name == "pl.loop" else "carry")
    carries = None if type(start) is SymExpr else start is not None
    return Native(call.name, call.node, lambda args: _loop(t, call, bounds, body_of(t, args), start, carries))


@models("lax.fori_loop")
def _fori_loop(t: Tracer, call: Call) -> Value:
    get = call.args.get
    return _loop(
        t, call, [get("lower", 0), get("upper", 1), 1], body_of(t, call.args, "body_fun", 2), get("init_val", 3), True
    )


def _result_of(t: Tracer, body: Value, call: Call, *values: Value) -> Arg:
    """What the body gives, with the expression that it returns if that is in sight."""
    t.returned = None
    result = t.apply(body, call.node, *values)
    returned: Returned | None = t.returned
    return returned.result if returned and returned.result.value is result else Arg(result, call.node)


@models("lax.while_loop")
def _while_loop(t: Tracer, call: Call) -> Value:
    def turn(carry: Value) -> Value:
        t.escape(t.emit(ops.LoopTest(call.node, t.apply(call.args.get("cond_fun", 0), call.node, carry))).value)
        result = _result_of(t, call.args.get("body_fun", 1), call, carry)
        t.emit(ops.Carry(result.node, call.name, carry, result))
        return result.value

    return carry_through(t, call, Region(RegionKind.LOOP, call.name, call.node), call.args.get("init_val", 2), turn)


def _scalar_term(t: Tracer, value: Value) -> Size | None:
    """The term of an integer or a truth value."""
    if type(value) is Array:
        return scalar_term(t, value) if value.dims == () and not is_float(value) else None
    return value if isinstance(value, int) or (type(value) is SymExpr and value.kind in ("int", "size")) else None


def _either(t: Tracer, call: Call, tests: list[Size | None], *values: Value) -> Value:
    """What the branches give, each where its test holds."""
    best, *rest = sorted(values, key=lambda value: (type(value) is not Array, _strong_dtype(t, value) is None))
    result = _traced_like(t, call, best, *rest)
    terms = [term for value in values if (term := _scalar_term(t, value)) is not None]
    known = [conditions.as_condition(test) for test in tests if test is not None]
    if type(result) is Array and len(terms) == len(values) == len(known):
        result.term = terms[-1]
        for test, term in zip(known[:-1], terms, strict=False):
            if term != result.term:
                result.term = conditions.choose(test, term, result.term)
    return result


def _merge(t: Tracer, call: Call, results: list[Value], tests: list[Size | None]) -> Value:
    first, *others = results
    if any(type(other) is Ref for other in leaves(t, results)):
        return t.unknown(results)
    return map_leaves(t, lambda *values: _either(t, call, tests, *values), first, *others)


def _cases(index: Size | None, count: int) -> list[Size | None]:
    """When each branch of a `switch` runs. The index is clamped."""
    if index is None:
        return [None] * count
    return [conditions.equal(extreme("min", extreme("max", index, 0), count - 1), case) for case in range(count)]


@models("lax.cond lax.switch")
def _cond(t: Tracer, call: Call) -> Value:
    get = call.args.get
    selector = get("pred" if call.name == "lax.cond" else "index", 0)
    test = _test(t, selector)
    if call.name == "lax.cond":
        bodies, operands = [get("true_fun", 1), get("false_fun", 2)], call.args.values[3:]
        tests = [test, None if test is None else conditions.negate(conditions.as_condition(test))]
    else:
        bodies, operands = items(t, get("branches", 1), call.node), call.args.values[2:]
        tests = _cases(_scalar_term(t, selector), len(bodies)) if UNKNOWN_ITEMS not in bodies else [None] * len(bodies)
    operands += [get("operand")] * ("operand" in call.args.keywords)
    results = []
    for body, holds in zip(bodies, tests, strict=True):
        with t.inside(Region(RegionKind.WHEN, call.name, call.node, condition=selector, test=holds)):
            inner = [map_leaves(t, lambda leaf: _either(t, call, [True], leaf), operand) for operand in operands]
            results.append(_result_of(t, t.fresh() if body is UNKNOWN_ITEMS else body, call, *inner))
    merged = _merge(t, call, [result.value for result in results], tests) if results else t.fresh()
    return t.emit(Branches(call.node, call.name, results, merged)).result


@models("lax.platform_dependent")
def _platform_dependent(t: Tracer, call: Call) -> Value:
    """Inside a kernel the default branch is lowered whatever the platform. The others are left alone."""
    t.doubt(ops.Reason.UNKNOWN_CALL, buffers_behind(arg.value for arg in call.args), call.node)
    default = call.args.get("default")
    return t.unknown(call.args.values, default and t.call(default, Args(call.node, call.args.positional)))


def _sliced(t: Tracer, leaf: Value, node: cst.CSTNode) -> Value:
    dims = dims_of(t, leaf)
    result = t.array(dims[1:] if type(dims) is tuple and dims else None, _strong_dtype(t, leaf), node, [leaf])
    result.is_leaf = type(leaf) is Array and leaf.is_leaf
    return (
        result if type(leaf) is Array or (type(leaf) is SymExpr and leaf in t.constraints.arrays) else t.unknown(leaf)
    )


def _steps(t: Tracer, call: Call, xs: Arg | None) -> Size:
    """How often a scan runs its body: the leading size of what it scans, on which all its parts must agree."""
    parts = [] if xs is None else xs.items() if is_known_sequence(xs.value) else [xs]
    arrays = [
        Operand.of(t, part if leaf is part.value else Arg(leaf, call.node))
        for part in parts
        for leaf in leaves(t, part.value)
        if type(leaf) is Array
    ]
    if flat := next((each for each in arrays if each.dims == ()), None):
        note_invalid(t, call.node, Fault.AXIS, "and has no axis to scan", "put it in the carry, or close over it", flat)
    scanned = [(each.shape[0], each) for each in arrays if each.shape]
    if odd := next((operand for size, operand in scanned if differ(size, scanned[0][0])), None):
        reason, advice = "whose leading sizes differ", "put the scanned axis first in each"
        note_invalid(t, call.node, Fault.AXIS, reason, advice, scanned[0][1], odd)
    return scanned[0][0] if scanned else as_size(t, call.args.get("length", 3))


@models("lax.scan lax.map")
def _scan(t: Tracer, call: Call) -> Value:
    is_map = call.name == "lax.map"
    body, xs = call.args.get("f", 0), call.args.arg("xs", 1 if is_map else 2)
    op = ops.Scan(call.node, call.name, xs, [], [])
    outputs: list[Value] = []
    steps = _steps(t, call, xs)

    def turn(carry: Value) -> Value:
        sliced = map_leaves(t, lambda leaf: _sliced(t, leaf, call.node), xs.value if xs else None)
        op.slices = [leaf for leaf in leaves(t, sliced) if type(leaf) is Array]
        given = _result_of(t, body, call, *[carry] * (not is_map), sliced)
        result = (None, given.value) if is_map else given.value
        is_pair = is_known_sequence(result) and len(result) == 2
        if is_pair and not is_map:
            t.emit(ops.Carry(given.node, call.name, carry, given.items()[0]))
        carry, output = result if is_known_sequence(result) and is_pair else (t.unknown(result), t.fresh())
        outputs.append(output)
        return carry

    def stack(leaf: Value) -> Value:
        if type(leaf) not in (Array, int, float, bool):
            return t.unknown(leaf)
        dims = (steps, *shape) if type(shape := dims_of(t, leaf)) is tuple else None
        op.stacked.append(t.array(dims, _strong_dtype(t, leaf), call.node, [leaf]))
        return op.stacked[-1]

    region = Region(RegionKind.LOOP, call.name, call.node, unrolled=_is_unrolled(call.args.get("unroll", 5)))
    final = carry_through(t, call, region, None if is_map else call.args.get("init", 1), turn)
    stacked = map_leaves(t, stack, outputs[0])
    t.emit(op)
    return stacked if is_map else (final, stacked)
