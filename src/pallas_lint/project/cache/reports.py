"""A file's report, kept for as long as its text, its settings and every answer from the disk that it used hold."""

from __future__ import annotations

import dataclasses
import importlib
import json
import os
from collections.abc import Iterable, Mapping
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
        if entry["key"] == _key(text) and _hold(entry["asked"], entry["premises"]):
            return from_plain(Report, entry["report"])
    except (LookupError, TypeError, ValueError, AttributeError, ImportError):
        pass  # There is none, or it is not what `save` writes.
    return None


def save(
    store: CacheFolder, text: str, path: Path, settings: Settings, report: Report, asked: Mapping[Question, object]
) -> None:
    """Call it under the snapshot in which the report was made."""
    if all(finding.code != "PAL002" for finding in report.findings):  # A fault, such as a lack of memory, may pass.
        kept = snapshots.current().premises
        premises = {_spelt(question): _answers(kept[question]) for question in asked if question in kept}
        entry = {"key": _key(text), "asked": _answers(asked), "premises": premises, "report": to_plain(report)}
        store.write(_name(path, settings), entry)


def _answers(questions: Iterable[Question]) -> dict[str, str]:
    return {spelt: _answer(spelt) for spelt in map(_spelt, questions)}


def _hold(answers: Mapping[str, str], premises: Mapping[str, Mapping[str, str]]) -> bool:
    """A costly question is asked again only if one of its own has another answer."""
    return all(
        (spelt in premises and _hold(premises[spelt], {})) or _answer(spelt) == answer
        for spelt, answer in answers.items()
    )


def _name(path: Path, settings: Settings) -> str:
    return f"report {path} {dataclasses.astuple(settings)}"


def _key(text: str) -> str:
    """Messages name files from the working folder. A file is read with its own line ends, and as an import without."""
    return digest(text.replace("\r\n", "\n"), os.getcwd())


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
