"""`lax.axis_index` of a name that the kernel's mesh or grid does not have."""

from __future__ import annotations

import difflib
import re

from pallas_lint.checks.base import Rule
from pallas_lint.checks.wording import listed
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import GPU_KERNEL, Launch
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import is_obj

# Signs that a caller, perhaps in another file, binds the names of a mesh of devices.
_MORE_NAMES = re.compile(r"shard_map|\b[ps]map\b|vmap\(.*axis_name|remote_|multimem|multicast|device_id|peer_id")
_ALIKE = 0.8  # How similar a name must be to one of the kernel's own to be taken for a slip.


def _has_gpu_mesh(launch: Launch) -> bool:
    return launch.kind == GPU_KERNEL or is_obj(launch.mesh, "plgpu.Mesh")


class UnknownAxisName(Rule):
    code, name = "PAL421", "unknown-axis-name"
    calls = ("lax.axis_index", "lax.axis_size")

    def visit_Call(self, call: Call) -> None:
        launch, given = call.trace.launch, call.args.arg("axis_name", 0)
        if launch is None or given is None or launch.axis_names is None or launch.in_named_axes:
            return
        asked = given.value if isinstance(given.value, (tuple, list)) else [given.value]
        name = next((name for name in asked if type(name) is str and name not in launch.axis_names), None)
        if name is None or any(region.kind in (RegionKind.WARPS, RegionKind.UNKNOWN) for region in call.regions):
            return
        names = list(map(str, launch.axis_names))
        if not _has_gpu_mesh(launch) and not self._is_slip(name, names):
            return  # On a TPU, a kernel often asks for its place in the mesh of a caller that is out of sight.
        if _MORE_NAMES.search(re.sub(r"#.*", "", self.context.source.text)):
            return
        known = f"only {listed([f'`{each}`' for each in names])}" if names else "no axis"
        close = difflib.get_close_matches(name, names, 1)
        others = "grid_names, cluster_names or thread_name" if _has_gpu_mesh(launch) else "the mesh"
        advice = f'write "{close[0]}"' if close else f"use a name from {others}"
        self.report(
            given.node,
            f"The launch of `{launch.name}` names {known}, so asking for `{name}` raises NameError; {advice}",
        )

    def _is_slip(self, name: str, names: list[str]) -> bool:
        """Whether the name is surely meant for one of the kernel's own axes."""
        is_of_a_core = bool(names) and ("core" in name.lower() or self.strict)
        return is_of_a_core or bool(difflib.get_close_matches(name, names, 1, _ALIKE))
