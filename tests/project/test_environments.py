"""The JAX that is installed."""

import os
import sys

import pytest
from packaging_files import NEWEST, UV_LOCK, lock, pyproject, short, venv

from pallas_lint.project import disk

LAYOUTS = {
    "venv": ["lib/python3.12/site-packages/jax-0.5.3.dist-info/METADATA"],
    "free-threaded": ["lib/python3.13t/site-packages/jax-0.5.3.dist-info/METADATA"],
    "Windows": ["Lib/site-packages/jax-0.5.3.dist-info/METADATA"],
    "nightly": ["lib/python3.12/site-packages/jax-0.5.3.dev20250301+abc.dist-info/METADATA"],
    "egg": ["lib/python3.10/site-packages/jax-0.5.3-py3.10.egg-info/PKG-INFO"],
    "conda": ["conda-meta/jax-0.5.3-pyhd8ed1ab_0.json", "conda-meta/jaxlib-0.5.1-cpu_0.json"],
    "pip over conda": ["conda-meta/jax-0.4.38-py_0.json", "lib/python3.12/site-packages/jax-0.5.3.dist-info/METADATA"],
    "after an upgrade of Python": [
        "lib/python3.9/site-packages/jax-0.4.30.dist-info/METADATA",
        "lib/python3.12/site-packages/jax-0.5.3.dist-info/METADATA",
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(found, layout):
    jax = found({f".venv/{path}": "" for path in LAYOUTS[layout]})
    assert jax == ((0, 5, 3), "the environment .venv", False)


@pytest.mark.parametrize("folder", ["venv", "env", ".conda", ".pixi/envs/default", "lib/.venv"])
def test_folders(found, folder):
    assert short(found(venv(folder, "jax-0.5.3", "jaxlib-0.5.1", "jax_triton-0.2.0"))) == "0.5.3"


def test_the_folder_that_uv_is_told_to_use(found, monkeypatch):
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", "build/python")
    assert short(found(venv("build/python", "jax-0.5.3") | {"pyproject.toml": ""})) == "0.5.3"


@pytest.mark.parametrize(("included", "version"), [("true", "0.5.3"), ("false", NEWEST)])
def test_system_site_packages(found, tmp_path, included, version):
    settings = f"home = {tmp_path / 'system/bin'}\ninclude-system-site-packages = {included}\nversion = 3.12.1\n"
    assert short(found(venv("system", "jax-0.5.3") | {".venv/pyvenv.cfg": settings})) == version


@pytest.mark.parametrize(
    ("files", "version", "origin"),
    [
        ({"pyproject.toml": pyproject("jax>=0.5")}, "0.5.3", "the environment .venv"),
        ({"lib/requirements.txt": "jax"}, "0.5.3", "the environment .venv"),
        ({"requirements-old.txt": "jax==0.4.38"}, "0.5.3", "the environment .venv"),
        ({"uv.lock": lock("0.5.3", "0.9.1")}, "0.5.3", "uv.lock"),
        ({"uv.lock": lock("0.9.1")}, "0.9.1?", "uv.lock, but the environment .venv has 0.5.3"),
        ({"requirements.txt": "jax>=0.10"}, NEWEST, "requirements.txt, but the environment .venv has 0.5.3"),
        (venv(".venv", "jax-0.6.0"), "0.6.0?", "the newest of 2 releases in the environment .venv"),
    ],
)
def test_against_the_projects_files(found, files, version, origin):
    jax = found(venv(".venv", "jax-0.5.3") | files)
    assert short(jax) == version
    assert jax.origin.endswith(origin)


@pytest.fixture
def activate(project, tmp_path, monkeypatch):
    def make(variable, *packages, python="3.12"):
        project(venv(f"all/{variable}", *packages, python=python))
        monkeypatch.setenv(variable, str(tmp_path / "all" / variable))
        return tmp_path / "all" / variable

    return make


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({}, "0.6.2"),
        ({"requirements.txt": "jax>=0.5"}, "0.6.2"),
        ({"requirements.txt": "jax>=0.10"}, NEWEST),
        ({"requirements.txt": "jax==0.8.2"}, "0.8.2"),
        ({"uv.lock": UV_LOCK}, "0.6.2"),
        (venv(".venv"), "0.6.2"),
        (venv(".venv", "jax-0.8.2"), "0.8.2?"),
    ],
)
def test_an_active_environment(found, activate, variable, files, version):
    activate(variable, "jax-0.6.2", python="3.10")
    assert short(found(files)) == version


def test_the_linters_own_environment_hides_nothing(found, activate, monkeypatch):
    """As under pre-commit, which sets VIRTUAL_ENV and puts its own folder first on the PATH."""
    own, users = activate("VIRTUAL_ENV", "libcst-1.8.0"), activate("USERS", "jax-0.7.2")
    monkeypatch.setattr(sys, "prefix", str(own))
    monkeypatch.setenv("PATH", str(own / "bin"))
    activate("CONDA_PREFIX", "jax-0.6.2")
    assert short(found({})) == "0.6.2"
    monkeypatch.setenv("PATH", f"{own / 'bin'}{os.pathsep}{users / 'bin'}")
    assert short(found({})) == "0.7.2"


def test_the_jax_beside_the_linter_comes_before_condas_base(found, activate, monkeypatch):
    packages = activate("BESIDE", "jax-0.10.1") / "lib/python3.12/site-packages"
    monkeypatch.setattr(disk, "import_path", lambda: [packages.parent / "missing", packages])
    assert short(found({"pyproject.toml": pyproject("jax>=0.5")})) == "0.10.1"
    activate("CONDA_PREFIX", "jax-0.6.2")
    assert short(found({})) == "0.6.2"
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert short(found({})) == "0.10.1"
