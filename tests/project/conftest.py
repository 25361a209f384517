import pytest

from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.settings import Settings


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes the files into a repository, and gives the path of a module two folders below its root."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "lib" / "kernels" / "k.py"

    return write


@pytest.fixture
def found(project):
    """The JAX of a module with this text, in a project with these files."""
    return lambda files, text="": find_jax_version(project(files), Settings(), text)
