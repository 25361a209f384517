"""From text to findings. Importing this module does not import libcst."""

from __future__ import annotations

import ast
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pallas_lint.findings import Finding, Report
from pallas_lint.project import snapshots
from pallas_lint.project.gate import may_call_kernels, may_use_pallas
from pallas_lint.settings import Settings
from pallas_lint.syntax.collector import collector_paused

if TYPE_CHECKING:
    from pallas_lint.engine.runner import Observer
    from pallas_lint.syntax.source import Source


def analyse(
    text: str,
    path: Path | None,
    settings: Settings,
    tree: ast.Module | Source | None = None,
    observer: Observer | None = None,
    calls: Sequence[str] = (),
) -> Report:
    """Check one module. `path` locates the project and its other files; the file itself is never read.

    `tree` is the text as the caller has parsed it already. With `calls`, only those are traced. Raises SyntaxError if
    the text mentions Pallas or leads to it, and this Python cannot parse it.
    """
    with snapshots.using():
        if not may_use_pallas(text, path) and not may_call_kernels(text, path):
            return Report()
        with collector_paused():  # Nothing that importing libcst and the rules makes is garbage.
            from pallas_lint.engine.runner import run

        return run(text, path, settings, tree, observer, calls)


def check_source(
    text: str, path: str | os.PathLike[str] | None = None, settings: Settings | None = None
) -> list[Finding]:
    """The findings for a module's text, in order of position. `# noqa` comments are not applied."""
    return analyse(text, None if path is None else Path(path), settings or Settings()).findings
