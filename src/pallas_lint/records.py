"""The records: one page for each code, read from `rules/<code>-<name>.md`."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pallas_lint.settings import BACKENDS

TIERS = ("default", "strict", "both", "selected")
FIXES = ("none", "safe", "unsafe", "both")

_FILE_NAME = re.compile(r"(PAL\d{3})-([a-z0-9-]+)\.md")
_PAGE = re.compile(r"---\n(.*?)\n---\n(.*)", re.DOTALL)
_KEYS = ("code", "name", "summary", "backends", "jax", "tier", "fix", "errors", "source", "upstream")


class RecordError(ValueError):
    """A record is malformed. The message names its file and the cause."""


@dataclass(frozen=True)
class JaxError:
    """An exception that JAX raises for the mistake. `pattern` is a regex, empty if there is no message."""

    exception: str
    pattern: str

    def matches(self, message: str) -> bool:
        """Whether the pattern is found in the message. An empty pattern is found in every message."""
        return re.search(self.pattern, message, re.DOTALL) is not None


@dataclass(frozen=True)
class Upstream:
    """The error's id and exact message in JAX's own list of errors."""

    id: str
    message: str


@dataclass(frozen=True)
class Record:
    """A record's front matter, and in `body` the Markdown below it."""

    code: str
    name: str
    summary: str
    backends: tuple[str, ...]
    jax: str
    tier: str
    fix: str
    errors: tuple[JaxError, ...]
    source: str | None
    upstream: Upstream | None
    body: str

    @property
    def file_name(self) -> str:
        return f"{self.code}-{self.name}.md"

    @property
    def only_warns(self) -> bool:
        """Whether no finding of the rule is an error: it needs `strict`, is about the check, or JAX only warns."""
        is_deprecation = bool(self.errors) and all(error.exception.endswith("Warning") for error in self.errors)
        return is_deprecation or self.tier == "strict" or self.code.startswith("PAL0")


def records_folder() -> Path:
    """Inside the package when installed from a wheel; at the root of the checkout in an editable install."""
    package = Path(__file__).resolve().parent
    return package / "rules" if (package / "rules").is_dir() else package.parents[1] / "rules"


@cache
def _codes_by_name() -> dict[str, str]:
    matches = (_FILE_NAME.fullmatch(path.name) for path in sorted(records_folder().iterdir()))
    return {match[2]: match[1] for match in matches if match}


def codes_by_name() -> dict[str, str]:
    """Each rule's code, in order of code. No record is read."""
    return dict(_codes_by_name())


def all_records() -> list[Record]:
    """Every record, in order of code."""
    return [_load(code, name) for name, code in _codes_by_name().items()]


def find_record(code_or_name: str) -> Record | None:
    """The record with this code or name, in upper or lower case."""
    wanted = code_or_name.strip().lower()
    return next((_load(code, name) for name, code in _codes_by_name().items() if wanted in (name, code.lower())), None)


@cache
def _load(code: str, name: str) -> Record:
    return read_record(records_folder() / f"{code}-{name}.md")


def read_record(path: Path) -> Record:
    """Raises RecordError."""
    try:
        record = _parse(path.read_text("utf-8"))
    except KeyError as error:
        raise RecordError(f"{path}: the key {error} is missing") from error
    except (ValueError, TypeError, re.error) as error:
        raise RecordError(f"{path}: {error}") from error
    if record.file_name != path.name:
        raise RecordError(f"{path}: by its front matter, the file should be named {record.file_name}")
    return record


def _parse(text: str) -> Record:
    page = _PAGE.fullmatch(text)
    if not page:
        raise ValueError("the file does not start with front matter between two `---` lines")
    fields = dict(map(_parse_line, page[1].split("\n")))
    upstream = fields["upstream"]
    return Record(
        code=fields["code"],
        name=fields["name"],
        summary=fields["summary"],
        backends=tuple(_one_of("backend", backend, BACKENDS) for backend in fields["backends"]),
        jax=fields["jax"],
        tier=_one_of("tier", fields["tier"], TIERS),
        fix=_one_of("fix", fields["fix"], FIXES),
        errors=tuple(JaxError(error["class"], re.compile(error["pattern"]).pattern) for error in fields["errors"]),
        source=fields["source"],
        upstream=None if upstream is None else Upstream(upstream["id"], upstream["message"]),
        body=page[2].lstrip("\n"),
    )


def _parse_line(line: str) -> tuple[str, Any]:
    key, _, value = line.partition(":")
    _one_of("key", key, _KEYS)
    try:
        return key, json.loads(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"the value of {key!r} is not JSON ({error.msg})") from error


def _one_of(what: str, value: str, valid: tuple[str, ...]) -> str:
    if value not in valid:
        raise ValueError(f"invalid {what} {value!r}; choose from {', '.join(valid)}")
    return value
