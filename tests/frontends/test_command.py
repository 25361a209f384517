import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from samples import BAD, GOOD, PLAIN, RETURN, write

from pallas_lint.frontends.cli import console, task, workers


def test_exit_status_and_summary(command):
    write("good.py", GOOD)
    write("other.py", "def not even python")
    write("requirements.txt", "jax==0.12.1")
    clean = command("check")
    assert clean.status == 0
    assert clean.out.endswith(" in 2 files: no findings.\n")
    write("bad.py", BAD)
    found = command("check")
    assert found.status == 1
    assert " in 3 files: 1 finding." in found.out
    assert "Checked" not in command("check", "--quiet").out


def test_the_summary_asks_for_a_backend_only_if_one_is_missing(command):
    write("k.py", PLAIN)
    write("requirements.txt", "jax==0.12.1")
    counted, advice = command("check").lines
    assert counted == "Checked 1 launch in 1 file: no findings."
    assert "--backend tpu|mosaic-gpu|triton" in advice
    assert command("check", "--backend=tpu").lines == [counted]


def test_standard_input_takes_its_name_and_settings_from_the_flag(check):
    write("pyproject.toml", '[[tool.pallas-lint.overrides]]\npaths = ["old/"]\nignore = ["PAL101"]\n')
    assert check("-", stdin=BAD).out.startswith("stdin:8:")
    assert check("--stdin-filename=new/k.py", stdin=BAD).out.startswith("new/k.py:8:")
    assert check("-", "--stdin-filename=old/k.py", stdin=BAD).status == 0
    assert check("-", "k.py").status == 2


def test_each_bad_input_gets_one_line_and_the_rest_is_checked(check):
    write("k.py", BAD)
    write("binary.py", b"\xff\xfe\x00")
    write("coding.py", "# coding: klingon\n")
    write("nul.py", "import pallas\0")
    write("syntax.py", "import pallas\ndef (\n")
    write("cut.ipynb", '{"cells": [')
    os.symlink("nowhere", "link.py")
    outcome = check(".", "missing.py")
    assert (outcome.status, outcome.codes) == (2, ["PAL101"])
    named = sorted(error.split(":")[0].removeprefix("./") for error in outcome.errors)
    assert named == ["binary.py", "coding.py", "cut.ipynb", "link.py", "missing.py", "nul.py", "syntax.py"]
    assert "./syntax.py:2:5: syntax error: invalid syntax" in outcome.errors


@pytest.mark.parametrize(("line", "release"), [("type A = int", (3, 12)), ("x = t'{a}'", (3, 14))])
def test_newer_syntax_gets_a_hint(check, line, release):
    write("k.py", f"{GOOD}{line}\n")
    assert ("syntax of Python {}.{}".format(*release) in check().err) == (sys.version_info < release)


@pytest.mark.parametrize(
    ("line", "silenced"),
    [
        (f"{RETURN}  # noqa", True),
        (f"{RETURN}  # NOQA:E501,PAL101 on purpose", True),
        (f"{RETURN}  # noqa: PAL1", True),
        (f"{RETURN}  # noqa: PAL102", False),
        (f"{RETURN}  #noqa", False),
        (f"{RETURN} \\\n            * 3  # noqa: PAL101", True),
        (f'{RETURN} * len("""\n        """)  # noqa: PAL101', True),
        (f"{RETURN} * (\n            3)  # noqa: PAL101", False),
        (f"{RETURN}\n        # noqa", False),
        (f"{RETURN}\n        # flake8: noqa", True),
        (f"{RETURN}  # flake8: noqa", False),
    ],
)
def test_noqa_is_read_as_flake8_reads_it(check, flake8, line, silenced):
    write("k.py", BAD.replace(RETURN, line))
    assert check().codes == flake8().codes == ([] if silenced else ["PAL101"])
    assert check("--disable-noqa").codes == ["PAL101"]


SAVED = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "form feed": lambda text: text.replace("\n\n\n", "\n\f\n\n"),
    "line separator": lambda text: text.replace("import jax\n", "import jax  # \u2028\x85\x1c\n"),
    "coding line": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them_get_the_same_underline(command, check, flake8, way):
    def underlined():
        lines = command("check").lines
        (index,) = [index for index, line in enumerate(lines) if "^" in line]
        return "".join(char for char, mark in zip(lines[index - 1], lines[index], strict=False) if mark == "^")

    write("k.py", BAD)
    expected = underlined()
    write("k.py", SAVED[way](BAD.replace(RETURN, f"größe = 1; {RETURN}")))
    assert underlined() == expected
    assert "x_ref[...] * 2" in expected
    assert check().out == flake8().out


def test_several_processes_give_the_same_output(check, monkeypatch):
    for name in "abc":
        write(f"{name}.py", BAD + "#" * ord(name))
    alone = check("-j1")
    monkeypatch.setattr(workers, "CHARACTERS_PER_PROCESS", 1)
    assert check("-j2") == alone
    assert alone.codes == ["PAL101"] * 3


class Fatal(task.Task):
    def run(self):
        return os._exit(1) if self.document.name == "./b.py" else super().run()


def test_a_process_that_dies_costs_only_its_own_file(check, monkeypatch):
    for name in "abc":
        write(f"{name}.py", BAD)
    monkeypatch.setattr(workers, "CHARACTERS_PER_PROCESS", 1)
    monkeypatch.setattr("pallas_lint.frontends.cli.check.Task", Fatal)
    outcome = check("-j2")
    assert (outcome.status, outcome.codes) == (2, ["PAL101"] * 2)
    assert outcome.errors == ["./b.py: the process that checked it died"]


def test_progress_is_shown_and_wiped_on_a_terminal_only(check, monkeypatch):
    write("k.py", GOOD)
    monkeypatch.setattr(console.Progress, "DELAY", 0)
    assert "\r" not in check().err
    monkeypatch.setattr(console, "_is_terminal", lambda stream: True)
    assert check().err.split("\r\x1b[K")[1] == "Reading files 0/1"
    assert check().err.split("\r\x1b[K")[-1].startswith("Checked")
    assert check("--quiet").err == ""


def test_a_project_without_pallas_does_not_load_the_parser():
    write("a.py", "x = 1\n")
    run = subprocess.run([sys.executable, "-Ximporttime", "-m", "pallas_lint", "check"], capture_output=True, text=True)
    modules = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert (run.returncode, run.stdout) == (0, "Checked 0 launches in 1 file: no findings.\n")
    assert "pallas_lint.frontends.cli.check" in modules
    assert not modules & {
        "libcst",
        "flake8",
        "pathspec",
        "multiprocessing",
        "packaging",
        "yaml",
        "pallas_lint.project.layers",
    }


def test_version(command):
    assert command("--version").out == f"pallas-lint {version('pallas-lint')}\n"
