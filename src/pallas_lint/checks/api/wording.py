"""Phrases that the API rules share."""

from __future__ import annotations

from pallas_lint.data import api
from pallas_lint.model.api.events import ApiName
from pallas_lint.syntax.walk import code


def written(event: ApiName) -> str:
    """The name as the file spells it; for an import, its full path."""
    return event.path if event.is_import else code(event.node)


def error(event: ApiName) -> str:
    return "ImportError" if event.is_import else "AttributeError"


def advice(subject: str, otherwise: str) -> str:
    """What to write in the place of a symbol or keyword that was not simply renamed."""
    found = api.advice(subject)
    if found and found.is_rename:
        found = api.advice(found.text)
    return found.text if found and not found.is_rename else otherwise
