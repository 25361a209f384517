"""Which of a project's statements about JAX wins."""

import sys

import pytest
from packaging_files import ELSEWHERE, HERE, NEWEST, UV_LOCK, lock, poetry, pyproject, short, venv

from pallas_lint import check_source
from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.project.markers import THIS_MACHINE
from pallas_lint.settings import Settings


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"uv.lock": lock("0.9.1"), "poetry.lock": lock("0.9.0")}, "0.9.1"),
        ({"uv.lock": lock("0.9.1"), "pyproject.toml": pyproject("jax>=0.8")}, "0.9.1"),
        ({"uv.lock": lock("0.9.1"), "pyproject.toml": pyproject("jax", "jaxlib==0.5.3")}, "0.5.3"),
        ({"uv.lock": lock("0.5.2"), "pyproject.toml": pyproject("jax", "jaxlib==0.5.1")}, "0.5.2"),
        ({"uv.lock": lock("0.6.2", "0.10.2")}, "0.10.2?"),
        ({"uv.lock": lock("0.6.2", "0.10.2"), "pyproject.toml": pyproject("jax<0.7")}, "0.6.2"),
        ({"uv.lock": lock("0.9.1"), "pyproject.toml": pyproject("jax"), "requirements.txt": "jax==0.5.3"}, "0.9.1?"),
        ({"pyproject.toml": pyproject("jax>=0.5"), "requirements.txt": "jax==0.5.3"}, "0.5.3"),
        ({"pyproject.toml": pyproject("jax>=0.5"), "requirements-old.txt": "jax==0.5.3"}, "0.5.3?"),
        ({"requirements-a.txt": "jax==0.5.2\njaxlib==0.5.1", "requirements-b.txt": "jax==0.4.38"}, "0.5.2?"),
    ],
)
def test_order(found, files, version):
    assert short(found(files)) == version


@pytest.mark.parametrize(
    ("loser", "content"),
    [
        ("uv.lock", lock("0.4.38")),
        ("requirements.txt", "jax==0.4.38"),
        ("requirements.txt", "jaxlib==0.4.38"),
        ("requirements-legacy.txt", "jax==0.4.38"),
        ("environment.yml", "dependencies: [jax=0.4]"),
    ],
)
@pytest.mark.parametrize(("main", "version"), [("jax==0.8.2", "0.8.2"), ("jax>=0.10", NEWEST)])
def test_what_contradicts_the_main_requirement_loses(found, loser, content, main, version):
    assert short(found({"pyproject.toml": pyproject(main), loser: content})) == version


@pytest.mark.parametrize("root", [{"uv.lock": lock("0.5.3")}, {"setup.py": "setup(install_requires=['jax==0.5.3'])"}])
@pytest.mark.parametrize(
    ("nested", "version"),
    [
        ({"lib/requirements.txt": "jax\nmatplotlib"}, "0.5.3"),
        ({"lib/pyproject.toml": pyproject("jax>=0.5")}, "0.5.3"),
        ({"lib/requirements-docs.txt": "jax==0.8.0"}, "0.5.3"),
        ({"lib/requirements.txt": "jax==0.8.0"}, "0.8.0"),
        ({"lib/requirements.txt": "jax>=0.8,<0.9"}, "0.8.3?"),
        ({"lib/.git": "gitdir: elsewhere"}, NEWEST),
    ],
)
def test_a_nested_folder_keeps_the_roots_release_unless_it_rules_it_out(found, root, nested, version):
    assert short(found(root | nested)) == version


@pytest.mark.parametrize(
    ("requirement", "version"),
    [
        ("jax>=9.1", "9.1.0?"),
        ("jax>=9.1.2,<9.4", "9.1.2?"),
        ("jax>9.1.2,<9.4", "9.1.3?"),
        ("jax==9.1.*", "9.1.0?"),
        ("jax>=0.4.1,<0.4.20", "0.4.19?"),
        ("jax>=0.5,<0.6,!=0.5.3", "0.5.2?"),
    ],
)
def test_a_guess_fits_the_range(found, requirement, version):
    assert short(found({"pyproject.toml": pyproject(requirement)})) == version


