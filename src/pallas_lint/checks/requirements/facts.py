"""What a requirement may ask of a value: the attributes that its expressions can use."""

from __future__ import annotations

import string
from collections.abc import Callable

from pallas_lint.analyses.smem_transforms import Arrangement, arrangement_of
from pallas_lint.checks.requirements.logic import NotKnown, as_size, known
from pallas_lint.ir.copies import Copy, CopyKind
from pallas_lint.ir.dtypes import SCALAR_TYPES, DType, named
from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.objects import space_of
from pallas_lint.ir.ops import Call, Effect, Load, Store
from pallas_lint.ir.traced import Array, Ref, kind_of
from pallas_lint.ir.values import Items, Lib, Obj, Value, function_of, is_known_sequence
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.symbols import SymExpr, product

_NUMBERS = {"size": "int", "int": "int", "float": "float"}


def _type(value: Value, trace: Trace) -> str:
    """A Python type's name, with "tuple" for a list too; "array", "ref" or "function"; or a library's class."""
    if type(value) is Ref:
        return "ref"  # Or a tree of Refs, which no function with a row takes.
    if type(value) is Array:
        return known("array" if value.is_leaf and not value.numpy else None)
    if type(value) is SymExpr:
        return known(None if value.may_be_traced else _NUMBERS.get(value.kind or ""))
    if value is None or isinstance(value, (int, float, str, tuple, list, dict)):
        return "None" if value is None else "tuple" if type(value) is list else type(value).__name__
    if type(value) is Obj or (type(value) is Lib and value.name.startswith("pl")):
        return kind_of(value)
    return known("function" if function_of(value) else None)


def _shape(value: Value, trace: Trace) -> Items:
    if isinstance(value, (Array, Ref)):
        shape: Value = trace.constraints.expand(value.dims)
    elif type(value) is Obj:
        shape = trace.constraints.expand(value.get("shape"))
    else:
        shape = () if _type(value, trace) in ("int", "float", "bool") else None
    return known(shape if is_known_sequence(shape) else None)


def _dtype(value: Value, trace: Trace) -> DType:
    """That of an array, a Ref, a type of memory or a number; or the one that the value names."""
    if isinstance(value, (int, float)):
        return SCALAR_TYPES[type(value)]
    given = value.dtype if isinstance(value, (Array, Ref)) else value.get("dtype") if type(value) is Obj else value
    dtype = trace.constraints.resolve(given)
    return known(dtype if type(dtype) is DType else named(dtype) if type(dtype) is str else None)


def _narrow_dtype(value: Value, trace: Trace) -> DType:
    """A dtype of 64 bits stands for one of 32 unless a flag is set."""
    dtype = _dtype(value, trace)
    return known(dtype if dtype.bits <= 32 else None)


def _space(value: Value, trace: Trace) -> str:
    space = value.buffer.space if type(value) is Ref else space_of(value)
    space = Space.GMEM if space is Space.HBM and trace.backend == MOSAIC_GPU else space
    return known(None if space is Space.DEFAULT else space).name


def _ref(value: Value) -> Ref:
    return known(value if type(value) is Ref else None)


def _arrangement(value: Value, trace: Trace) -> Arrangement:
    return known(arrangement_of(value, trace.constraints, transposed=True))


def _fields(value: Value) -> list[tuple[str, str | None, str | None]]:
    """The name, format spec and conversion of each placeholder in a format string."""
    if type(value) is not str:
        raise NotKnown
    try:
        return [(name, spec, how) for _, name, spec, how in string.Formatter().parse(value) if name is not None]
    except ValueError:
        raise NotKnown from None


def _is_traced(value: Value, trace: Trace) -> bool:
    """An array that was made outside the kernel, or of constants alone, may be concrete."""
    if type(value) is Array and _type(value, trace) == "array":
        return known((value.trace.is_kernel and type(value.term) is not int) or None)
    return _type(value, trace) == "array"


def _is_pallas_key(value: Value, trace: Trace) -> bool:
    """Whether it surely comes from `to_pallas_key`: as it is, through an operand, or through `fold_in`."""
    if type(value) is Ref:
        return _is_pallas_key(value.buffer.origin.value, trace)
    made = value.op if type(value) is Array else None
    if type(made) is Load:
        return _is_pallas_key(made.ref, trace)
    if type(made) is Call and made.name == "jax.random.fold_in":
        return _is_pallas_key(made.args.get("key", 0), trace)
    return known((type(made) is Call and made.name == "pltpu.to_pallas_key") or None)


def _ignores_grid(value: Value, trace: Trace) -> bool:
    """Whether the index map of a block gives only numbers."""
    window = known(_ref(value).buffer.window)
    return known(all(type(result.value) is int for result in known(window.results or None)) or None)


def _is_gathered(value: Value, trace: Trace) -> bool:
    steps = [step for step in _ref(value).steps if not isinstance(step, str)]
    return known(any(pick.kind is IndexKind.ARRAY for step in steps for pick in step.picks) or None)


def _is_used(value: Value, trace: Trace) -> bool:
    """Whether this view of a Ref is read, written or copied."""
    ref = _ref(value)
    return any(isinstance(op, (Load, Store, Effect)) and op.ref.steps == ref.steps for op in ref.buffer.log)


FACTS: dict[str, Callable[[Value, Trace], Value]] = {
    "type": _type,
    "shape": _shape,
    "ndim": lambda value, trace: len(_shape(value, trace)),
    "size": lambda value, trace: product(tuple(map(as_size, _shape(value, trace)))),
    "dtype": _narrow_dtype,
    "bits": lambda value, trace: _narrow_dtype(value, trace).bits,
    "kind": lambda value, trace: _dtype(value, trace).kind,
    "is_wide": lambda value, trace: _dtype(value, trace).bits > 32,
    "space": _space,
    "is_called": lambda value, trace: type(value) is Obj,
    "is_traced": _is_traced,
    "is_pallas_key": _is_pallas_key,
    "ignores_grid": _ignores_grid,
    "is_gathered": _is_gathered,
    "is_used": _is_used,
    "is_view": lambda value, trace: bool(_ref(value).steps),
    "transposes": lambda value, trace: _ref(value).steps.count("transpose"),
    "reshapes": lambda value, trace: _ref(value).steps.count("reshape"),
    "tiling": lambda value, trace: _arrangement(value, trace).tiling,
    "swizzle": lambda value, trace: _arrangement(value, trace).swizzle,
    "placeholders": lambda value, trace: len(_fields(value)),
    "is_plain_format": lambda value, trace: not any(map(any, _fields(value))),
    "is_remote": lambda value, trace: known(value if type(value) is Copy else None).kind is CopyKind.REMOTE,
}
