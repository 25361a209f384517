"""pyproject.toml with the tables of uv, Poetry, PDM, Hatch, pixi and setuptools; uv.toml; and a script's metadata."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pallas_lint.project.formats import pip, pixi
from pallas_lint.project.formats.entries import from_entries
from pallas_lint.project.formats.tables import strings, table, toml
from pallas_lint.project.requirements import Declared, JaxRequirement, python_requirement, shows_gpu

_SCRIPT = r"(?m)^# /// script[ \t]*\n((?:#(?: .*)?\n)*?)# ///[ \t]*$"


def read(text: str) -> Declared:
    data = toml(text)
    return _declared(table(data, "project"), data, text)


def read_uv_settings(text: str) -> Declared:
    return _declared({}, {"tool": {"uv": toml(text)}}, text)


def read_script(source: str) -> Declared:
    """The `# /// script` block of PEP 723. Raises ValueError."""
    match = re.search(_SCRIPT, re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")))
    if not match:
        return Declared()
    text = re.sub(r"^# ?", "", match[1], flags=re.MULTILINE)
    data = toml(text)
    return _declared(data, data, text)


def _declared(project: dict[str, Any], data: dict[str, Any], text: str) -> Declared:
    tool = table(data, "tool")
    uv, poetry = table(tool, "uv"), table(tool, "poetry")
    found = [
        *python_requirement(project.get("requires-python")),
        *_listed([project.get("dependencies"), uv.get("constraint-dependencies")]),
        *from_entries(poetry.get("dependencies")),
        *pixi.requirements(tool.get("pixi")),
        *_listed(_groups(project, data), main=False),
    ]
    for name, group in table(poetry, "group").items():
        found += from_entries(table(group, "dependencies"), name == "main")
    found += from_entries(poetry.get("dev-dependencies"), False)
    overrides = [
        *_listed([uv.get("override-dependencies")]),
        *from_entries(table(tool, "pdm", "resolution", "overrides")),
        *(each for each in from_entries(uv.get("sources")) if each.is_bounded),
    ]
    overridden = {each.name for each in overrides if not each.marker}
    found = [each._replace(specifiers=("",)) if each.name in overridden else each for each in found]
    return Declared((*found, *overrides), tuple(_includes(tool)), shows_gpu(text))


def _listed(lists: Iterable[object], main: bool = True) -> Iterator[JaxRequirement]:
    found = (pip.from_line(line.removeprefix("-e ")) for each in lists for line in strings(each))
    return (each._replace(main=main) for each in found if each)


def _groups(project: dict[str, Any], data: dict[str, Any]) -> Iterator[object]:
    yield from table(project, "optional-dependencies").values()
    yield from table(data, "dependency-groups").values()
    yield from table(data, "tool", "pdm", "dev-dependencies").values()
    yield table(data, "tool", "uv").get("dev-dependencies")
    for environment in table(data, "tool", "hatch", "envs").values():
        yield from map(table(environment).get, ("dependencies", "extra-dependencies"))


def _includes(tool: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    dynamic = table(tool, "setuptools", "dynamic")
    yield from ((file, True) for file in strings(table(dynamic, "dependencies").get("file")))
    for extra in table(dynamic, "optional-dependencies").values():
        yield from ((file, False) for file in strings(table(extra).get("file")))
    hook = table(tool, "hatch", "metadata", "hooks", "requirements_txt")
    yield from ((file, True) for file in strings(hook.get("files")))
