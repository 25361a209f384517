"""Real JAX bears out every default finding in generated programs."""

from dataclasses import replace

import pytest

from cases import bad_cases
from pallas_lint import Finding
from soundness.programs import PIPELINE, draw_samples
from soundness.survey import describe, figures, survey
from soundness.verdicts import is_borne_out, lint


@pytest.mark.proof
def test_findings_are_borne_out(tmp_path):
    verdicts = list(survey(draw_samples(60, seed=0), tmp_path))
    doubted = [describe(verdict) for verdict in verdicts if verdict.doubted]
    assert not doubted, "\n".join(doubted)
    assert figures(verdicts)["distinct codes"] >= 10
    safe = [verdict for verdict in verdicts if verdict.sample.program == verdict.sample.reference]
    assert len(safe) >= 5
    refused = [describe(verdict) for verdict in safe if verdict.is_missed]
    assert not refused, "programs that take no risk must work:\n" + "\n".join(refused)


@pytest.mark.proof
def test_findings_in_pipelines_are_borne_out(tmp_path):
    verdicts = list(survey(draw_samples(24, seed=0, prefix=PIPELINE), tmp_path))
    doubted = [describe(verdict) for verdict in verdicts if verdict.doubted]
    assert not doubted, "\n".join(doubted)
    caught = [verdict for verdict in verdicts if verdict.is_caught]
    assert len(caught) >= 10 and sum(verdict.is_missed for verdict in caught) <= len(caught) // 5
    assert not [verdict.sample.name for verdict in caught if verdict.sample.program == verdict.sample.reference]


def test_programs_that_take_no_risk_get_only_findings_about_other_sizes():
    for sample in (*draw_samples(20, seed=0), *draw_samples(10, seed=0, prefix=PIPELINE)):
        compile(sample.program.source, sample.name, "exec")
        findings = [finding.text for finding in lint(sample.reference) if finding.code not in ("PAL106", "PAL107")]
        assert not findings, sample.reference.source


def finding_of(rule) -> Finding:
    return bad_cases(rule)[0].findings()[0]


@pytest.mark.parametrize(
    ("rule", "got", "expected"),
    [
        ("kernel-returns-value", "error ValueError: f should return None. It returns a PyTree", True),
        ("kernel-returns-value", "error ValueError: something else", False),
        ("kernel-returns-value", "ok", False),
        ("stored-dtype-mismatch", "error ValueError: f should return None. It returns a PyTree", False),
        ("kernel-arity-mismatch", "nan", False),
        ("output-never-written", "nan", True),
        ("output-never-written", "differs-from reference", True),
        ("output-never-written", "same-as reference", False),
        ("output-never-written", "error ValueError: something else", False),
    ],
)
def test_what_bears_a_finding_out(rule, got, expected):
    finding = finding_of(rule)
    assert is_borne_out(finding, got) is expected


def test_nothing_bears_out_a_failure_of_the_linter():
    finding = finding_of("kernel-returns-value")
    got = "error ValueError: f should return None. It returns a PyTree"
    assert not is_borne_out(replace(finding, code="PAL002"), got)
