"""`lax.axis_index` of a name that the GPU kernel's mesh does not have."""

from __future__ import annotations

import difflib
import re

from pallas_lint.checks.base import Rule
from pallas_lint.checks.wording import listed
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import GPU_KERNEL
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import is_obj

# Signs that a caller, perhaps in another file, binds the names of a mesh of devices.
_MORE_NAMES = re.compile(r"shard_map|\b[ps]map\b|vmap\(.*axis_name|remote_ref|multimem|multicast|device_id|peer_id")


class UnknownAxisName(Rule):
    code, name = "PAL421", "unknown-axis-name"
    calls = ("lax.axis_index", "lax.axis_size")

    def visit_Call(self, call: Call) -> None:
        launch, given = call.trace.launch, call.args.arg("axis_name", 0)
        if launch is None or given is None or launch.axis_names is None or launch.in_named_axes:
            return
        if launch.kind != GPU_KERNEL and not is_obj(launch.mesh, "plgpu.Mesh"):
            return
        asked = given.value if isinstance(given.value, (tuple, list)) else [given.value]
        name = next((name for name in asked if type(name) is str and name not in launch.axis_names), None)
        if name is None or any(region.kind in (RegionKind.WARPS, RegionKind.UNKNOWN) for region in call.regions):
            return
        if _MORE_NAMES.search(re.sub(r"#.*", "", self.context.source.text)):
            return
        names = list(map(str, launch.axis_names))
        known = f"only {listed([f'`{each}`' for each in names])}" if names else "no axis"
        close = difflib.get_close_matches(name, names, 1)
        advice = f'write "{close[0]}"' if close else "use a name from grid_names, cluster_names or thread_name"
        self.report(
            given.node,
            f"The launch of `{launch.name}` names {known}, so asking for `{name}` raises NameError; {advice}",
        )
