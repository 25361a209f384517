"""Whether a row of the table of operations speaks for a call."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pallas_lint.checks.operations.indices import is_traced_here, shape_of
from pallas_lint.checks.operations.products import product_of
from pallas_lint.data.operations import Unlowered
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import Arg, Value, integers
from pallas_lint.symbolic.symbols import SymExpr


def operand_of(call: Call) -> Arg | None:
    return next(iter(call.args), None)


def takes_traced_values(call: Call) -> bool:
    """False where another mistake comes first (a Ref, a captured array) or where all may be settled while tracing."""
    operands = list(_leaves(call.args.values[:2] or [arg.value for arg in call.args]))
    if any(isinstance(value, Ref) for value in operands):
        return False
    arrays = [value for value in operands if isinstance(value, Array)]
    if arrays:
        return any(
            is_traced_here(array, call) or (call.spelling is Spelling.CALL and not array.is_leaf) for array in arrays
        )
    return call.name.startswith("jax.random.") or any(
        type(value) is SymExpr and value.may_be_traced for value in operands
    )


def fails_for(failure: Unlowered, call: Call) -> bool:
    """The row's condition must be known to hold, and the call must not be one of the variants that the row spares."""
    condition = CONDITIONS.get(failure.when)
    if condition is None or not condition(call):
        return False
    if "noop" in failure.spares and not (call.name in DOES_WORK and DOES_WORK[call.name](call)):
        return False
    if {"vector", "noop"} <= failure.spares and _shape(call) is None and not _names_two_axes(call):
        return False  # Transposing a vector does nothing.
    return not failure.spares & _variants(call)


def _names_two_axes(call: Call) -> bool:
    """Whether the axes that it is given show its operand to have more than one."""
    return any(axis not in (0, -1) for axis in _leaves(call.args.values[1:]) if type(axis) is int)


def _leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, (tuple, list)):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _kind(call: Call, position: int = 0) -> str | None:
    values = [arg.value for arg in call.args]
    value = values[position] if position < len(values) else None
    if isinstance(value, Array):
        return value.known_dtype.kind if value.known_dtype else None
    return "float" if type(value) is float else None


def _shape(call: Call) -> tuple[Value, ...] | None:
    operand = operand_of(call)
    return shape_of(next(_leaves(operand.value), None), call) if operand else None


def _variants(call: Call) -> set[str]:
    found = {"int" if _kind(call) == "uint" else _kind(call) or ""}
    if (shape := _shape(call)) is not None:
        found.add({0: "scalar", 1: "vector"}.get(len(shape), ""))
        found.add("unit" if 1 in shape else "")
    return found


def _numbers(call: Call, name: str, position: int) -> list[int]:
    """The known integers in an argument."""
    return [n for n in map(call.constraints.resolve, _leaves(call.args.get(name, position))) if type(n) is int]


def _has_real_exponent(call: Call) -> bool:
    exponent = call.args.get("x2", 1)
    return type(exponent) is float or (isinstance(exponent, Array) and "float" in (_kind(call), _kind(call, 1)))


def _permutes(call: Call, name: str) -> bool:
    order = call.args.values[1:] if call.spelling is Spelling.METHOD else call.args.get(name, 1)
    axes = list(_leaves(order or ()))
    known = integers(axes) or [0]
    return axes in ([], [None]) or (min(known) >= 0 and known != sorted(known))


def _swaps(call: Call) -> bool:
    axes, shape = integers(call.args.values[1:]), _shape(call)
    if axes is None or len(axes) != 2:
        return False
    return bool((axes[0] - axes[1]) % len(shape) if shape else axes[0] != axes[1] and (axes[0] < 0) == (axes[1] < 0))


def _splits(call: Call) -> bool:
    parts = call.args.get("indices_or_sections", 1)
    return bool(parts) if type(parts) in (tuple, list) else type(parts) is int and parts > 1


CONDITIONS: dict[str, Callable[[Call], bool]] = {
    "": lambda call: True,
    "floats": lambda call: "float" in (_kind(call), _kind(call, 1)),
    "integers": lambda call: _kind(call) == "int",
    "booleans": lambda call: _kind(call) == "bool",
    "unsigned": lambda call: _kind(call) == "uint" and call.args.get("dtype", 2) is None,
    "real exponent": _has_real_exponent,
    "exact": lambda call: call.args.get("approximate", 1, True) is False,
    "approximate": lambda call: call.args.get("approximate", 1, True) is True,
    "stable": lambda call: call.args.get("is_stable", None, True) is True,
    "unstable": lambda call: call.args.get("is_stable", None, True) is False,
    "traced shift": lambda call: isinstance(shift := call.args.get("shift", 1), Array) and not shift.numpy,
    "mirrored": lambda call: call.args.get("mode", 2) in ("reflect", "symmetric"),
    "constant": lambda call: call.args.get("mode", 2, "constant") == "constant",
    "default norm": lambda call: call.args.get("ord", 1) is None,
    "default method": lambda call: call.args.get("method", None, "scan") == "scan",
    "product": lambda call: product_of(call) is not None,
    "large matrix": lambda call: any(type(size) is int and size > 3 for size in (_shape(call) or ())[-1:]),
}

# For the functions that lower when their arguments leave them nothing to do: whether a call surely does something.
DOES_WORK: dict[str, Callable[[Call], bool]] = {
    "jnp.pad": lambda call: any(_numbers(call, "pad_width", 1)),
    "jnp.rot90": lambda call: type(turns := call.args.get("k", 1, 1)) is int and turns % 4 != 0,
    "jnp.transpose": lambda call: _permutes(call, "axes"),
    "lax.transpose": lambda call: _permutes(call, "permutation"),
    **dict.fromkeys(("jnp.swapaxes", "jnp.moveaxis"), _swaps),
    **dict.fromkeys(("jnp.split", "jnp.array_split"), _splits),
    **dict.fromkeys(
        ("jnp.concatenate", "jnp.stack"),
        lambda call: sum(isinstance(part, Array) for part in _leaves(call.args.get("arrays", 0))) > 1,
    ),
}
