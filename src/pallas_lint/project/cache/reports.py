"""A file's report, kept for as long as its text, its settings and every answer from the disk that it used hold."""

from __future__ import annotations

import dataclasses
import importlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from pallas_lint.findings import Report
from pallas_lint.project import snapshots
from pallas_lint.project.cache.plain import from_plain, to_plain
from pallas_lint.project.cache.store import CacheFolder, digest
from pallas_lint.project.snapshots import QUERIES, Question, query
from pallas_lint.settings import Settings


def load(store: CacheFolder, text: str, path: Path, settings: Settings) -> Report | None:
    entry = store.read(_name(path, settings))
    try:
        if entry["key"] == _key(text) and all(_answer(asked) == answer for asked, answer in entry["asked"].items()):
            return from_plain(Report, entry["report"])
    except (LookupError, TypeError, ValueError, AttributeError, ImportError):
        pass  # There is none, or it is not what `save` writes.
    return None


def save(
    store: CacheFolder, text: str, path: Path, settings: Settings, report: Report, asked: Mapping[Question, object]
) -> None:
    """Call it under the snapshot in which the report was made."""
    if all(finding.code != "PAL002" for finding in report.findings):  # A fault, such as a lack of memory, may pass.
        answers = {question: _answer(question) for question in map(_spelt, asked)}
        store.write(_name(path, settings), {"key": _key(text), "asked": answers, "report": to_plain(report)})


def _name(path: Path, settings: Settings) -> str:
    return f"report {path} {dataclasses.astuple(settings)}"


def _key(text: str) -> str:
    return digest(text, os.getcwd())  # Messages name files from the working folder.


def _spelt(question: Question) -> str:
    name, arguments = question
    return json.dumps([name, *({"path": str(each)} if isinstance(each, Path) else each for each in arguments)])


@query
def _answer(spelt: str) -> str:
    """The digest of a query's answer. Files share most of their questions, so this is a query too."""
    name, *arguments = json.loads(spelt, object_hook=lambda each: Path(each["path"]))
    if name not in QUERIES:
        importlib.import_module(f"{snapshots.PACKAGE}.{name.rpartition('.')[0]}")
    return digest(repr(QUERIES[name](*arguments)))
