"""The cache saves work, and never changes a finding."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import BAD, CALL, IMPORTS, MATMUL, NEW_JAX, NEW_NAME, OLD_LINE, OLD_NAME, PLAIN, notebook, write

from cases import bad_cases
from pallas_lint.engine import runner
from pallas_lint.findings import Report
from pallas_lint.frontends import reporting
from pallas_lint.project.cache import blocks, store
from pallas_lint.project.cache.plain import from_plain, to_plain

CACHE = Path(".pallas_lint_cache")
HELPER = "def double(x_ref, o_ref):\n    o_ref[...] = x_ref[...] * 2\n"
USER = "from compat import pl\nfrom ops import double\nrun = lambda x, y: pl.pallas_call(double, out_shape=[x])(x, y)\n"
CALLER = f"import jax.numpy as jnp\nfrom matmul import matmul{CALL}"
LOCK = '[[package]]\nname = "jax"\nversion = "{}"\n'
TABLE = "[tool.pallas-lint]\n"

# What each file of a project may hold. None is no file. Many versions differ in one character only.
VERSIONS = {
    "matmul.py": [MATMUL, MATMUL.replace("256", "250"), MATMUL.replace("(ROWS, 128), jnp", "(ROWS, 256), jnp")],
    "train.py": [None, CALLER, CALLER.replace("(512, 128)", "(256, 128)"), CALLER.replace("512", "500"), "def ("],
    "tests/test_matmul.py": [None, CALLER.replace("1024", "1000"), CALLER.replace("512", "65536")],
    "run.py": [USER, USER.replace("(x, y)", "(x   )"), USER.replace("\n", "  # noqa: PAL202\n")],
    "ops.py": [None, HELPER, HELPER.replace("x_ref,", "x_ref, y,"), "def ("],
    "ops/__init__.py": [None, None, HELPER.replace("x_ref,", "x_ref, y, z,")],
    "compat.py": ["from jax.experimental import pallas as pl\n", "import polars as pl\n"],
    "old.py": [OLD_NAME, NEW_NAME, f'# /// script\n# dependencies = ["jax==0.5.3"]\n# ///\n{OLD_NAME}'],
    "plain.py": [PLAIN, PLAIN.replace("= x_ref[...]", "= jax.numpy.sort(x_ref[...])")],
    "n.ipynb": [notebook(IMPORTS, OLD_LINE), notebook("%pip install jax==0.5.3", OLD_NAME)],
    "uv.lock": [None, LOCK.format("0.5.3"), LOCK.format("0.9.0")],
    "requirements.txt": [None, "jax[tpu]\n", "jax==0.6.0\n"],
    "pyproject.toml": [
        "",
        f'{TABLE}backend = "tpu"\ndevice = "v4"\n',
        f'{TABLE}backend = "triton"\nstrict = true\n',
        f'{TABLE}jax-version = "0.5.3"\nignore = ["PAL2"]\n',
    ],
}


@pytest.fixture
def checked(monkeypatch):
    """The names of the files that the engine has checked since the last look."""
    names, run = [], runner.run
    monkeypatch.setattr(runner, "run", lambda text, path, *rest: names.append(path.name) or run(text, path, *rest))

    def look():
        found, names[:] = sorted(names), []
        return found

    return look


def entries():
    return [path for path in CACHE.glob("*/*") if path.name not in (".gitignore", "CACHEDIR.TAG")]


def test_only_what_a_change_bears_on_is_checked_again(check, flake8, checked):
    for name, text in {"k.py": BAD, "run.py": USER, "ops.py": HELPER, "compat.py": IMPORTS}.items():
        write(name, text)
    first = check()
    assert (first.codes, checked()) == (["PAL101", "PAL202"], ["compat.py", "k.py", "run.py"])
    write("unrelated.py", "x = 1\n")
    write("k.py", BAD)
    assert (check().lines, flake8().lines, check("--ignore=PAL1").codes) == (first.lines, first.lines, ["PAL202"])
    assert checked() == []
    write("ops.py", HELPER.replace("x_ref,", "x_ref, y,"))
    assert (flake8().codes, check().codes, checked()) == (["PAL101"], ["PAL101"], ["run.py"])


def test_a_caller_that_comes_changes_and_goes_is_noticed(check, flake8, checked):
    write("pyproject.toml", "")
    write("matmul.py", MATMUL)
    write("api.py", "from matmul import matmul\n")
    right = CALLER.replace("main", "test_it").replace("from matmul", "from api")
    wrong = right.replace("(512, 128)", "(512,)")
    for text in (None, wrong, right, wrong, None):
        path = write("tests/test_it.py", text or "")
        if text is None:
            path.unlink()
        found = check("matmul.py")
        assert (found.codes, checked()) == (["PAL206"] * (text == wrong), ["matmul.py"])
        assert (flake8("matmul.py").lines, checked()) == (found.lines, [])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_mistake_that_another_file_leads_to_costs_no_second_check(check, flake8, checked, line_end):
    write("matmul.py", MATMUL.replace("(ROWS, 128), jnp", "(ROWS, 256), jnp").replace("\n", line_end))
    write("train.py", CALLER)
    first = check()
    assert first.codes and all(line.startswith("./matmul.py") for line in first.lines) and checked()
    reporting._found_in.cache_clear()  # As in a new process.
    assert (check().lines, flake8().lines, checked()) == (first.lines, first.lines, [])


def test_the_index_of_calls_is_kept_by_content(check, monkeypatch):
    indexed, blocks_in = [], blocks.blocks_in
    monkeypatch.setattr(blocks, "blocks_in", lambda text: indexed.append(text) or blocks_in(text))
    write("matmul.py", MATMUL)
    for caller, expected in ((CALLER, {MATMUL, CALLER}), (CALLER, set()), (CALLER + "#\n", {CALLER + "#\n"})):
        write("train.py", caller)
        monkeypatch.setattr(blocks, "_latest", {})  # As in a new process.
        indexed.clear()
        assert (check().codes, set(indexed)) == ([], expected)


@pytest.mark.integration
@pytest.mark.parametrize(("seed", "steps"), [(0, 25), (1, 150)])
def test_random_edits_give_the_same_findings_as_without_it(command, flake8, checked, seed, steps):
    chance, outputs, saved = random.Random(seed), set(), 0

    def edit(name):
        if (text := chance.choice(VERSIONS[name])) is None:
            Path(name).unlink(missing_ok=True)
        else:
            os.utime(write(name, text), ns=(10**18, 10**18))

    for name in VERSIONS:
        edit(name)
    for _ in range(steps):
        for name in chance.sample(sorted(VERSIONS), 2):
            edit(name)
        if entries() and chance.random() < 0.2:
            victim = chance.choice(entries())
            victim.write_bytes(victim.read_bytes()[: chance.randrange(200)])
        expected = command("check", "--output-format=json", "--no-cache")
        saved += len(checked())
        if chance.random() < 0.3:
            flake8()
        assert command("check", "--output-format=json") == expected
        saved -= len(checked())
        outputs.add(expected.data)
    assert len(outputs) > steps // 3 and saved > steps


def test_every_part_of_a_report_survives():
    report = Report([finding for case in bad_cases()[::7] for finding in case.findings()])
    assert from_plain(Report, json.loads(json.dumps(to_plain(report)))) == report


@pytest.mark.parametrize("harm", ["a letter", "emptied", "a folder", "another build", "wrong data", "a file above"])
def test_a_damaged_cache_is_like_none(check, checked, monkeypatch, harm):
    write("k.py", BAD)
    expected = check()
    (entry,) = (path for path in entries() if b"PAL101" in path.read_bytes())
    if harm == "another build":
        monkeypatch.setattr(store, "build", lambda: "other")
    elif harm == "wrong data":
        monkeypatch.setattr(store.CacheFolder, "read", lambda self, name: {"asked": 1})
    elif harm == "a folder":
        entry.unlink()
        entry.mkdir()
    elif harm == "a file above":
        shutil.rmtree(CACHE)
        CACHE.touch()
    else:
        entry.write_bytes(b"" if harm == "emptied" else entry.read_bytes().replace(b"PAL101", b"PAL102"))
    assert (check(), checked()) == (expected, ["k.py", "k.py"])
    assert not list(Path().rglob("*.tmp"))


def test_a_read_only_cache_is_read_and_left_alone(check, checked, monkeypatch):
    def refuse(*_):
        raise PermissionError

    write("a.py", BAD)
    check()
    written = len(entries())
    write("b.py", BAD)
    monkeypatch.setattr(os, "replace", refuse)  # Permissions would not stop root.
    assert (check().codes, checked(), len(entries())) == (["PAL101"] * 2, ["a.py", "b.py"], written)


def test_no_file_is_changed_on_its_word(check, checked):
    path = write("k.py", OLD_NAME)
    check(NEW_JAX)
    checked()
    assert (check(NEW_JAX, "--fix").status, path.read_text(), checked()) == (0, NEW_NAME, ["k.py", "k.py"])
    assert (check(NEW_JAX, "--fix").status, checked()) == (0, [])


def test_where_it_is_and_that_git_does_not_see_it(check, flake8, monkeypatch):
    def folders():
        return sorted(str(path.parent.relative_to(top)) for path in top.rglob("pallas-lint-entries"))

    top = Path.cwd()
    subprocess.run(["git", "init", "-q"], check=True)
    write("sub/k.py", BAD)
    check("--no-cache")
    flake8("--pallas-no-cache")
    check("-", stdin=BAD)
    flake8("-", stdin=BAD)
    assert folders() == []
    monkeypatch.chdir("sub")
    check()
    check("--cache-dir=.")
    flake8("--pallas-cache-dir=theirs")
    write("pyproject.toml", f'{TABLE}cache-dir = "build/cache"\n')
    check()
    assert folders() == [".pallas_lint_cache", "sub", "sub/build/cache", "sub/theirs"]
    status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], text=True)
    assert status.split() == ["??", "sub/k.py", "??", "sub/pyproject.toml"]
    write("pyproject.toml", f"{TABLE}cache-dir = 1\n")
    assert "tool.pallas-lint.cache-dir: expected a path" in check().errors[0]


@pytest.mark.integration
def test_runs_at_once_share_it_and_the_next_does_not_load_libcst():
    for number in range(30):
        write(f"k{number}.py", BAD + OLD_LINE * number)
    program = "import sys; from pallas_lint.frontends.cli import main; main(); print('libcst' in sys.modules)"
    command = [sys.executable, "-c", program, "check", "-q", "-j1", "--output-format=concise"]
    runs = [subprocess.Popen(command + flags, stdout=subprocess.PIPE) for flags in (["--no-cache"], [], [], [])]
    outputs = {run.communicate()[0].rpartition(b"]")[0] for run in runs}
    assert [output + b"]\nFalse\n" for output in outputs] == [subprocess.check_output(command)]