OLD_AND_NEW = "jax==0.4.30; python_version < '3.10'", "jax==0.6.2; python_version >= '3.10'"
BY_PYTHON = poetry('[{version = "0.6.2", python = "<3.11"}, {version = "0.7.2", python = "^3.11"}]')
BY_PLATFORM = f'[{{version = "0.9.1", platform = "sunos5"}}, {{version = "0.5.3", platform = "{sys.platform}"}}]'


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"pyproject.toml": pyproject(f"jax==0.4.38; {ELSEWHERE}", f"jax>=0.10; {HERE}")}, NEWEST),
        ({"pyproject.toml": pyproject(f"jax==0.9.1; {ELSEWHERE}", f"jax==0.5.3; {HERE}")}, "0.5.3"),
        ({"pyproject.toml": poetry(BY_PLATFORM)}, "0.5.3"),
        ({"requirements.txt": f"jax==0.4.38; {ELSEWHERE}"}, NEWEST),
        ({"requirements.txt": "jax==0.5.3 ; python_version >= '3.10' and python_version < '4.0'"}, "0.5.3"),
        ({"pyproject.toml": poetry("{version = '0.5.3', markers = 'extra == \"tpu\"'}")}, "0.5.3?"),
        ({"pyproject.toml": pyproject(*OLD_AND_NEW)}, "0.6.2?"),
        ({"pyproject.toml": pyproject(*OLD_AND_NEW, more='requires-python = ">=3.10"')}, "0.6.2"),
        ({"pyproject.toml": pyproject(*OLD_AND_NEW, more='requires-python = "~=3.9.2"')}, "0.4.30"),
        ({"pyproject.toml": BY_PYTHON}, "0.7.2?"),
        ({"pyproject.toml": BY_PYTHON + 'python = "~3.10"'}, "0.6.2"),
        ({"uv.lock": UV_LOCK}, "0.10.2?"),
        ({"uv.lock": UV_LOCK, ".python-version": "3.10\n"}, "0.6.2"),
        ({"uv.lock": UV_LOCK} | venv(".venv", python="3.10"), "0.6.2"),
        ({"uv.lock": UV_LOCK} | venv(".venv", "jax-0.10.2", python="3.11"), "0.10.2"),
    ],
)
def test_markers(found, files, version):
    assert short(found(files)) == version


def test_a_project_without_jax_for_this_machine_is_read_as_on_linux(found, monkeypatch):
    monkeypatch.setitem(THIS_MACHINE, "sys_platform", "darwin")
    assert short(found({"requirements.txt": "jax[tpu]==0.5.3; sys_platform == 'linux'"})) == "0.5.3"
    both = "jax==0.5.3; sys_platform == 'linux'\njax==0.4.38; sys_platform == 'darwin'"
    assert short(found({"requirements.txt": both})) == "0.4.38"


def script(*requirements):
    listed = "".join(f'#     "{each}",\n' for each in requirements)
    return f"#!/usr/bin/env python\n# /// script\n# dependencies = [\n{listed}# ]\n#\n# ///\n"


@pytest.mark.parametrize(
    ("text", "files", "version"),
    [
        (script("jax[tpu]==0.5.3"), {}, "0.5.3"),
        (script("jax==0.5.3").replace("\n", "\r\n"), {}, "0.5.3"),
        (script("jax<0.7"), {}, "0.6.2?"),
        (script("jax<0.7"), {"lib/kernels/k.py.lock": lock("0.6.1")}, "0.6.1"),
        (script("jax"), {}, "0.9.1"),
        (script("jax==0.5.3").replace("# ]", ""), {}, "0.9.1"),
    ],
)
def test_a_scripts_metadata_comes_before_its_project(found, text, files, version):
    assert short(found({"uv.lock": lock("0.9.1")} | files, text)) == version


def test_a_scripts_metadata_needs_no_path():
    text = "from jax.experimental.pallas import tpu as pltpu\npltpu.TPUCompilerParams()\n"
    assert [finding.code for finding in check_source(text)] == ["PAL601"]
    assert check_source(script("jax==0.5.3") + text) == []


def test_the_setting_wins(project):
    assert short(find_jax_version(project({"uv.lock": lock("0.9.1")}), Settings(jax_version="0.11"))) == "0.11.0"


def test_a_process_that_lives_on_sees_changes(found):
    assert short(found({})) == NEWEST
    assert short(found(venv(".venv", "jax-0.5.3"))) == "0.5.3"
    assert short(found({"lib/requirements.txt": "jax==0.6.1"})) == "0.6.1"
    assert short(found({"lib/requirements.txt": "jax==0.6.2"})) == "0.6.2"
