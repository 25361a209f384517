"""The example's four mistakes are real, and the package finds them however it was installed."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from pygls.uris import to_fs_path

from cases import ROOT
from frontends.editing import started
from pallas_lint import check_source
from pallas_lint.records import all_records, find_record
from tools.proofs.prove import run_cases

EXAMPLE = ROOT / "examples" / "four_mistakes.py"
MISTAKES = {
    "PAL101": "# target: tpu\n# flag: jax_use_emit_pipeline_primitive\n# call: relu(f32[256, 128])",
    "PAL102": "# target: tpu\n# call: powers(f32[8, 128])",
    "PAL104": "# target: mosaic-gpu\n# call: row_numbers()",
    "PAL105": "# target: tpu-interpret\n# call: double(f32[256, 128])",
}


def test_example_has_the_four_mistakes():
    assert [finding.code for finding in check_source(EXAMPLE.read_text())] == list(MISTAKES)


@pytest.mark.proof
def test_example_fails_in_jax_as_the_records_say(tmp_path):
    for code, header in MISTAKES.items():
        (tmp_path / f"{code}.py").write_text(f"{header}\n# expect: error .\n{EXAMPLE.read_text()}")
    for outcome in run_cases(sorted(tmp_path.glob("*.py"))):
        assert outcome.raised and any(error.matches(outcome.got) for error in find_record(outcome.path.stem).errors)


def run(*command, cwd, status=0):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" and not name.startswith("GIT_")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def copy_of_project(folder):
    """What a build needs, as it is now, committed or not."""
    folder.mkdir()
    for name in ("src", "rules"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(project):
    """`build` makes the wheel from the sdist, so this tests both."""
    run(sys.executable, "-m", "build", cwd=project)
    return shutil.move(next(project.glob("dist/*.whl")), project.parent)


def git_url(project):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]):
        run(*git, *command, cwd=project)
    return f"git+{project.as_uri()}"


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}


async def diagnosed(command, folder):
    async with started(folder, command=command) as editor:
        uri = editor.open(str(folder / EXAMPLE.name), EXAMPLE.read_text())
        return await editor.diagnostics(uri), await editor.hover(uri, "o_ref")


@pytest.mark.integration
@pytest.mark.parametrize("make", [wheel, git_url])
def test_installed_package_finds_and_explains_the_mistakes(tmp_path, monkeypatch, make):
    project, scripts = (
        copy_of_project(tmp_path / "project"),
        tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin"),
    )
    venv.create(scripts.parent, with_pip=True)
    run(scripts / "python", "-m", "pip", "install", make(project), cwd=tmp_path)
    project.rename(tmp_path / "gone")
    shutil.copy(EXAMPLE, tmp_path)

    lines = run(scripts / "flake8", EXAMPLE.name, cwd=tmp_path, status=1).splitlines()
    assert [line.split()[1] for line in lines] == list(MISTAKES)
    for code, line in zip(MISTAKES, lines, strict=True):
        record = find_record(code)
        pointer = re.search(r"\[pallas-lint (explain \S+)\]$", line)[1].split()
        page = run(scripts / "pallas-lint", *pointer, cwd=tmp_path)
        assert f"{code} {record.name}" in page and "What happens" in page and record.source in page
    (installed,) = scripts.parent.rglob("site-packages/pallas_lint")
    assert files_in(installed) >= files_in(ROOT / "src" / "pallas_lint")
    checked = run(
        scripts / "pallas-lint", "check", "--no-cache", "--output-format=json", EXAMPLE.name, cwd=tmp_path, status=1
    )
    assert [finding["code"] for finding in json.loads(checked)["findings"]] == list(MISTAKES)

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    diagnostics, hover = asyncio.run(diagnosed([scripts / "pallas-lint", "server"], tmp_path))
    assert [each.code for each in diagnostics] == list(MISTAKES) and "Ref" in hover
    records = [Path(to_fs_path(each.code_description.href)) for each in diagnostics]
    assert all(record.is_file() and record.is_relative_to(installed.resolve()) for record in records)

    listing = run(scripts / "pallas-lint", "rules", cwd=tmp_path)
    assert all(record.name in listing for record in all_records())
    assert "jax" not in run(scripts / "python", "-m", "pip", "list", cwd=tmp_path).split()


def test_the_readme_shows_what_its_first_command_prints():
    command = [sys.executable, "-m", "flake8", "--select=PAL,E9", "--pallas-no-cache", "examples"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert f"```text\n{printed}```" in (ROOT / "README.md").read_text("utf-8")
