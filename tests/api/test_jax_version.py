"""Finding the project's JAX version and backend."""

import pytest

from pallas_lint.data.api import newest_release
from pallas_lint.project import jax_version
from pallas_lint.project.jax_version import find_jax_version, project_backend
from pallas_lint.settings import Settings


def lock(*versions):
    packages = [("jaxlib", "0.1.0"), *(("jax", version) for version in versions)]
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n\n' for name, version in packages)


def pyproject(*requirements):
    return f"[project]\ndependencies = {list(requirements)!r}\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes the files, and gives the path of a module two folders below them."""
    (tmp_path / ".git").mkdir()
    monkeypatch.setattr(jax_version, "_installed", lambda: None)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "lib" / "kernels" / "k.py"

    return write


@pytest.mark.parametrize(
    ("files", "shown", "origin"),
    [
        ({"uv.lock": lock("0.9.1"), "poetry.lock": lock("0.9.0")}, "JAX 0.9.1", "uv.lock"),
        ({"poetry.lock": lock("0.9.0"), "pyproject.toml": pyproject("jax==0.8.2")}, "JAX 0.9.0", "poetry.lock"),
        ({"uv.lock": lock("0.6.2", "0.10.2")}, "JAX 0.10.2 (assumed)", "uv.lock"),
        ({"pyproject.toml": pyproject("jaxlib==0.1", "JAX[tpu] == 0.8.2")}, "JAX 0.8.2", "pyproject.toml"),
        ({"pyproject.toml": pyproject("jax>=0.5,<0.9")}, "JAX 0.8.3 (assumed)", "pyproject.toml"),
        ({"pyproject.toml": pyproject("jax==0.7.*")}, "JAX 0.7.2 (assumed)", "pyproject.toml"),
        ({"pyproject.toml": pyproject("jax>=9.1")}, "JAX 9.1.0 (assumed)", "pyproject.toml"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\njax = "^0.6.1"'}, "JAX 0.6.2 (assumed)", "pyproject.toml"),
        ({"requirements.txt": "jax==0.7.1 \\\n  --hash=sha256:00  # Pinned."}, "JAX 0.7.1", "requirements.txt"),
        ({"requirements.txt": "jax==0.7.1\r\n".encode("utf-16")}, "JAX 0.7.1", "requirements.txt"),
        ({"requirements.txt": "-r a.txt", "a.txt": "-r requirements.txt\njax==0.7.0"}, "JAX 0.7.0", "a.txt"),
        ({"uv.lock": lock("0.9.1"), "lib/requirements.txt": "jax==0.8.0"}, "JAX 0.8.0", "requirements.txt"),
        (
            {"uv.lock": lock("0.9.1") + 'source = { editable = "lib" }\n', "lib/pyproject.toml": pyproject("jax")},
            "JAX 0.9.1",
            "uv.lock",
        ),
    ],
)
def test_version(project, files, shown, origin):
    found = find_jax_version(project(files), Settings())
    assert str(found) == shown
    assert found.origin.endswith(origin)


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"pyproject.toml": "jax = [", "uv.lock": b"\xff\x00", "requirements.txt": "jax==\n-r missing.txt"},
        {"pyproject.toml": 'project = "jax"\ndependency-groups = {a = 1}'},
        {"uv.lock/x": "", "poetry.lock": lock("nonsense")},
    ],
)
def test_broken_files_say_nothing(project, files):
    found = find_jax_version(project(files), Settings())
    assert (found.number, found.assumed) == (newest_release(), True)


def test_the_setting_wins(project):
    assert str(find_jax_version(project({"uv.lock": lock("0.9.1")}), Settings(jax_version="0.11"))) == "JAX 0.11.0"


def test_the_installed_jax_comes_before_a_range(tmp_path, monkeypatch):
    (tmp_path / "jax-0.10.1.dist-info").mkdir()
    (tmp_path / "pyproject.toml").write_text(pyproject("jax>=0.5"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(jax_version, "_installed", jax_version._installed.__wrapped__)
    assert find_jax_version(tmp_path / "k.py", Settings()) == ((0, 10, 1), "the installed JAX", False)


@pytest.mark.parametrize(
    ("requirements", "backend"),
    [(["jax[tpu]"], "tpu"), (["jax[tpu,k8s]>=0.5"], "tpu"), (["jax[tpu]", "jax[cuda12]"], None), (["jax"], None)],
)
def test_backend(project, requirements, backend):
    assert project_backend(project({"pyproject.toml": pyproject(*requirements)})) == backend
