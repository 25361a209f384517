"""Reading TOML, JSON and YAML whose shape is not to be trusted."""

from __future__ import annotations

from typing import Any


def toml(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    import tomllib

    return tomllib.loads(text)


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table below these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """The items of a list. Anything else is a list of one, as most formats allow."""
    return value if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]


def string(value: object, *keys: str) -> str:
    """The first of these keys of a table that holds a string, or an empty one."""
    return next((found for key in keys if isinstance(found := table(value).get(key), str)), "")
