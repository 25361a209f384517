"""Make environments with real JAX on demand, apart from the one that runs the linter.

    python -m tools.proofs.jax_envs [VERSION...]    # prints each one's Python
    python -m tools.proofs.jax_envs --libtpu        # also installs the TPU compiler, which is optional

They live under $PALLAS_LINT_CACHE, by default ~/.cache/pallas-lint, and can be deleted at any time.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement

from tools.proofs.case_header import REFERENCE_JAX

NEW_PYTHON = (3, 12)  # What JAX 0.12 needs, and the syntax that it is written in.
NEW_PYTHONS = ("3.12", "3.13", "3.14")
UNFINISHED = "UNFINISHED"


class SetupError(RuntimeError):
    """An environment cannot be made. The message names the cause."""


def cache_folder() -> Path:
    return Path(os.environ.get("PALLAS_LINT_CACHE") or "~/.cache/pallas-lint").expanduser().absolute()


def python_for(version: str = REFERENCE_JAX, libtpu: bool = False, also: Sequence[str] = ()) -> Path:
    """A Python with this release of JAX. libtpu and other packages are installed only on request, and then stay."""
    if not re.fullmatch(r"\d+(\.\d+){2,3}", version):
        raise SetupError(f"invalid JAX version {version!r}; write it as X.Y.Z, such as {REFERENCE_JAX}")
    if libtpu:
        return environment(f"jax-{version}", [f"jax[tpu]=={version}", "libtpu", "absl-py"])
    return environment(f"jax-{version}", [f"jax=={version}", "absl-py", *also])


def has_tpu_compiler(version: str = REFERENCE_JAX) -> bool:
    return _meets(python_for(version).parents[1], ["libtpu"])


def environment(name: str, requirements: Sequence[str]) -> Path:
    """The Python, 3.12 or later, of a cached environment that meets the requirements. Safe to call concurrently."""
    folder = cache_folder() / name
    python, unfinished = folder / "bin" / "python", folder / UNFINISHED
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / f"{name}.lock"):
        sound = python.exists() and not unfinished.exists()
        if sound and _meets(folder, requirements):
            return python
        print(f"installing {' '.join(requirements)} in {folder}", file=sys.stderr, flush=True)
        if not sound:
            _clear(folder)
        folder.mkdir(exist_ok=True)
        unfinished.touch()
        if not sound:
            _run(new_python(), "-m", "venv", folder)
        _run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)
        unfinished.unlink()
    return python


def _meets(folder: Path, requirements: Sequence[str]) -> bool:
    path = [str(each) for each in folder.glob("lib/python*/site-packages")]
    for requirement in map(Requirement, requirements):
        found = importlib.metadata.distributions(name=requirement.name, path=path)
        if not any(requirement.specifier.contains(each.version, prereleases=True) for each in found):
            return False
    return True


def _clear(folder: Path) -> None:
    if not folder.exists():
        return
    names = {path.name for path in folder.iterdir()}
    if names and names.isdisjoint({UNFINISHED, "pyvenv.cfg"}):
        raise SetupError(f"{folder} is not a virtual environment; move it away first")
    shutil.rmtree(folder)


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise SetupError(f"`{' '.join(map(str, command))}` failed:\n{done.stdout.strip()[-2000:]}")


def _output(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def new_python() -> Path:
    """A Python 3.12 or later: this one, or one from the PATH, pyenv, uv or micromamba."""
    test = f"import ensurepip, sys; print(sys.version_info >= {NEW_PYTHON})"
    for candidate in _candidates():
        if candidate and _output(candidate, "-c", test) == "True":
            return Path(candidate)
    raise SetupError("found no Python 3.12 or later with venv; put one on the PATH, or install pyenv, uv or micromamba")


def _candidates() -> Iterator[str | Path | None]:
    yield sys.executable
    pyenv = Path(os.environ.get("PYENV_ROOT") or "~/.pyenv").expanduser()
    for version in NEW_PYTHONS:
        yield shutil.which(f"python{version}")
        yield from sorted(pyenv.glob(f"versions/{version}.*/bin/python"))
    yield shutil.which("python3")
    yield _output("uv", "python", "find", "--system", f">={NEW_PYTHONS[0]}")
    # What follows downloads a Python.
    folder = cache_folder() / f"python-{NEW_PYTHONS[0]}"
    with FileLock(f"{folder}.lock"):
        yield folder / "bin" / "python"
        _output("micromamba", "create", "--yes", "--prefix", folder, "-c", "conda-forge", f"python={NEW_PYTHONS[0]}")
        yield folder / "bin" / "python"
        _output("uv", "python", "install", NEW_PYTHONS[0])
        yield _output("uv", "python", "find", "--system", NEW_PYTHONS[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make environments with real JAX, and print each one's Python.")
    parser.add_argument("versions", nargs="*", metavar="VERSION", default=[REFERENCE_JAX])
    parser.add_argument("--libtpu", action="store_true", help="install the TPU compiler too (Linux on x86-64)")
    args = parser.parse_args()
    try:
        for wanted in args.versions:
            print(python_for(wanted, args.libtpu))
    except SetupError as error:
        sys.exit(f"error: {error}")
