"""The linter finds the mistake of every bad fixture, at a fair place, and nothing else."""

import pytest

from cases import FIXTURES, MARK, all_cases, bad_cases, good_cases


def show(findings):
    return [f"line {finding.line}: {finding.text}" for finding in findings]


@pytest.mark.parametrize("case", bad_cases(), ids=str)
def test_mistake_is_found(case):
    assert case.fair_lines, f"no line is marked `{MARK}`"
    for settings in case.all_settings():
        findings = case.findings(settings)
        assert findings, f"missed under {settings}"
        stray = [
            finding
            for finding in findings
            if finding.line not in case.fair_lines
            or finding.code.startswith("PAL0")
            or case.rule not in (None, finding.name)
        ]
        assert not stray, f"fair lines are {sorted(case.fair_lines)}, but under {settings}: {show(stray)}"


@pytest.mark.parametrize("case", good_cases(), ids=str)
def test_correct_code_is_silent(case):
    assert case.header["expect"].split()[0] in ("ok", "same-as"), "a good fixture must work in JAX"
    for settings in case.all_settings():
        assert not case.findings(settings), f"under {settings}: {show(case.findings(settings))}"


def test_no_fixture_is_overlooked():
    assert all_cases()
    assert set(FIXTURES.rglob("*.py")) == {case.path for case in all_cases()}, "name it <area>/<rule>/{bad,good}_N.py"
