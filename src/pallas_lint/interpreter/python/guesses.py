"""The guesses that the interpreter makes from a name. docs/limits.md lists them."""

from __future__ import annotations

import re

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.syntax.walk import last_name

_PLATFORM_TEST = re.compile(r"_?(?:(?:is|on|is_on|running_on)_(cpu|gpu|cuda|tpu)|(interpret)(?:_mode)?)")


def note_platform(t: Tracer, flag: cst.BaseExpression, outcome: bool) -> None:
    """A branch on `interpret`, `is_tpu()` or the like says which platform this path is meant for."""
    if type(flag) is cst.UnaryOperation and type(flag.operator) is cst.Not:
        flag, outcome = flag.expression, not outcome
    if match := _PLATFORM_TEST.fullmatch(last_name(flag).lower()):
        word = match[1] or match[2]
        if outcome or word == "tpu":
            t.constraints.words[word] = outcome or t.constraints.words.get(word, False)
