"""A kernel's blocks and scratch take more VMEM than it may use."""

from __future__ import annotations

from pallas_lint.analyses.vector_memory import Footprint, Limit, show_bytes, vmem_footprint, vmem_limits
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import label
from pallas_lint.data.devices import Device, devices_of
from pallas_lint.ir.ops import Launched
from pallas_lint.settings import TPU


class VmemExceeded(Rule):
    code = "PAL314"
    name = "vmem-exceeded"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        if op.owner.is_pipeline or not op.body.tensorcore or not op.body.finished:
            return
        footprint = vmem_footprint(op.body)
        if not any(share.each for share in footprint.shares):
            return
        devices = devices_of(TPU, self.context.settings.device)
        broken = [self._broken(op, footprint, device, ("capacity", "explicit")) for device in devices]
        if not all(broken) and self.strict:  # A compiler flag can raise the default limit.
            measured = [device for device in devices if device.scoped_vmem]
            broken = [self._broken(op, footprint, device, ("capacity", "default")) for device in measured]
        found = [pair for pair in broken if pair]
        if not found or len(found) < len(broken):
            return
        limit, needed = max(found)
        chip = f"TPU {devices[0].name}" if len(devices) == 1 else "any TPU"
        bound = {
            "capacity": f"the {show_bytes(limit.size)} that {chip} has",
            "explicit": f"its `vmem_limit_bytes` of {show_bytes(limit.size)}",
            "default": f"the {show_bytes(limit.size)} that {chip} allows by default",
        }[limit.kind]
        largest = max(footprint.shares, key=lambda share: max(share.size, share.each or 0))
        part = f"{max(largest.copies, 1)} x {show_bytes(largest.each or 0)} for {label(largest.buffer)}"
        window = largest.buffer.window
        advice = "cut it into blocks with a grid and BlockSpecs" if window and window.whole else "make it smaller"
        self.report(
            op.node,
            f"The kernel needs at least {show_bytes(needed)} of VMEM ({part}), more than {bound}, so compiling fails; "
            f"{advice}{'' if limit.kind == 'capacity' else ', or raise `vmem_limit_bytes`'}",
            related=[((window.site if window and window.spec else largest.buffer.origin).node, "the largest part")],
        )

    def _broken(
        self, op: Launched, footprint: Footprint, device: Device, kinds: tuple[str, ...]
    ) -> tuple[Limit, int] | None:
        """The loosest limit that the kernel breaks on this chip, and how much counts towards it."""
        for limit in reversed(vmem_limits(op.owner, device, op.constraints)):
            if limit.kind in kinds and (needed := footprint.against(limit, device)) > limit.size:
                return limit, needed
        return None
