"""Unpack the sources of the published wheels in packages.txt, to be linted and never run.

    python -m tools.corpus.fetch

The .py and .ipynb files of each wheel go into corpus/<name>/ in the cache folder (see jax_envs.py). A package that is
already there at that version is skipped. Only wheels are fetched, so no setup.py or build backend ever runs.

Exit status 1 if any package could not be fetched; the others are fetched all the same.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from tools.proofs.jax_envs import SetupError, cache_folder

LIST = Path(__file__).resolve().with_name("packages.txt")
ENTRY = re.compile(r"([A-Za-z0-9][\w.-]*)==([A-Za-z0-9][\w.!+-]*) *# *(\d+(?:\.\d+)+)", re.ASCII)
SUFFIXES = (".py", ".ipynb")
STAMP = ".pin"
PIP_DOWNLOAD = [
    sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check",
    "--no-deps", "--only-binary", ":all:", "--python-version", "3.12", "--ignore-requires-python",
]  # fmt: skip


class Package(NamedTuple):
    name: str
    version: str
    jax: str

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"

    @property
    def folder(self) -> Path:
        return cache_folder() / "corpus" / self.name


def read_packages(path: Path = LIST) -> list[Package]:
    packages = []
    for number, line in enumerate(map(str.strip, path.read_text("utf-8").split("\n")), 1):
        if entry := ENTRY.fullmatch(line):
            packages.append(Package(*entry.groups()))
        elif line and not line.startswith("#"):
            raise SetupError(f"{path}:{number}: expected `name==version  # JAX version`, found {line!r}")
    return packages


def fetch(package: Package) -> None:
    """Make the package's folder hold its sources, whole or not at all."""
    pin, folder = package.pin, package.folder
    if (folder / STAMP).is_file():
        if (folder / STAMP).read_text("utf-8") == pin:
            return
    elif folder.exists():
        raise FileExistsError(f"{folder} was not made by this script; move it away first")
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
        subprocess.run([*PIP_DOWNLOAD, "--dest", scratch, pin], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        sources = Path(scratch, "sources")
        sources.mkdir()
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if name.endswith(SUFFIXES)]
            archive.extractall(sources, names)  # Drops any `..` or leading `/` in a name.
        (sources / STAMP).write_text(pin, "utf-8")
        if folder.exists():
            shutil.rmtree(folder)
        sources.rename(folder)


def fetch_all(packages: list[Package] | None = None) -> list[Package]:
    """Fetch these packages, or all. Raises SetupError, after trying each, if any could not be fetched."""
    packages = read_packages() if packages is None else packages
    (cache_folder() / "corpus").mkdir(parents=True, exist_ok=True)
    failures = []
    with FileLock(cache_folder() / "corpus.lock"):
        for package in packages:
            try:
                fetch(package)
            except (OSError, subprocess.CalledProcessError, zipfile.BadZipFile) as error:
                failures.append(f"cannot fetch {package.pin}: {error}")
    if failures:
        raise SetupError("\n".join(failures))
    return packages


if __name__ == "__main__":
    try:
        for fetched in fetch_all():
            print(fetched.folder)
    except SetupError as error:
        sys.exit(f"error: {error}")
