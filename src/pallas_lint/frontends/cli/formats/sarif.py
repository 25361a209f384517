"""SARIF 2.1.0, for code scanning services."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from pallas_lint.findings import Finding, Severity, Span
from pallas_lint.frontends.cli.arguments import tool_version
from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.documents import Document, shown_path
from pallas_lint.records import find_record

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

# A link to another page of ours leads nowhere in a service, so only its text stays. Code is passed over.
_RELATIVE_LINK = re.compile(r"(?s:```.*?```)|`[^`]*`|\[(?P<text>[^\[\]]+)\]\((?!https?://)[^)]*\)")


def write(run: Run, stream: TextIO) -> None:
    names = dict(sorted({(finding.code, finding.name) for _, finding in run.findings()}))
    driver = {"name": "pallas-lint", "version": tool_version(), "rules": [_rule(*rule) for rule in names.items()]}
    notifications = [{"level": "error", "message": _message(error)} for error in run.errors]
    sarif_run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not run.errors, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(document, finding, list(names).index(finding.code)) for document, finding in run.findings()
        ],
    }
    print(json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [sarif_run]}, indent=2), file=stream)


def _rule(code: str, name: str) -> dict[str, Any]:
    rule: dict[str, Any] = {"id": code, "name": name}
    if record := find_record(code):
        rule["shortDescription"] = rule["fullDescription"] = {"text": record.summary}
        body = _RELATIVE_LINK.sub(lambda found: found["text"] or found[0], record.body)
        rule["help"] = {"text": body, "markdown": body}
        rule["defaultConfiguration"] = {"level": Severity.WARNING if record.only_warns else Severity.ERROR}
    return rule


def _result(document: Document, finding: Finding, rule_index: int) -> dict[str, Any]:
    result = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,
        **_placed(document, finding.span, finding.message),
    }
    result["locations"] = [{"physicalLocation": result.pop("physicalLocation")}]
    related = [_placed(document, each.span, each.label) for each in finding.related]
    related += [_location(shown_path(each.path), each.span, each.label) for each in finding.elsewhere]
    if related:
        result["relatedLocations"] = [{"id": number, **each} for number, each in enumerate(related, 1)]
    if finding.fix and finding.fix.safe and not document.is_notebook:
        replacements = [
            {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.text}} for edit in finding.fix.edits
        ]
        result["fixes"] = [
            {"artifactChanges": [{"artifactLocation": _artifact(document.portable_name), "replacements": replacements}]}
        ]
    return result


def _placed(document: Document, span: Span, text: str) -> dict[str, Any]:
    """In a notebook the region lies in the JSON, and the text names the cell."""
    if document.is_notebook:
        cell, line = document.locate(span.line)
        text = f"Cell {cell}, line {line}: {text}"
    return _location(document.portable_name, document.file_span(span), text)


def _location(name: str, span: Span, text: str) -> dict[str, Any]:
    place = {"artifactLocation": _artifact(name), "region": _region(span)}
    return {"message": _message(text), "physicalLocation": place}


def _region(span: Span) -> dict[str, int]:
    return {
        "startLine": span.line,
        "startColumn": span.column + 1,
        "endLine": span.end_line,
        "endColumn": span.end_column + 1,
    }


def _artifact(name: str) -> dict[str, str]:
    return {"uri": Path(name).as_uri() if os.path.isabs(name) else quote(os.fsencode(name))}


def _message(text: str) -> dict[str, str]:
    """In a message `{0}` is a placeholder and `[text](target)` a link."""
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
