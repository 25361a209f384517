import subprocess
import sys

import pytest
from samples import BAD, GOOD, OLD_NAME, write


def test_a_finding_is_one_line_that_ends_with_its_record(flake8):
    write("k.py", BAD)
    outcome = flake8("k.py")
    (line,) = outcome.lines
    assert outcome.status == 1
    assert line.startswith("k.py:8:")
    assert line.endswith(" [pallas-lint explain pipeline-body-returns-value]")


def test_standard_input_is_checked_and_not_the_file(flake8):
    write("k.py", GOOD)
    assert flake8("-", "--stdin-display-name=k.py", stdin=BAD).codes == ["PAL101"]


def test_a_syntax_error_is_left_to_flake8(flake8):
    write("k.py", BAD + "def (\n")
    assert flake8("--select=PAL,E9").codes == ["E999"]


@pytest.mark.parametrize(
    ("flag", "valid"),
    [
        ("--pallas-backend=gpu", "tpu, mosaic-gpu, triton"),
        ("--pallas-device=v99", "v5e"),
        ("--pallas-jax-version=latest", "X.Y.Z"),
    ],
)
def test_a_wrong_value_stops_flake8_and_lists_the_valid_ones(flake8, flag, valid):
    outcome = flake8(flag)
    (line,) = outcome.err.splitlines()
    assert outcome.status == 2
    assert valid in line


def test_flags_beat_flake8s_config_which_beats_the_table(flake8):
    write("k.py", OLD_NAME)
    write("pyproject.toml", '[tool.pallas-lint]\njax-version = "0.5.3"\n')
    assert flake8().status == 0
    write(".flake8", "[flake8]\npallas-jax-version = 0.12.1\n")
    assert flake8().status == 1
    assert flake8("--pallas-jax-version=0.5.3").status == 0


def test_the_table_filters_unless_flake8_names_the_code_or_is_isolated(flake8):
    write("k.py", BAD)
    write("vendor/k.py", BAD)
    write("pyproject.toml", '[tool.pallas-lint]\nignore = ["pipeline-body-returns-value"]\nexclude = ["vendor"]\n')
    assert flake8().codes == []
    assert flake8("--extend-select=PAL101").codes == ["PAL101"]
    assert flake8("--isolated").codes == ["PAL101", "PAL101"]


def test_a_wrong_table_stops_flake8_or_becomes_a_finding_if_met_later(flake8):
    write("sub/k.py", BAD)
    write("sub/pyproject.toml", '[tool.pallas-lint]\nbackend = "tup"\n')
    stopped = flake8("sub/k.py")
    assert stopped.status == 2
    assert "sub/pyproject.toml: tool.pallas-lint.backend: invalid backend 'tup'" in stopped.err
    assert flake8().codes == ["PAL004", "PAL101"]


def test_broken_toml_does_not_stop_a_project_without_pallas(flake8):
    write("a.py", "x = 1\n")
    write("pyproject.toml", "[project\n")
    assert flake8().status == 0


def test_a_project_without_pallas_loads_almost_nothing():
    write("a.py", "x = 1\n")
    write("pyproject.toml", '[project]\nname = "a"\n')
    program = "import sys; from flake8.main.cli import main; main(['-j1']); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "pallas_lint.frontends.flake8_plugin" in modules
    assert not modules & {"libcst", "pathspec", "pallas_lint.engine", "pallas_lint.settings", "pallas_lint.findings"}


@pytest.mark.integration
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_worker_processes_get_the_options(method):
    for name in "ab":
        write(f"{name}.py", OLD_NAME)
    write("pyproject.toml", '[tool.pallas-lint]\nignore = ["PAL6"]\n')
    program = f"import multiprocessing as m; m.set_start_method({method!r}); from flake8.main.cli import main; main()"

    def count(*flags):
        run = subprocess.run([sys.executable, "-c", program, "-j2", "--select=PAL", *flags], capture_output=True)
        assert run.stderr == b""
        return len(run.stdout.splitlines())

    assert count("--isolated", "--pallas-jax-version=0.12.1") == 2
    assert count("--isolated", "--pallas-jax-version=0.5.3") == 0
    assert count("--pallas-jax-version=0.12.1") == 0
