"""Real JAX does with each fixture what its header says, and raises what the rule's record lists."""

import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from cases import FIXTURES, Case, all_cases
from pallas_lint.data.api import newest_release
from pallas_lint.records import JaxError, all_records, find_record
from pallas_lint.settings import show_version
from tools.proofs import compiled, jax_envs
from tools.proofs.case_header import HeaderError, agrees, read_header
from tools.proofs.prove import Outcome, Prover, fault, is_listed, run_cases
from verdicts import disagreement, only_warns

HEADER = "# target: tpu\n# call: f()\n# expect: ok\n"
NEWEST = show_version(newest_release())
PASSES = {"test_fixture_in_jax": None, "test_the_linter_follows_the_newest_jax": NEWEST}


@pytest.fixture(scope="module")
def outcome_of(request):
    """Starts all selected fixtures at once, so that they keep every core busy. Under xdist, each worker is one job."""
    is_worker = hasattr(request.config, "workerinput")
    items = [] if is_worker else request.session.items
    runs = [(item.callspec.params["case"], PASSES[item.originalname]) for item in items if item.originalname in PASSES]
    with Prover(jobs=1 if is_worker else None, changed=request.config.getoption("--changed")) as prover:
        futures = {(case, jax): prover.submit(case.path, jax) for case, jax in runs}
        yield lambda case, jax=None: (futures.get((case, jax)) or prover.submit(case.path, jax)).result()


@pytest.mark.proof
@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_fixture_in_jax(case, outcome_of):
    if problem := fault(outcome_of(case)):
        pytest.fail(problem, pytrace=False)


@pytest.mark.proof
@pytest.mark.parametrize("case", [case for case in all_cases() if case.jax != NEWEST], ids=str)
def test_the_linter_follows_the_newest_jax(case, outcome_of):
    if problem := disagreement(case, outcome_of(case, NEWEST)):
        pytest.fail(problem, pytrace=False)


@pytest.mark.proof
def test_jax_warns_where_the_linter_says_so(tmp_path, request):
    """Each fixture that works and gets such a finding, under its own release or the newest, with warnings as errors."""
    warning = {record.name for record in all_records() if only_warns(record)}
    runs = []
    with Prover(changed=request.config.getoption("--changed")) as prover:
        for case in (case for case in all_cases() if case.header["expect"].startswith(("ok", "same-as"))):
            for jax in {case.jax, NEWEST}:
                names = {finding.name for finding in case.findings(replace(case.settings(), jax_version=jax))}
                if names and names <= warning:
                    path = tmp_path / f"{str(case).replace('/', '-')}-{jax}.py"
                    path.write_text(f"import warnings; warnings.simplefilter('error', DeprecationWarning)\n{case.text}")
                    runs.append((names, prover.submit(path, jax)))
        outcomes = [(names, future.result()) for names, future in runs]
    assert {name for names, _ in outcomes for name in names} == warning
    wrong = [str(each) for names, each in outcomes if not any(is_listed(each, find_record(n)) for n in names)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("name", "jax", "got", "problem"),
    [
        ("tpu/dynamic-slice-of-value/bad_1", "0.12.2", "ok", None),
        ("tpu/dynamic-slice-of-value/bad_1", "0.12.1", "ok", "a false alarm"),
        ("tpu/dynamic-slice-of-value/bad_1", "0.12.2", "error ValueError: new", "reports nothing"),
        ("tpu/dynamic-slice-of-value/bad_1", "0.12.1", "error ValueError: new", "no record"),
        ("tpu/dynamic-slice-of-value/good_1", "0.12.2", "nan", "reports nothing"),
        ("api/pipeline-without-step/bad_1", "0.12.1", "ok", "no longer found"),
    ],
)
def test_a_finding_must_go_with_a_failure(name, jax, got, problem):
    case = Case(FIXTURES / f"{name}.py")
    found = disagreement(case, Outcome(case.path, jax, case.header["expect"], got))
    assert found is None if problem is None else problem in found


