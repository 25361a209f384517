import json

import pytest

from pallas_lint.frontends.cli import error_lookup
from pallas_lint.records import JaxError, all_records, find_record

MESSAGE = "The emit_pipeline body function must return None."
TRACEBACK = f"""\
Traceback (most recent call last):
  File "/home/a/train.py", line 3, in <module>
    note("Failed to infer the output layout of the iota. Please apply plgpu.layout_cast to its output")
  File "/lib/jax/_src/pallas/mosaic/pipeline.py", line 2119, in wrapped
    raise ValueError(
ValueError: {MESSAGE}
"""
TITLE = "# PAL101 pipeline-body-returns-value"


@pytest.mark.parametrize("query", ["PAL101", "pal101", "pipeline-body-returns-value"])
def test_a_code_or_name_prints_the_record(command, query):
    outcome, record = command("explain", query), find_record("PAL101")
    assert (outcome.status, outcome.lines[0]) == (0, TITLE)
    for part in (record.upstream.id, record.upstream.message, record.source, "## Bad example", "## Not flagged"):
        assert part in outcome.out


@pytest.mark.parametrize(
    "pasted",
    [
        MESSAGE,
        TRACEBACK,
        TRACEBACK.replace("\n", "\r\n"),
        "\x1b[0;31mValueError\x1b[0m: The emit_pipeline body \x1b[1mfunction\x1b[0m must return None.",
        "E   ValueError: The emit_pipeline body function must\nE   return None.",
        "k.py:8:9: PAL101 The body returns a value",
    ],
    ids=["message", "traceback", "windows", "colours", "wrapped by pytest", "finding"],
)
def test_an_error_leads_to_its_record(command, pasted):
    for outcome in (command("explain", pasted), command("explain", "-", stdin=pasted)):
        assert (outcome.status, outcome.lines[0]) == (0, TITLE)
        assert "iota-without-layout" not in outcome.out


def test_an_upstream_message_with_its_placeholders_leads_to_its_record():
    records = [record for record in all_records() if record.upstream]
    assert any("{n}" in record.upstream.message for record in records)
    for record in records:
        assert record in error_lookup.records_for_error(record.upstream.message)


def test_the_best_match_comes_first_and_a_bare_error_needs_pallas(monkeypatch):
    def record(code, exception, pattern):
        base = find_record("PAL001")
        return type(base)(**{**vars(base), "code": code, "errors": (JaxError(exception, pattern),)})

    def codes(text):
        return [record.code for record in error_lookup.records_for_error(text)]

    records = [
        record("bare", "AssertionError", ""),
        record("other class", "TypeError", "is not a multiple of 8"),
        record("short", "ValueError", "multiple"),
        record("long", "ValueError", "not a multiple"),
    ]
    monkeypatch.setattr(error_lookup, "all_records", lambda: records)
    assert codes("ValueError: 3 is not a multiple of 8") == ["long", "short", "other class"]
    assert codes('  File "jax/_src/pallas/core.py", line 1\nAssertionError\n') == ["bare"]
    assert codes('  File "mine.py", line 1\nAssertionError\n') == []


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("internal-eror", "did you mean 'internal-error'?"),
        ("KeyError: 'no such key'", "no record matches"),
        ("AttributeError: 'str' object has no attribute 'x'", "no record matches"),
        (" ", "nothing"),
    ],
)
def test_no_match_is_an_error(command, query, said):
    outcome = command("explain", query)
    assert (outcome.status, outcome.out) == (2, "")
    assert said in outcome.err


def test_rules_lists_every_record(command):
    expected = [[record.code, record.name] for record in all_records()]
    assert [line.split()[:2] for line in command("rules").lines] == expected
    assert [[rule["code"], rule["name"]] for rule in json.loads(command("rules", "--json").out)] == expected
