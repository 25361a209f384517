"""Which JAX release a file is checked against. JAX is never imported."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pallas_lint.project import environments
from pallas_lint.project.allowed import pythons
from pallas_lint.project.choice import choose
from pallas_lint.project.environments import Installation
from pallas_lint.project.layers import Packaging, Stated, essentials, layers_of
from pallas_lint.project.markers import LINUX, THIS_MACHINE, holds, python_variables
from pallas_lint.project.requirements import PYTHON
from pallas_lint.project.snapshots import query
from pallas_lint.settings import JaxVersion, Settings, parse_version


def find_jax_version(path: Path | None, settings: Settings, text: str = "") -> JaxVersion:
    """The setting, else what the file's text, its project and the environments say."""
    if settings.jax_version is not None:
        return JaxVersion(parse_version(settings.jax_version), "the jax-version setting")
    return _found(*essentials(path, text))


@query
def _found(path: Path | None, text: str) -> JaxVersion:
    layers, active = layers_of(path, text), environments.active()
    found, *others = (choose(each, active) for each in _readings(layers, active))
    is_installed = active is not None and found.number in active.jax
    if not found.assumed and not is_installed and any(other.number != found.number for other in others):
        found = JaxVersion(found.number, f"{found.origin}, where the release depends on the Python", assumed=True)
    if found.assumed and (unreadable := [name for layer in layers for name in layer.unreadable]):
        found = found._replace(origin=f"{found.origin}; {unreadable[0]} could not be read")
    return found


def _readings(layers: list[Packaging], active: Installation | None) -> Iterator[list[Packaging]]:
    """The layers without the requirements whose markers fail, for each Python that makes a difference.

    The likeliest comes first. A project that installs no JAX on this machine is read as on Linux, where Pallas runs.
    """
    markers = {each.requirement.marker for each in _on_jax(layers)}
    minors = _pythons(layers, active) if any("python" in marker for marker in markers) else [sys.version_info.minor]
    for platform in (THIS_MACHINE, LINUX):
        outcomes = (
            frozenset(marker for marker in markers if holds(marker, platform | python_variables(minor)))
            for minor in minors
        )
        if distinct := [true for true in dict.fromkeys(outcomes) if true]:
            return ([_under(layer, true) for layer in layers] for true in distinct)
    return iter([[_under(layer, frozenset()) for layer in layers]])


def _on_jax(layers: list[Packaging]) -> Iterator[Stated]:
    return (each for layer in layers for each in layer.stated() if each.requirement.name != PYTHON)


def _pythons(layers: list[Packaging], active: Installation | None) -> list[int]:
    """That of the project's own environment. Without one, all that the project allows, the nearest to ours first."""
    stated = (each.requirement for layer in layers for each in layer.stated())
    minors = pythons(each for each in stated if each.name == PYTHON and each.main)
    for layer in layers:
        if layer.environment and layer.environment.python in minors:
            return [layer.environment.python]
    likeliest = (active and active.python) or sys.version_info.minor
    return sorted(minors, key=lambda minor: abs(minor - likeliest))


def _under(layer: Packaging, true: frozenset[str]) -> Packaging:
    def kept(file: Iterable[Stated]) -> list[Stated]:
        return [each for each in file if each.requirement.name != PYTHON and each.requirement.marker in true]

    def optional(file: Iterable[Stated]) -> list[Stated]:
        """Those that an extra may bring."""
        found = (each for each in file if "extra" in each.requirement.marker and each.requirement.marker not in true)
        return [Stated(requirement._replace(main=False), place) for requirement, place in found]

    locks = [kept(file) or optional(file) for file in layer.locks]
    return replace(layer, locks=locks, manifests=[kept(file) + optional(file) for file in layer.manifests])
