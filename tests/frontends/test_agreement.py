"""flake8 and the command print the same lines."""

import os
import subprocess
from collections import defaultdict

import pytest
from samples import write

from cases import ROOT, all_cases, bad_cases
from tools.corpus.check import linter_python, pallas_files
from tools.corpus.fetch import fetch_all, read_packages

# The whole corpus takes over half an hour of CPU time, and CI lints it once already.
WHOLE_CORPUS = bool(os.environ.get("PALLAS_LINT_WHOLE_CORPUS"))
SMALL_PACKAGES = ("jax", "atomic-ops", "pallas-forge")
# Under another Python the package is not installed, so flake8 takes the plugin from its config.
LOCAL_PLUGIN = "[flake8:local-plugins]\nextension = PAL = pallas_lint.frontends.flake8_plugin:Plugin\n"


def compare(cases, check, flake8):
    """Returns the mistakes that were found: to agree that nothing could be checked is not enough."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.settings()].append(write(f"{case}.py", case.source))
    found = []
    for settings, paths in groups.items():
        flags = [f"backend={settings.backend}", f"device={settings.device}", f"jax-version={settings.jax_version}"]
        flags += ["strict"] * settings.strict
        ours = check(*(f"--{flag}" for flag in flags), *paths)
        theirs = flake8(*(f"--pallas-{flag}" for flag in flags), *paths)
        assert (ours.status, ours.lines) == (theirs.status, theirs.lines)
        found += [code for code in ours.codes if not code.startswith("PAL0")]
    return found


def test_on_one_fixture_of_each_area(check, flake8):
    assert compare({case.area: case for case in bad_cases()}.values(), check, flake8)


@pytest.mark.integration
def test_on_every_fixture(check, flake8):
    assert len(compare(all_cases(), check, flake8)) > len(bad_cases()) // 2


@pytest.mark.integration
def test_on_the_corpus():
    python = linter_python()
    installed = "pallas-lint" in subprocess.check_output([python, "-m", "flake8", "--version"], text=True)
    write(".flake8", "[flake8]\n" if installed else f"[flake8]\n{LOCAL_PLUGIN}")

    def lines(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "src")}
        run = subprocess.run([python, "-m", *arguments], env=environment, capture_output=True, text=True)
        assert (run.returncode, run.stderr) == (int(bool(run.stdout)), "")
        return run.stdout.splitlines()

    # One JAX release for all packages, and strict, so that there are findings to compare.
    packages = [each for each in read_packages() if WHOLE_CORPUS or each.name in SMALL_PACKAGES]
    paths = [path for package in fetch_all(packages) for path in pallas_files(package)]
    found = lines("pallas_lint", "check", "-q", "--output-format=concise", "--strict", "--jax-version=0.12.1", *paths)
    assert any(" PAL0" not in line for line in found)
    assert found == lines("flake8", "--select=PAL,E9", "--pallas-strict", "--pallas-jax-version=0.12.1", *paths)
