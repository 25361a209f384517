"""Finding the rules."""

from __future__ import annotations

import functools
import importlib
import pkgutil

from pallas_lint.checks.base import Rule
from pallas_lint.data.backends import SPARSECORE
from pallas_lint.settings import MOSAIC_GPU, TPU

COMMON_AREAS = ("launches", "grids", "control_flow", "values", "shapes", "results", "sync", "triton", "api")
# Large, and of use only once a file shows their backend.
BACKEND_AREAS = {TPU: "tpu", MOSAIC_GPU: "gpu", SPARSECORE: "sparsecore"}


@functools.cache
def rules_in(area: str) -> list[type[Rule]]:
    """Every Rule subclass with a code that the area's modules define, by code."""
    package = importlib.import_module(f"pallas_lint.checks.{area}")
    rules: dict[str, type[Rule]] = {}
    for found in pkgutil.iter_modules(package.__path__):
        module = importlib.import_module(f"{package.__name__}.{found.name}")
        for value in vars(module).values():
            if isinstance(value, type) and issubclass(value, Rule) and "code" in vars(value):
                rules[value.code] = value
    return [rules[code] for code in sorted(rules)]


def all_rules() -> list[type[Rule]]:
    areas = (*COMMON_AREAS, *BACKEND_AREAS.values())
    return sorted((rule for area in areas for rule in rules_in(area)), key=lambda rule: rule.code)
