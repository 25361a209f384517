"""Pipfile and Pipfile.lock."""

from __future__ import annotations

import json

from pallas_lint.project.formats.entries import from_entries
from pallas_lint.project.formats.tables import string, table, toml
from pallas_lint.project.requirements import PYTHON, Declared, shows_gpu


def read(text: str) -> Declared:
    data = toml(text)
    requirements = [each for name, packages in data.items() for each in from_entries(packages, name == "packages")]
    requirements += from_entries({PYTHON: string(data.get("requires"), "python_full_version", "python_version")})
    return Declared(tuple(requirements), shows_gpu=shows_gpu(text))


def read_lock(text: str) -> Declared:
    categories = table(json.loads(text))
    requirements = (each for name, packages in categories.items() for each in from_entries(packages, name == "default"))
    names = (name for packages in categories.values() for name in table(packages))
    return Declared(tuple(requirements), shows_gpu=shows_gpu(" ".join(names)))
