"""Files that require no JAX, but bear on what other files say."""

from __future__ import annotations

import re

from pallas_lint.project.requirements import PYTHON, Declared, JaxRequirement, shows_gpu


def read_python_version(text: str) -> Declared:
    """`.python-version`, of pyenv and uv."""
    match = re.search(r"^(?:[a-z]+[-@]?)?(3\.\d+)", text, re.MULTILINE)
    return Declared((JaxRequirement(PYTHON, (f"=={match[1]}.*",)),) if match else ())


def read_signs(text: str) -> Declared:
    return Declared(shows_gpu=shows_gpu(text))
