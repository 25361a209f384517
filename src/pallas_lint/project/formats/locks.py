"""Lock files. They can hold megabytes, so only the parts on JAX go to a parser."""

from __future__ import annotations

import re

from pallas_lint.project.formats.tables import items, string, strings, table, toml
from pallas_lint.project.markers import conda_platform_marker
from pallas_lint.project.requirements import JAX, Declared, JaxRequirement, exactly, from_reference, from_url, shows_gpu

_PACKAGE = r"\n(?=[ \t]*\[\[packages?\]\])"
_NAME = r"""(?m)^[ \t]*name\s*=\s*["']([^"']+)"""
_FILE = r"(?m)^[ -]*(?:conda|pypi|url): (\S+)"


def read_toml(text: str) -> Declared:
    """uv.lock, poetry.lock, pdm.lock and pylock.toml."""
    packages = re.split(_PACKAGE, "\n" + text)[1:]
    blocks = [(name[1].lower(), block) for block in packages if (name := re.search(_NAME, block))]
    requirements = []
    for data in (toml(block) for name, block in blocks if name == JAX):
        for package in items(data.get("package", data.get("packages"))):
            version = exactly(string(package, "version"))
            version = version or from_reference(string(table(package, "vcs"), "requested-revision"))
            requirements.append(JaxRequirement(JAX, (version,), marker=_marker(package)))
    return Declared(tuple(requirements), shows_gpu=shows_gpu(" ".join(name for name, _ in blocks)))


def _marker(package: object) -> str:
    """uv lists alternatives, and Poetry may give one for each group."""
    markers = strings(table(package).get("resolution-markers")) or strings(list(table(package, "markers").values()))
    return " or ".join(f"({marker})" for marker in markers) or string(package, "marker", "markers")


def read_pixi(text: str) -> Declared:
    """Its first part lists the files of each environment, by platform. The default environment is main."""
    requirements = []
    environment = platform = ""
    for line in text.partition("\npackages:")[0].split("\n"):
        if heading := re.fullmatch(r"( +)([\w.-]+):", line):
            environment = heading[2] if len(heading[1]) == 2 else environment
            platform = heading[2]
        elif "jax" in line and (file := re.match(_FILE, line)) and (found := from_url(file[1])):
            requirements.append(found._replace(marker=conda_platform_marker(platform), main=environment == "default"))
    return Declared(tuple(requirements), shows_gpu=shows_gpu(" ".join(re.findall(_FILE, text))))


def read_conda(text: str) -> Declared:
    """conda-lock.yml."""
    requirements = []
    for block in text.split("\n- name: ")[1:]:
        fields = dict(re.findall(r"^  (version|platform): ['\"]?([^'\"\s]+)", block, re.MULTILINE))
        if block.startswith("jax\n"):
            marker = conda_platform_marker(fields.get("platform", ""))
            requirements.append(JaxRequirement(JAX, (exactly(fields.get("version", "")),), marker=marker))
    return Declared(tuple(requirements), shows_gpu=shows_gpu(" ".join(re.findall(_FILE, text))))
