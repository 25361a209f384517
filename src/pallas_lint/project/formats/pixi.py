"""pixi.toml, and the same tables below `[tool.pixi]`."""

from __future__ import annotations

from collections.abc import Iterator

from pallas_lint.project.formats.entries import from_entries
from pallas_lint.project.formats.matchspecs import from_version_spec
from pallas_lint.project.formats.tables import string, table, toml
from pallas_lint.project.markers import conda_platform_marker
from pallas_lint.project.requirements import Declared, JaxRequirement, shows_gpu, tracked


def read(text: str) -> Declared:
    return Declared(tuple(requirements(toml(text))), shows_gpu=shows_gpu(text))


def requirements(manifest: object, main: bool = True) -> Iterator[JaxRequirement]:
    for package, entry in table(manifest, "dependencies").items():
        if name := tracked(package):
            version = entry if isinstance(entry, str) else string(entry, "version")
            yield from_version_spec(name, version)._replace(main=main)
    yield from from_entries(table(manifest, "pypi-dependencies"), main)
    for platform, target in table(manifest, "target").items():
        yield from (each._replace(marker=conda_platform_marker(platform)) for each in requirements(target, main))
    for feature in table(manifest, "feature").values():
        yield from requirements(feature, False)
