"""Environment markers. The platform is this machine's, but the Python is the project's."""

from __future__ import annotations

import re

THIS_MACHINE: dict[str, str] = {}  # No variable is replaced.
LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"}

_SYSTEMS = {
    "linux": "sys_platform == 'linux'",
    "osx": "sys_platform == 'darwin'",
    "win": "sys_platform == 'win32'",
    "unix": "os_name == 'posix'",
}


def python_variables(minor: int) -> dict[str, str]:
    """Those of a late patch release of Python 3.minor."""
    return {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.99"}


def holds(marker: str, variables: dict[str, str]) -> bool:
    """With no extra chosen. A marker that cannot be evaluated rules nothing out."""
    if not marker:
        return True
    from packaging.markers import Marker

    try:
        return Marker(marker).evaluate(variables)
    except (ValueError, KeyError, RecursionError):
        return True


def conda_platform_marker(platform: str) -> str:
    """For a name such as `linux-64`, `osx-arm64` or `unix`."""
    system, _, machine = platform.partition("-")
    if system not in _SYSTEMS or not re.fullmatch(r"\w+", machine):
        return _SYSTEMS.get(system, "")
    return f"{_SYSTEMS[system]} and platform_machine in '{'x86_64 AMD64' if machine == '64' else machine}'"
