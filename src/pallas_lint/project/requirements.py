"""A requirement on JAX, in the one form into which every packaging format is read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pallas_lint.settings import SettingsError, Version, parse_version, show_version

JAX, JAXLIB, PYTHON = "jax", "jaxlib", "python"

_PLUGIN = r"jax-(cuda|rocm)\d*-(plugin|pjrt)"
_NAME = r"\s*([\w.-]+)"
_VERSION = r"\d+\.\d+\.\d+(?:\.\d+)?"
_TAG = rf"(?:^|@)(?:jax(?:lib)?-)?v?({_VERSION})(?:$|[?+-]|\.(?:dev|tar|zip))"
_ARCHIVE = r"(?:^|/)([\w.-]+?)-\d[^/]*\.(?:whl|conda|tar\.\w+|zip)(?:$|[#?])"
_REPOSITORY = r"/(jax)(?:\.git)?(?:$|[@#]|/archive/)"
_GPU = r"(?i)(?<![a-z])(?:cuda|cudnn|rocm|nvidia|oneapi|jax[-_]triton)|[+/]cu1\d\d\b|\w\[(?:[\w-]+, ?)*gpu\b"


class JaxRequirement(NamedTuple):
    """`name` is JAX, JAXLIB or PYTHON. A version must fit one of `specifiers`, which are written as in PEP 440.

    `main` is false for one that is not always installed: in an extra, a group or a side file.
    """

    name: str
    specifiers: tuple[str, ...] = ("",)
    extras: frozenset[str] = frozenset()
    marker: str = ""
    main: bool = True

    @property
    def is_bounded(self) -> bool:
        return all(self.specifiers)

    def __str__(self) -> str:
        return self.name + " || ".join(self.specifiers)


class Declared(NamedTuple):
    """What one file says. `includes` are the requirements files that it names, each with whether it is main."""

    requirements: tuple[JaxRequirement, ...] = ()
    includes: tuple[tuple[str, bool], ...] = ()
    shows_gpu: bool = False


def shows_gpu(text: str) -> bool:
    """Whether a package's name, or a file that people write, has any sign of CUDA or of another GPU's software."""
    return re.search(_GPU, text) is not None


def tracked(package: str) -> str | None:
    """The name under which a package counts. JAX's plugins are released with jaxlib, so they stand for it."""
    name = re.sub(r"[-_.]+", "-", package).lower()
    return name if name in (JAX, JAXLIB, PYTHON) else JAXLIB if re.fullmatch(_PLUGIN, name) else None


def tracked_in(text: str) -> str | None:
    """That of the package with which a requirement's text starts."""
    match = re.match(_NAME, text)
    return tracked(match[1]) if match else None


def release(text: str) -> Version | None:
    try:
        return parse_version(text.removeprefix("v"))
    except SettingsError:
        return None


def exactly(version: str) -> str:
    """The specifier of one release, without the suffix of a build or a nightly. Empty if it is no version."""
    number = release(version)
    return f"=={show_version(number)}" if number else ""


def from_reference(reference: str) -> str:
    """The specifier for a git tag, or for the URL of a tag or a wheel. Empty for a branch or a commit."""
    match = re.search(_TAG, reference.partition("#")[0].rpartition("/")[2].replace("%2B", "+"))
    return exactly(match[1]) if match else ""


def from_url(url: str) -> JaxRequirement | None:
    """A URL or a path that stands alone: a wheel, a conda package or JAX's repository."""
    match = re.search(r"[#&]egg=([\w.-]+)", url) or re.search(_REPOSITORY, url) or re.search(_ARCHIVE, url)
    name = match and tracked(match[1])
    extras = re.search(r"\[([\w,]+)\]", url)
    if not name:
        return None
    return JaxRequirement(name, (from_reference(url),), frozenset(extras[1].split(",") if extras else ()))


def from_pep_508(text: str) -> JaxRequirement | None:
    """None for another package, and for text that is no requirement."""
    if not (name := tracked_in(text)):
        return None
    from packaging import requirements

    try:
        parsed = requirements.Requirement(text.strip())
    except (ValueError, RecursionError):
        return None
    bounds = [(each.operator, each.version) for each in parsed.specifier]
    specifier = ",".join(sorted((sign in ("==", "===") and exactly(bound)) or sign + bound for sign, bound in bounds))
    return JaxRequirement(
        name,
        (from_reference(parsed.url) if parsed.url else specifier,),
        frozenset(extra.lower() for extra in parsed.extras),
        str(parsed.marker or ""),
    )


def all_from_pep_508(texts: Iterable[str], main: bool = True) -> Iterator[JaxRequirement]:
    return (found._replace(main=main) for text in texts if (found := from_pep_508(text)))


def python_requirement(specifier: object) -> Iterator[JaxRequirement]:
    """From `requires-python`."""
    if isinstance(specifier, str):
        yield JaxRequirement(PYTHON, (specifier,))
