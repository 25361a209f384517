"""`pallas-lint inspect`: what the linter understood of each launch in a file, and what it did not."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path

from pallas_lint.frontends.inspection.gather import inspect
from pallas_lint.frontends.inspection.text import as_text
from pallas_lint.settings import Settings


def render(text: str, path: Path | None, settings: Settings, as_json: bool, with_ir: bool = False) -> str:
    """Raises SyntaxError if this Python cannot parse the text."""
    inspection = inspect(text, path, settings, with_ir)
    return json.dumps(dataclasses.asdict(inspection), indent=2) if as_json else as_text(inspection)
