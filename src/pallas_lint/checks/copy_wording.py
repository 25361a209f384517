"""Words that the rules on copies share."""

from __future__ import annotations

from pallas_lint.ir.traced import Ref
from pallas_lint.ir.values import Arg
from pallas_lint.syntax.walk import code


def named(arg: Arg) -> str:
    """The buffer behind an operand by the kernel's name for it, else the operand as it is written."""
    return f"`{arg.value.name}`" if type(arg.value) is Ref and arg.value.buffer.parameter else written(arg)


def written(arg: Arg) -> str:
    return f"`{code(arg.node)}`"
