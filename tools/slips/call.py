"""A call: a small test of one of the corpus's kernels, under a header that names its package, file and target."""

from __future__ import annotations

import dataclasses
import re
import shutil
from pathlib import Path

HERE = Path(__file__).parent
TEST = "tests/test_kernel.py"
_DEVICES = {"TPU v6 lite": "v6e", "TPU v5 lite": "v5e", "NVIDIA H100 80GB HBM3": "h100", "NVIDIA B200": "b200"}


@dataclasses.dataclass(frozen=True)
class Call:
    path: Path
    package: str
    kernels: str
    target: str
    device: str  # JAX's name for it.

    @classmethod
    def read(cls, path: Path) -> Call:
        header = dict(re.findall(r"^# (package|kernels|target|device): *(.*?) *$", path.read_text(), re.MULTILINE))
        header.setdefault("device", "TPU v6 lite" if header["target"] == "tpu" else "NVIDIA H100 80GB HBM3")
        return cls(path, **header)

    @property
    def verdicts(self) -> Path:
        return self.path.with_suffix(".tsv")

    @property
    def device_setting(self) -> str:
        return _DEVICES[self.device]

    def project(self, corpus: Path, folder: Path, with_test: bool = True) -> Path:
        """A copy of the package as a project of its own."""
        project = Path(shutil.copytree(corpus / self.package, folder / "project"))
        (project / "pyproject.toml").write_text('[project]\nname = "project"\nversion = "1"\n')
        if with_test:
            (project / TEST).parent.mkdir(exist_ok=True)
            (project / TEST).write_text(re.sub(r"(?m)^#.*\n", "", self.path.read_text()))
        return project


def calls_in(places: list[Path]) -> list[Call]:
    return [Call.read(path) for place in places for path in (sorted(place.glob("*.py")) if place.is_dir() else [place])]
