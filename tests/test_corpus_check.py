"""The corpus check fails when it should. The corpus here is one fixture."""

import shutil

import pytest

from cases import FIXTURES, Case
from tools.corpus import check as corpus_check
from tools.corpus.check import Key
from tools.corpus.fetch import Package, read_packages
from tools.proofs.jax_envs import SetupError

CASE = Case(FIXTURES / "records" / "pipeline-body-returns-value" / "bad_1.py")
PACKAGE = Package("demo", "1.0", "0.12.1")
ACCEPTED = {Key("demo/k.py", min(CASE.fair_lines), "PAL101", backend): "Why." for backend in ("none", "tpu")}


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PALLAS_LINT_CACHE", str(tmp_path))
    monkeypatch.setattr(corpus_check, "SNAPSHOT", tmp_path / "understood.toml")
    corpus_check.SNAPSHOT.touch()
    PACKAGE.folder.mkdir(parents=True)
    shutil.copy(CASE.path, PACKAGE.folder / "k.py")

    def run(accepted, *options):
        args = corpus_check.make_parser([PACKAGE]).parse_args(["--jobs=1", *options])
        return corpus_check.check(args, [PACKAGE], accepted), capsys.readouterr().out

    return run


def test_accepted_findings_pass(check):
    status, output = check(ACCEPTED)
    assert status == 0 and "1 accepted, 0 new, 0 lost, 0 failed" in output


def test_a_new_finding_fails_until_it_has_a_reason(check, tmp_path):
    status, output = check({}, "--toml")
    assert status == 1 and "NEW (none, tpu) demo/k.py" in output
    entry, path = output[output.index("[[finding]]") :].rsplit("\n", 2)[0], tmp_path / "accepted.toml"
    path.write_text(entry)
    with pytest.raises(SetupError, match="a reason"):
        corpus_check.read_accepted(path)
    path.write_text(entry.replace('reason = ""', 'reason = "Why."'))
    assert corpus_check.read_accepted(path) == ACCEPTED


def test_a_lost_finding_fails_unless_its_code_is_not_selected(check):
    accepted = {**ACCEPTED, Key("demo/k.py", 1, "PAL301", "tpu"): "Gone."}
    status, output = check(accepted)
    assert status == 1 and "LOST (tpu) demo/k.py:1: PAL301 Gone." in output
    assert check(accepted, "--select=pal1")[0] == 0


@pytest.mark.parametrize(("text", "cause"), [("def (", "SyntaxError"), ("# pallas-lint: backend=abacus", "PAL004")])
def test_a_file_that_is_not_linted_cleanly_fails_whatever_is_selected(check, text, cause):
    (PACKAGE.folder / "other.py").write_text(f"{text}\nfrom jax.experimental import pallas\n")
    status, output = check(ACCEPTED, "--select=PAL1")
    assert status == 1 and "FAILED demo/other.py" in output and cause in output


def test_understanding_less_than_the_snapshot_fails(check):
    assert check(ACCEPTED, "--update")[0] == 0
    path = PACKAGE.folder / "k.py"
    path.write_text(path.read_text() + "def dead(x):\n    if False:\n        pl.pallas_call(x)\n")
    assert check(ACCEPTED)[0] == 0
    path.write_text(path.read_text().replace("return pl.pallas_call", "return unseen.launch"))
    status, output = check(ACCEPTED)
    assert status == 1 and "FELL demo: launches_reached" in output


def test_an_empty_package_is_an_error(check):
    (PACKAGE.folder / "k.py").unlink()
    with pytest.raises(SetupError, match="no file of demo"):
        check({})


def test_accepted_findings_are_in_pinned_packages():
    names = {package.name for package in read_packages()}
    assert names
    assert {key.file.partition("/")[0] for key in corpus_check.read_accepted(corpus_check.ACCEPTED)} <= names
