"""Phrases that the API rules share."""

from __future__ import annotations

from pallas_lint.data import api
from pallas_lint.settings import Version
from pallas_lint.syntax.walk import code
from pallas_lint.versions.events import ApiName


def written(event: ApiName) -> str:
    """The name as the file spells it; for an import, its full path."""
    return event.path if event.is_import else code(event.node)


def error(event: ApiName) -> str:
    return "ImportError" if event.is_import else "AttributeError"


def advice(subject: str, version: Version, otherwise: str) -> str:
    """What to write in the place of a symbol or keyword that has no drop-in replacement in this version."""
    found = api.advice(subject, version)
    if found and found.is_rename:
        new, module = found.text, found.text.partition(".")[0]
        if api.status(module, version).state is api.Availability.REMOVED and (gone := api.advice(module, version)):
            return f"its successor `{new}` is gone too, so {gone.text}"
        found = api.advice(new, version)
    return found.text if found and not found.is_rename else otherwise
