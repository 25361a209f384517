"""The parameters of the user's functions."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from pallas_lint.ir.values import Function, Native, Partial, Value


class Parameters(NamedTuple):
    """The parameters that a call has still to fill, once `partial` and `self` have taken theirs."""

    function: Function
    positional: list[cst.Param]
    keyword_only: list[cst.Param]
    has_varargs: bool
    is_exact: bool  # No `*` or `**` of unknown content was bound.

    @property
    def least(self) -> int:
        return sum(parameter.default is None for parameter in self.positional)


def parameters_of(callee: Value) -> Parameters | None:
    bound = None
    while type(callee) is Partial or (type(callee) is Native and callee.name == "jax.named_call" and callee.holds):
        if type(callee) is Partial:
            bound = callee.args if bound is None else bound.after(callee.args)
        callee = callee.function if type(callee) is Partial else callee.holds[0]
    if not isinstance(callee, Function):
        return None
    spec = callee.node.params
    positional = [*spec.posonly_params, *spec.params][len(bound.positional) if bound else 0 :]
    keywords = bound.keywords if bound else {}
    # Positional arguments cannot reach past a parameter that is bound by keyword.
    cut = next((i for i, parameter in enumerate(positional) if parameter.name.value in keywords), len(positional))
    named = [p for p in (*positional[cut:], *spec.kwonly_params) if p.name.value not in keywords]
    varargs = isinstance(spec.star_arg, cst.Param) and cut == len(positional)
    return Parameters(callee, positional[:cut], named, varargs, bound is None or bound.has_known_length)
