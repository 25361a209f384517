"""Operations that JAX, or Python itself, refuses."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from pallas_lint.ir.ops import Op
from pallas_lint.ir.values import Arg, Value


class Fault(enum.Enum):
    """What a shape rule found wrong. Each has a rule that reports it."""

    BROADCAST = enum.auto()
    PRODUCT = enum.auto()
    SIZE = enum.auto()  # The elements do not fill the new shape, or a part does not lie in the whole.
    AXIS = enum.auto()
    JOIN = enum.auto()
    DTYPE = enum.auto()
    TRACED_SIZE = enum.auto()
    INDEX = enum.auto()


@dataclass(eq=False, repr=False, slots=True)
class Invalid(Op):
    """A shape rule refuses its operands. `reason` is a clause that follows their types in a message.

    If `is_untied`, it only needs two sizes or dtypes to be equal that are not known to be, and the result stands.
    """

    fault: Fault
    operands: tuple[Arg, ...]
    reason: str
    advice: str = ""
    is_untied: bool = False
    result: Value = None


@dataclass(eq=False, repr=False, slots=True)
class Failure(Op):
    """Python raises this exception here, though the user wrote no `raise`."""

    exception: str
    reason: str
    advice: str


@dataclass(eq=False, repr=False, slots=True)
class BackwardResult(Op):
    """The backward pass of a `custom_vjp` has returned. `primals` are the arguments that each need a cotangent."""

    returned: Arg
    primals: list[Arg]


@dataclass(eq=False, repr=False, slots=True)
class Branches(Op):
    """The branches of `lax.cond` or `lax.switch` have given these results."""

    name: str
    results: list[Arg]
    result: Value
