"""conda's way to write a requirement, which pixi shares."""

from __future__ import annotations

import re

from pallas_lint.project.requirements import PYTHON, JaxRequirement, exactly, tracked

_MATCHSPEC = r"(?:\S+::)?([\w.-]+)\s*(?:\[.*?version=['\"]?([^'\"\]]*).*|\[.*|([=<>!~\d*].*))?"


def from_matchspec(text: str) -> JaxRequirement | None:
    """Such as `jax=0.5`, `conda-forge::jax>=0.5,<0.6`, `jax 0.5.*` or `jax=0.5.3=pyhd8ed1ab_0`."""
    match = re.fullmatch(_MATCHSPEC, text.strip())
    if not match or not (name := tracked(match[1])):
        return None
    return from_version_spec(name, match[2] or match[3] or "")


def from_version_spec(name: str, text: str) -> JaxRequirement:
    compact = re.sub(r"(?<=[<>=,|])\s+|\s+(?=[,|])", "", text.strip())
    version = re.split(r"(?<=[\w*])[=\s]", compact)[0]  # The build follows.
    options = (",".join(filter(None, (_bound(name, part) for part in each.split(",")))) for each in version.split("|"))
    return JaxRequirement(name, tuple(options))


def _bound(name: str, text: str) -> str:
    """`=0.5` and `0.5.*` allow each 0.5.x."""
    match = re.fullmatch(r"(={0,2})([\d.]*?)(\.?\*)?", text)
    if not match:
        return text.removesuffix(".*") if text.startswith(("<", ">")) else text
    sign, version, star = match.groups()
    if not version:
        return ""
    is_exact = not star and (version.count(".") > 1 or (sign == "==" and name != PYTHON))
    return exactly(version) if is_exact else f"=={version}.*"
