"""The refusals of the library's shape rules, each kind under its code."""

from __future__ import annotations

from pallas_lint.checks.shapes.base import FaultRule
from pallas_lint.ir.invalid import Fault


class OperandsDoNotBroadcast(FaultRule):
    code, name, fault = "PAL244", "operands-do-not-broadcast", Fault.BROADCAST


class DotShapeMismatch(FaultRule):
    code, name, fault = "PAL245", "dot-shape-mismatch", Fault.PRODUCT


class ReshapeSizeMismatch(FaultRule):
    code, name, fault = "PAL246", "reshape-size-mismatch", Fault.SIZE


class AxisOutOfRange(FaultRule):
    code, name, fault = "PAL247", "axis-out-of-range", Fault.AXIS


class ConcatenateShapeMismatch(FaultRule):
    code, name, fault = "PAL249", "concatenate-shape-mismatch", Fault.JOIN


class OperandDtypeMismatch(FaultRule):
    code, name, fault = "PAL250", "operand-dtype-mismatch", Fault.DTYPE


class MalformedIndex(FaultRule):
    code, name, fault = "PAL255", "malformed-index", Fault.INDEX
