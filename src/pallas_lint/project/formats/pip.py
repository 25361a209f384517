"""Requirements files, as people, pip, uv and `conda list` write them."""

from __future__ import annotations

import re

from pallas_lint.project.formats.matchspecs import from_matchspec
from pallas_lint.project.requirements import Declared, JaxRequirement, from_pep_508, from_url, shows_gpu

_INCLUDE = r"(?:-[rc]\s*|--(?:requirement|constraint)[=\s]+)(.+)"
_EDITABLE = r"^(?:-e\s*|--editable[=\s]+)"


def read(text: str) -> Declared:
    requirements, includes = [], []
    for written in text.replace("\\\n", " ").split("\n"):
        line = re.sub(r"(^|\s)#.*", "", written).strip()
        if included := re.fullmatch(_INCLUDE, line):
            includes.append((included[1].strip("\"'"), True))
        elif found := from_line(re.split(r"\s--?[A-Za-z]", re.sub(_EDITABLE, "", line))[0]):
            requirements.append(found)
    return Declared(tuple(requirements), tuple(includes), shows_gpu(text))


def from_line(line: str) -> JaxRequirement | None:
    """One line of a requirements file, or one argument of `pip install`, without options."""
    if "jax" not in line.lower() or line.startswith("-"):
        return None
    if not re.match(r"[\w+]+://|[^\s@;]*(/|\.whl)", line):
        return from_pep_508(line) or from_matchspec(line)
    url, _, marker = line.partition("; ")
    found = from_url(url.strip())
    return found and found._replace(marker=marker)
