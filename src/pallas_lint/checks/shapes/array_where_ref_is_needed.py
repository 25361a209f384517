"""A function that works on memory is given a value."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.data.ref_parameters import REF_PARAMETERS
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.ops import Call, Launched, Load, Op
from pallas_lint.ir.traced import Array, At
from pallas_lint.ir.values import Arg
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import quote


class ArrayWhereRefIsNeeded(Rule):
    code, name = "PAL254", "array-where-ref-is-needed"
    spoils = Spoils.EFFECTS
    calls = REF_PARAMETERS

    def visit_Call(self, call: Call) -> None:
        for position, name in enumerate(REF_PARAMETERS[call.name]):
            if name != "_" and call.in_kernel and (given := call.args.arg(name, position)):
                self._check(call, call.name, given)

    def visit_Launched(self, op: Launched) -> None:
        if op.owner.is_pipeline and op.owner.operands:
            for given in op.owner.operands.positional:
                self._check(op, op.owner.kind, given)

    def _check(self, call: Op, name: str, given: Arg) -> None:
        array = given.value.target if type(given.value) is At else given.value
        if type(array) is not Array or not array.is_leaf or array.op is None or array.trace is not call.trace:
            return
        load = array.op if type(array.op) is Load else None
        if load and not (load.ref.is_leaf and load.ref.buffer.is_leaf):
            return
        if load and load.ref.buffer.space is Space.SEMAPHORE:  # That is PAL321.
            return
        subscript = load.node if load and type(load.node) is cst.Subscript else None

        def take_a_view(edit: Editor) -> None:
            if subscript is not None and subscript is given.node:
                edit.replace(subscript.value, f"{edit.operand(subscript.value)}.at")

        self.report(
            given.node,
            f"{quote(given.node, 'This operand')} is an array{' that was read from a Ref' * bool(load)}, but "
            f"`{name}` needs a Ref, so JAX raises an error; "
            + ("take a view with `.at[...]`" if load else "store it in a scratch buffer, and pass that"),
            related=[(load.node, "read here")] if load and load.node is not given.node else (),
            fix=take_a_view,
        )
