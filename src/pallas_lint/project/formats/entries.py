"""A requirement as a table's entry, `jax = ">=0.5"` or `jax = {version = ..., extras = ...}`: Poetry, Pipenv, pixi."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pallas_lint.project.formats.tables import items, string, strings, table
from pallas_lint.project.requirements import PYTHON, JaxRequirement, exactly, from_reference, tracked

_BOUND = r"(\^|~=?|[<>!=]=?=?)?\s*v?(\d[\w.*+]*)"
_MARKER_KEYS = {
    "platform": "sys_platform",
    "sys_platform": "sys_platform",
    "platform_system": "platform_system",
    "platform_machine": "platform_machine",
    "python_version": "python_version",
}


def from_entries(entries: object, main: bool = True) -> Iterator[JaxRequirement]:
    for package, value in table(entries).items():
        if name := tracked(package):
            for entry in items(value):
                reference = string(entry, "tag", "rev", "ref", "branch", "url", "file", "path", "git")
                version = entry if isinstance(entry, str) else string(entry, "version")
                yield JaxRequirement(
                    name,
                    (from_reference(reference),) if reference and not version else _specifiers(version, name),
                    frozenset(extra.lower() for extra in strings(table(entry).get("extras"))),
                    " and ".join(f"({marker})" for marker in _markers(entry) if marker),
                    main and table(entry).get("optional") is not True,
                )


def _specifiers(constraint: str, name: str) -> tuple[str, ...]:
    """Poetry's constraints include PEP 440's. `||` joins alternatives, and a comma or a space joins bounds."""
    return tuple(",".join(bounds) for bounds in _alternatives(constraint, name))


def _alternatives(constraint: str, name: str) -> Iterator[list[str]]:
    for option in re.split(r"\|\|?", constraint):
        yield [bound for sign, version in re.findall(_BOUND, option) for bound in _bounds(sign, version, name)]


def _bounds(sign: str, version: str, name: str) -> list[str]:
    parts = version.split(".")
    if sign in ("^", "~"):
        kept = 2 if sign == "~" or parts[0] == "0" else 1
        numbers = [int(digits) for digits in re.findall(r"\d{1,6}", version)][:kept]
        end = ".".join(map(str, [*numbers[:-1], numbers[-1] + 1]))
        return [f">={version.removesuffix('.*')}", f"<{end}"]
    if sign.strip("="):
        return [sign + version]
    if name == PYTHON and len(parts) < 3 and "*" not in version:
        return [f"=={version}.*"]
    return [exactly(version) or f"=={version}"]


def _markers(entry: object) -> Iterator[str]:
    yield string(entry, "markers", "marker", "env-markers")
    for key, variable in _MARKER_KEYS.items():
        if value := string(entry, key):
            yield f"{variable} == '{value}'" if value[0].isalpha() else f"{variable} {value}"
    if python := string(entry, "python"):
        tests = (
            " and ".join(re.sub(r"([<>=!~]+)(.*)", r"python_full_version \1 '\2'", bound) for bound in bounds)
            for bounds in _alternatives(python, PYTHON)
        )
        yield " or ".join(tests)
