"""Checking a file through the cache. While that has the answer, libcst is not imported."""

from __future__ import annotations

import ast
import json
from pathlib import Path

from pallas_lint.engine import analyse
from pallas_lint.findings import Report
from pallas_lint.project import index, snapshots
from pallas_lint.project.cache import blocks, reports
from pallas_lint.project.cache.store import CacheFolder
from pallas_lint.settings import Settings


def recall(text: str, path: Path, settings: Settings, folder: str | None) -> Report | None:
    """What `analyse` would give, if the cache in this folder knows."""
    with snapshots.using(), blocks.kept_in(folder):
        return reports.load(CacheFolder(folder), text, path, settings) if folder else None


def recall_or_analyse(
    text: str, path: Path, settings: Settings, folder: str | None, tree: ast.Module | None = None
) -> Report:
    return recall(text, path, settings, folder) or analyse_and_keep(text, path, settings, folder, tree)


def analyse_and_keep(
    text: str, path: Path, settings: Settings, folder: str | None, tree: ast.Module | None = None
) -> Report:
    with snapshots.using(), blocks.kept_in(folder):
        snapshots.current().turn_to(index.project_of(path.parent, json.dumps(settings.exclude)).root)
        with snapshots.recording() as asked:
            report = analyse(text, path, settings, tree)
        if folder:
            reports.save(CacheFolder(folder), text, path, settings, report, asked)
    return report
