"""What `lax.scan` and `lax.map` cannot do in a kernel, where each becomes a `fori_loop`."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Scan
from pallas_lint.syntax.walk import code


def _is_compiled(scan: Scan) -> bool:
    """Not so if the kernel is only known to run with `interpret=True`, which takes any scan."""
    launch = scan.trace.launch
    return scan.in_kernel and not (launch and launch.get("interpret") is True and scan.trace.backend is None)


class ScanExtensiveOutput(Rule):
    code, name = "PAL102", "scan-extensive-output"
    stage = Stage.LOWERING

    def visit_Scan(self, scan: Scan) -> None:
        if not scan.stacked or not scan.in_kernel or not (self.strict or _is_compiled(scan)):
            return
        if scan.is_lowered(tuple(scan.stacked)):
            self.report(
                scan.node,
                f"`{scan.name}` stacks a result for each step, which no backend can lower inside a kernel; "
                "use `lax.fori_loop` and write each step's result to a Ref",
            )
        elif self.strict and not (scan.slices and scan.is_lowered(tuple(scan.slices))):
            self.report(
                scan.node,
                f"`{scan.name}` stacks a result for each step, which lowers inside a kernel only while nothing uses "
                "the stack; return None as the body's second result",
            )


class ScanExtensiveInput(Rule):
    code, name = "PAL103", "scan-extensive-input"
    stage = Stage.LOWERING

    def visit_Scan(self, scan: Scan) -> None:
        if scan.xs and scan.slices and scan.is_lowered(tuple(scan.slices)) and (self.strict or _is_compiled(scan)):
            text = code(scan.xs.node)
            self.report(
                scan.node,
                f"`{scan.name}` takes a slice of {f'`{text}`' if len(text) <= 40 else 'its `xs`'} for each step, which "
                "no backend can lower inside a kernel; use `lax.fori_loop` and index a Ref with the loop's index",
            )
