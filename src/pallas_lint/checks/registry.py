"""Finding the rules."""

from __future__ import annotations

import functools
import importlib
import pkgutil

from pallas_lint.checks.base import Rule

AREAS = ("records", "core", "tpu", "gpu", "triton", "api")


@functools.cache
def all_rules() -> list[type[Rule]]:
    """Every Rule subclass with a code in the area packages, by code."""
    rules: dict[str, type[Rule]] = {}
    for area in AREAS:
        package = importlib.import_module(f"pallas_lint.checks.{area}")
        for module in pkgutil.iter_modules(package.__path__):
            for value in vars(importlib.import_module(f"{package.__name__}.{module.name}")).values():
                if isinstance(value, type) and issubclass(value, Rule) and hasattr(value, "code"):
                    rules[value.code] = value
    return [rules[code] for code in sorted(rules)]
