"""What Pallas requires of the arguments of its functions, from the tables in this folder: one for each target.

docs/adding-a-rule.md describes a row. Its expressions are Python's, and `checks/requirements/` evaluates them.
"""

from __future__ import annotations

import functools
import tomllib
from pathlib import Path
from typing import NamedTuple

from pallas_lint.data.backends import SPARSECORE
from pallas_lint.data.limits import Releases
from pallas_lint.settings import MOSAIC_GPU, TPU, TRITON, parse_version

ANY, TENSORCORE = "any", "tensorcore"
TARGETS = (ANY, TPU, TENSORCORE, SPARSECORE, MOSAIC_GPU, TRITON)
TARGET_OF_MODULE = {"pltpu": TPU, "plsc": SPARSECORE, "plgpu": MOSAIC_GPU, "pltriton": TRITON}


class Requirement(NamedTuple):
    """Where `when` holds, a subject in `of` must meet `needs`, or JAX raises one of `errors`."""

    rule: str
    of: tuple[str, ...]
    needs: str
    says: str
    errors: tuple[tuple[str, str], ...]  # Each exception's class, and a pattern for its message.
    releases: Releases
    when: str
    each: str  # `item in sequence`, if the row is about each item.
    at: str  # What to point at; by default the subject.
    takes: tuple[str, ...]  # The positional parameters, for a function that `api.tsv` does not list.

    @property
    def exception(self) -> str:
        classes = {name for name, _ in self.errors}
        return classes.pop() if len(classes) == 1 else "an error"


def _requirement(rule: str, row: dict[str, str]) -> Requirement:
    raised = (line.partition(":") for line in row["raises"].splitlines())
    return Requirement(
        rule=rule,
        of=tuple(row["of"].split()),
        needs=row["needs"],
        says=row["says"],
        errors=tuple((name, pattern.strip()) for name, _, pattern in raised),
        releases=Releases(*(parse_version(row[end]) if end in row else () for end in ("since", "until"))),
        when=row.get("when", ""),
        each=row.get("each", ""),
        at=row.get("at", ""),
        takes=tuple(row.get("takes", "").split()),
    )


@functools.cache
def table(target: str) -> tuple[Requirement, ...]:
    rules = tomllib.loads(Path(__file__).with_name(f"{target}.toml").read_text(encoding="utf-8"))
    return tuple(_requirement(rule, row) for rule, rows in rules.items() for row in rows)


@functools.cache
def by_subject(target: str, rule: str) -> dict[str, list[Requirement]]:
    found: dict[str, list[Requirement]] = {}
    for row in table(target):
        for subject in row.of if row.rule == rule else ():
            found.setdefault(subject, []).append(row)
    return found


def all_requirements() -> list[Requirement]:
    return [row for target in TARGETS for row in table(target)]
