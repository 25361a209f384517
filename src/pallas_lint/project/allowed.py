"""The versions that requirements allow."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from pallas_lint.data.api import newest_release, releases
from pallas_lint.project.requirements import JaxRequirement, release
from pallas_lint.settings import Version, show_version

_PYTHONS = range(9, 20)  # Minor versions. Pallas needs 3.9 or later.


def allowed(requirements: Iterable[JaxRequirement], versions: Iterable[Version]) -> list[Version]:
    """Those of the versions that fit every requirement, the oldest first."""
    kept = sorted(set(versions))
    for requirement in requirements:
        if kept and requirement.is_bounded:
            kept = sorted({version for specifier in requirement.specifiers for version in _fitting(specifier, kept)})
    return kept


def _fitting(specifier: str, versions: list[Version]) -> list[Version]:
    """A specifier that cannot be read rules nothing out."""
    from packaging.specifiers import SpecifierSet

    try:
        bounds = SpecifierSet(specifier)
        return [version for version in versions if bounds.contains(show_version(version))]
    except ValueError:
        return versions


def pins(requirement: JaxRequirement) -> list[Version]:
    """The releases that it names, if it allows no others."""
    exact = [re.search(r"(?:^|,)==([\d.]+)(?:,|$)", specifier) for specifier in requirement.specifiers]
    numbers = [number for match in exact if match and (number := release(match[1]))]
    return numbers if len(numbers) == len(exact) else []


def _bounds(requirements: Iterable[JaxRequirement]) -> Iterator[Version]:
    for requirement in requirements:
        yield from filter(None, map(release, re.findall(r"\b\d+(?:\.\d+)+", " ".join(requirement.specifiers))))


def _near_bounds(requirements: Sequence[JaxRequirement]) -> Iterator[Version]:
    """Each bound, and a version on either side of it."""
    for bound in _bounds(requirements):
        major, minor, patch = bound[:3]
        yield from (bound, (major, minor, patch + 1))
        if patch or minor:
            yield (major, minor, patch - 1) if patch else (major, minor - 1, 0)


def can_hold(requirements: Sequence[JaxRequirement]) -> bool:
    """Whether some version fits them all."""
    bounded = [each for each in requirements if each.is_bounded]
    return len(bounded) < 2 or bool(allowed(bounded, [newest_release(), *_near_bounds(bounded)]))


def best_guess(requirements: Sequence[JaxRequirement]) -> Version | None:
    """The newest known release that fits. Failing that, the version that fits and is nearest to the known ones."""
    if known := allowed(requirements, releases()):
        return known[-1]
    others = allowed(requirements, _near_bounds(requirements))
    return next((version for version in others if version > newest_release()), others[-1] if others else None)


def pythons(requirements: Iterable[JaxRequirement]) -> list[int]:
    """The minor versions of Python 3 that fit. A requirement that contradicts earlier ones is passed over."""
    minors = list(_PYTHONS)
    for requirement in requirements:
        versions = [*((3, minor, patch) for minor in minors for patch in (0, 99)), *_bounds([requirement])]
        fitting = {version[1] for version in allowed([requirement], versions)}
        minors = [minor for minor in minors if minor in fitting] or minors
    return minors
