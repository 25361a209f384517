"""Choosing one JAX release from all that is declared and installed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pallas_lint.data.api import newest_release, releases
from pallas_lint.project.allowed import allowed, best_guess, can_hold, pins
from pallas_lint.project.environments import Installation
from pallas_lint.project.layers import Packaging, Stated, shown
from pallas_lint.project.requirements import JAX, JAXLIB, JaxRequirement
from pallas_lint.settings import JaxVersion, Version, show_version


def choose(layers: Sequence[Packaging], active: Installation | None) -> JaxVersion:
    """The nearest layer that names a release decides. What contradicts a requirement met before it loses."""
    choice = _Choice(active)
    for layer in layers:
        if found := choice.named_by(layer):
            return found
    found = choice.installed(active) or choice.side_pin() or choice.guess()
    own = next((layer.environment for layer in layers if layer.environment and layer.environment.jax), None)
    return _doubted(found, _held(own))


class _Choice:
    def __init__(self, active: Installation | None) -> None:
        self._active = active
        self._limits: list[Stated] = []  # The main requirements so far, which hold together.
        self._sides: list[Stated] = []

    def named_by(self, layer: Packaging) -> JaxVersion | None:
        self._sides += (each for file in layer.manifests for each in file if not each.requirement.main)
        first, *others = _main(layer, JAX) or [[]]
        self._require(first)
        locks = filter(None, (self._locked(file, layer.environment) for file in layer.locks))
        locked = next((each for each in locks if _suits_jaxlib(each.number, layer)), None)
        for file in others:
            self._require(file)
        if declared := locked or self._pinned(JAX):
            return _doubted(_doubted(declared, self._pinned(JAX)), _held(layer.environment))
        if installed := self.installed(layer.environment):
            return _doubted(installed, self.installed(self._active))
        for file in _main(layer, JAXLIB):
            self._require(file)
        return self._pinned(JAXLIB)

    def _requirements(self, *more: Stated) -> list[JaxRequirement]:
        return [each.requirement for each in (*self._limits, *more)]

    def _require(self, file: list[Stated]) -> None:
        if not can_hold([each.requirement for each in file]):
            self._sides += file  # They are alternatives, by something that no marker shows.
        elif can_hold(self._requirements(*file)):
            self._limits += file

    def _one_of(self, numbers: Iterable[Version], place: str) -> JaxVersion | None:
        fitting = allowed(self._requirements(), numbers)
        if len(fitting) > 1:
            return JaxVersion(fitting[-1], f"the newest of {len(fitting)} releases in {place}", assumed=True)
        return JaxVersion(fitting[0], place) if fitting else None

    def _locked(self, file: list[Stated], own: Installation | None) -> JaxVersion | None:
        """Of several releases, the one that is installed."""
        entries = [each for each in file if each.requirement.name == JAX]
        entries = [each for each in entries if each.requirement.main] or entries
        numbers = {number for each in entries for number in pins(each.requirement)}
        environment = own if own and own.jax else self._active
        installed = numbers.intersection(environment.jax if environment else ())
        return self._one_of(installed or numbers, entries[0].place) if entries else None

    def _pinned(self, name: str) -> JaxVersion | None:
        for requirement, place in self._limits:
            if requirement.name == name and (numbers := pins(requirement)):
                return self._one_of(numbers, place if name == JAX else f"the pin of {name} in {place}")
        return None

    def installed(self, environment: Installation | None) -> JaxVersion | None:
        return self._one_of(environment.jax, f"the environment {shown(environment.folder)}") if environment else None

    def side_pin(self) -> JaxVersion | None:
        pinned = [(number, place) for requirement, place in self._sides for number in self._fitting_pins(requirement)]
        if not pinned:
            return None
        number, place = max(pinned, key=lambda each: each[0])
        return JaxVersion(number, f"a pin that may not apply, in {place}", assumed=True)

    def _fitting_pins(self, side: JaxRequirement) -> Iterator[Version]:
        """A pin of jaxlib counts only where none of JAX does."""
        if side.name == JAX or not any(each.name == JAX and pins(each) for each, _ in self._sides):
            yield from allowed(self._requirements(), pins(side))

    def guess(self) -> JaxVersion:
        limits = [each for each in self._limits if each.requirement.is_bounded]
        options = [limits] if limits else [[each] for each in self._sides if each.requirement.is_bounded]
        guesses = [(number, each) for each in options if (number := best_guess([one.requirement for one in each]))]
        if not guesses:
            return JaxVersion(newest_release(), "the newest release that pallas-lint knows", assumed=True)
        number, reasons = max(guesses, key=lambda each: each[0])
        asked = " and ".join(dict.fromkeys(f"{requirement} in {place}" for requirement, place in reasons))
        which = "newest known release" if number in releases() else "nearest version"
        return JaxVersion(number, f"the {which} that fits {asked}", assumed=True)


def _main(layer: Packaging, name: str) -> list[list[Stated]]:
    """The main requirements on a package, for each file that has any."""
    files = (
        [each for each in file if each.requirement.name == name and each.requirement.main] for file in layer.manifests
    )
    return list(filter(None, files))


def _suits_jaxlib(jax: Version, layer: Packaging) -> bool:
    """Whether the layer's first manifest allows a jaxlib for this JAX, which may be some patch releases behind."""
    first = next(filter(None, layer.manifests), [])
    asked = [each for each, _ in first if each.name == JAXLIB and each.main]
    return bool(allowed(asked, [jax, *((*jax[:2], patch) for patch in range(max(0, jax[2] - 3), jax[2] + 1))]))


def _held(environment: Installation | None) -> JaxVersion | None:
    if environment is None or not environment.jax:
        return None
    return JaxVersion(max(environment.jax), f"the environment {shown(environment.folder)}")


def _doubted(found: JaxVersion, other: JaxVersion | None) -> JaxVersion:
    """Where two sources that should agree do not, the code may run under either."""
    if other is None or other.number == found.number or other.assumed:
        return found
    return JaxVersion(
        found.number, f"{found.origin}, but {other.origin} has {show_version(other.number)}", assumed=True
    )