@pytest.mark.proof
def test_harness_reports_what_happened_and_outlives_a_crash(tmp_path):
    bodies = {
        "import os; os.abort()": "error Crash: the process died",
        "raise KeyError(1)": "error KeyError: 1",
        "print('noise', flush=True)": "ok",
    }
    paths = [tmp_path / f"case_{number}.py" for number in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_text(f"{HEADER}def f():\n    {body}\n")
    outcomes = run_cases(paths, jobs=1)
    assert [outcome.got for outcome in outcomes] == list(bodies.values())
    assert [outcome.agrees for outcome in outcomes] == [False, False, True]


@pytest.mark.proof
def test_only_changed_cases_run_again(tmp_path):
    path, log = tmp_path / "case.py", tmp_path / "log"
    text = f"{HEADER}def f():\n    with open({str(log)!r}, 'a') as log:\n        log.write('x')\n"
    runs = []
    for source, changed in [(text, True), (text, True), (text + "\n", True), (text, False)]:
        path.write_text(source)
        assert run_cases([path], changed=changed)[0].agrees
        runs.append(len(log.read_text()))
    assert runs == [1, 1, 2, 3]


def test_a_skipped_proof_fails(pytester):
    pytester.makeconftest(Path(__file__).with_name("conftest.py").read_text())
    pytester.makeini("[pytest]\nmarkers = proof")
    pytester.makepyfile(
        "import pytest\n@pytest.mark.proof\ndef test_a(): pytest.skip('no JAX')\ndef test_b(): pytest.skip('other')"
    )
    pytester.runpytest_inprocess("-p", "no:hypothesispytest").assert_outcomes(failed=1, skipped=1)


@pytest.mark.parametrize(
    ("got", "problem"),
    [
        ("error ValueError: Scan with 1 extensive output is not supported.", None),
        ("error JaxRuntimeError: ...\nValueError: Scan with 1 extensive output is not supported.", None),
        ("error TypeError: Scan with 1 extensive output is not supported.", "no class and pattern"),
        ("error ValueError: some other extensive thing", "no class and pattern"),
        ("ok", "expected `error extensive`"),
    ],
)
def test_an_error_must_fit_both_the_header_and_the_record(got, problem, monkeypatch):
    record = replace(find_record("PAL001"), errors=(JaxError("ValueError", r"Scan with \d+ extensive"),))
    monkeypatch.setattr("tools.proofs.prove.find_record", {"rule": record}.get)
    found = fault(Outcome(Path("area/rule/bad_1.py"), "0.12.1", "error extensive", got))
    assert found is None if problem is None else problem in found


def test_the_ledger_holds_just_the_fixtures_that_need_the_compiler():
    cases = [case for case in all_cases() if case.header["target"] == "tpu-compile"]
    expected = {case.path.relative_to(FIXTURES).as_posix(): compiled.digest(case.text) for case in cases}
    assert {name: value for name, value in compiled.entries().items() if name.endswith(".py")} == expected


@pytest.mark.parametrize(
    ("added", "got", "lowered_only", "problem"),
    [
        ("", "ok", True, None),
        ("", "error ValueError: no lowering", True, "expected `error"),
        ("", "ok", False, "expected `error"),
        ("x = 1\n", "ok", True, "new or changed"),
    ],
)
def test_without_the_compiler_only_an_unchanged_fixture_passes(tmp_path, added, got, lowered_only, problem):
    case = next(case for case in all_cases() if case.is_bad and case.header["target"] == "tpu-compile")
    path = tmp_path / "case.py"
    path.write_text(case.text + added)
    found = fault(Outcome(path, "0.12.1", case.header["expect"], got, lowered_only))
    assert found is None if problem is None else problem in found


def test_an_expected_error_is_not_met_by_success():
    assert agrees("error k", "error KeyError: k")
    assert not agrees("error k", "ok")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("# call: f()\n", "", "no `# call:`"), ("tpu", "gpu", "invalid target"), ("ok", "error", "invalid expectation")],
)
def test_a_wrong_header_names_its_file(tmp_path, old, new, cause):
    (tmp_path / "case.py").write_text(HEADER.replace(old, new))
    with pytest.raises(HeaderError, match=rf"case\.py: .*{cause}"):
        read_header(tmp_path / "case.py")


@pytest.mark.skipif(sys.platform == "win32", reason="the proofs need fork")
class TestEnvironments:
    @pytest.fixture
    def installs(self, tmp_path, monkeypatch):
        """Stands in for venv and pip. The first install is cut short after it has written its metadata."""
        calls = []

        def run(python, _, module, *arguments):
            calls.append(module)
            if module == "venv":
                venv.create(arguments[0], symlinks=True)
                return
            for name, version in [("jax", "0.8.2"), ("absl_py", "2.0")]:
                info = next(python.parents[1].glob("lib/python*/site-packages")) / f"{name}-{version}.dist-info"
                info.mkdir(exist_ok=True)
                (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
            if calls.count("pip") == 1:
                raise jax_envs.SetupError("cut short")

        monkeypatch.setenv("PALLAS_LINT_CACHE", str(tmp_path))
        monkeypatch.setattr(jax_envs, "_run", run)
        monkeypatch.setattr(jax_envs, "new_python", lambda: sys.executable)
        return calls

    def test_a_half_made_one_is_made_again_and_a_whole_one_is_kept(self, tmp_path, installs):
        with pytest.raises(jax_envs.SetupError, match="cut short"):
            jax_envs.python_for("0.8.2")
        assert jax_envs.python_for("0.8.2") == jax_envs.python_for("0.8.2") == tmp_path / "jax-0.8.2/bin/python"
        assert installs == ["venv", "pip", "venv", "pip"]

    def test_a_foreign_folder_is_left_alone(self, tmp_path, installs):
        (tmp_path / "jax-0.8.2").mkdir()
        (tmp_path / "jax-0.8.2" / "notes.txt").touch()
        with pytest.raises(jax_envs.SetupError, match="not a virtual environment"):
            jax_envs.python_for("0.8.2")
        assert (tmp_path / "jax-0.8.2" / "notes.txt").exists()

    def test_a_version_is_no_path(self, installs):
        with pytest.raises(jax_envs.SetupError, match="invalid JAX version"):
            jax_envs.python_for("../x")

    def test_no_new_python_is_a_clear_error(self, monkeypatch):
        monkeypatch.setattr(jax_envs, "_candidates", lambda: iter([None, "/no/such/python"]))
        with pytest.raises(jax_envs.SetupError, match=r"no Python 3\.12 or later"):
            jax_envs.new_python()
