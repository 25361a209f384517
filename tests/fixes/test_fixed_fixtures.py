"""Every bad fixture that has a fix, once fixed, is clean, stays as it is, and runs in real JAX."""

import functools
import re

import pytest

from cases import FIXTURES, bad_cases
from pallas_lint import check_source
from pallas_lint.fixes import fix_text
from pallas_lint.frontends.cli import main
from tools.proofs import prove


@functools.cache
def fixed(case):
    def check(text):
        return list(case.findings()) if text == case.source else check_source(text, settings=case.settings())

    return fix_text(case.source, check, unsafe=True)


def fixable(area=None):
    return [case for case in bad_cases() if area in (None, case.area) and any(f.fix for f in case.findings())]


@pytest.mark.integration
@pytest.mark.parametrize("area", sorted({case.area for case in bad_cases()}))
def test_a_fixed_fixture_has_no_finding(area):
    """With no finding left, fixing again changes nothing."""
    left = {str(case): [finding.text for finding in fixed(case).remaining] for case in fixable(area)}
    assert {case: texts for case, texts in left.items() if texts} == {}


def test_fixing_twice_changes_nothing_and_noqa_is_respected(tmp_path):
    text = (FIXTURES / "api/removed-name/bad_1.py").read_text()
    path = tmp_path / "k.py"
    path.write_text(text + "kept = pltpu.TPUCompilerParams  # noqa: PAL601\n")
    expected = text.replace("pltpu.TPUCompilerParams(", "pltpu.CompilerParams(")
    for _ in range(2):
        assert main(["check", "--fix", "--unsafe-fixes", "--jax-version=0.12.1", str(path)]) == 0
        assert path.read_text() == expected + "kept = pltpu.TPUCompilerParams  # noqa: PAL601\n"


def _expectation(case):
    word, _, reference = case.header["expect"].partition(" ")
    return f"same-as {reference}" if word == "differs-from" else "ok"


@pytest.mark.proof
def test_a_fixed_fixture_runs_in_real_jax(tmp_path, request):
    paths = []
    for case in fixable():
        header = "".join(f"# {key}: {value}\n" for key, value in (case.header | {"expect": _expectation(case)}).items())
        paths.append(tmp_path / f"fixed_{re.sub(r'[^a-z0-9]', '_', str(case))}.py")
        paths[-1].write_text(header + fixed(case).text, "utf-8")
    assert paths
    outcomes = prove.run_cases(paths, changed=request.config.getoption("--changed"))
    assert [str(outcome) for outcome in outcomes if not outcome.agrees] == []
