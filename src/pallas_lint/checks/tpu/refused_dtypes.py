"""A kernel takes, makes or stores a dtype that the TPU compiler does not have."""

from __future__ import annotations

import functools
from typing import ClassVar

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import label
from pallas_lint.data.devices import tpu_refuses
from pallas_lint.ir.dtypes import DType, ElementType
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import Call, Launched, Load, Op, Store
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Obj
from pallas_lint.versions.config_flags import enables_x64


class RefusedDtype(Rule):
    """One finding for each launch, at the first place where the dtype appears."""

    calls = ("jnp.astype", "lax.convert_element_type", "jnp.asarray", "jnp.array")
    advice: ClassVar[str]

    def is_refused(self, dtype: DType) -> bool:
        raise NotImplementedError

    def _applies(self, dtype: ElementType, op: Op) -> bool:
        # A dtype that the path only took from a comparison, as in `if x.dtype == jnp.float16`, was not asked for.
        return isinstance(dtype, DType) and self.is_refused(dtype) and dtype not in op.constraints.values.values()

    def _refuse(self, node: cst.CSTNode, subject: str, dtype: ElementType, launch: cst.CSTNode) -> None:
        self.report(
            node, f"{subject} {dtype}, which a TPU kernel cannot be compiled for; {self.advice}", dedupe_key=launch
        )

    def visit_Call(self, call: Call) -> None:
        result, trace = call.result, call.trace
        if trace.tensorcore and trace.finished and isinstance(result, Array) and self._applies(result.dtype, call):
            is_change = all(parent.dtype != result.dtype for parent in result.parents)
            if is_change and call.is_lowered(result) and any(map(_is_known_only_at_run_time, result.ancestors())):
                self._refuse(call.node, "This casts to", result.dtype, (trace.launch or call).node)

    def visit_Store(self, op: Store) -> None:
        buffer, trace = op.ref.buffer, op.trace
        if buffer.window is None and trace.tensorcore and trace.finished and self._applies(op.ref.dtype, op):
            self._refuse(op.node, f"This stores to {label(buffer)} as", buffer.dtype, (trace.launch or op).node)

    def visit_Launched(self, op: Launched) -> None:
        if op.body.tensorcore and op.body.finished and not op.owner.is_pipeline:
            for buffer in op.owner.with_role(Role.OUTPUT, Role.INPUT, Role.PREFETCH)[::-1]:
                if self._applies(buffer.dtype, op):
                    declared = buffer.origin.value.arg("dtype") if type(buffer.origin.value) is Obj else None
                    subject = f"The launch passes {label(buffer)} as"
                    self._refuse((declared or buffer.origin).node, subject, buffer.dtype, op.node)


def _is_known_only_at_run_time(array: Array) -> bool:
    """The compiler folds a cast of constants away."""
    return isinstance(array.op, Load) or (isinstance(array.op, Call) and array.op.name == "pl.program_id")


class Float16OnTpu(RefusedDtype):
    code = "PAL315"
    name = "float16-on-tpu"
    stage = Stage.LOWERING
    advice = "use bfloat16 or float32, and convert outside the kernel"

    def is_refused(self, dtype: DType) -> bool:
        return dtype.name == "float16" and tpu_refuses("float16-operand", self.context.settings.device)


class DtypeWiderThan32Bits(RefusedDtype):
    code = "PAL331"
    name = "dtype-wider-than-32-bits"
    stage = Stage.LOWERING
    advice = "use a 32-bit type, and convert outside the kernel"

    def is_refused(self, dtype: DType) -> bool:
        return dtype.bits == 64 and dtype.kind != "complex" and self._has_x64

    @functools.cached_property
    def _has_x64(self) -> bool:
        return enables_x64(self.context.source)
