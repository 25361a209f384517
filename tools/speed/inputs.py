"""What the benchmark checks: files of the corpus, and generated projects."""

from __future__ import annotations

import base64
import json
import random
import re
from pathlib import Path

from tools.corpus.check import pallas_files
from tools.corpus.fetch import fetch_all

EDITOR_LINES = 1000
IMAGE_MEGABYTES = 50

_LAUNCH = re.compile(r"\bpallas_call\(|\bpl(gpu|sc)?\.(kernel|core_map)\b")
_CALLER = """\
import jax.numpy as jnp
from kernels import run


def test_run():
    run(jnp.ones(({rows}, 256)))
"""
_KERNEL = """\
import jax
from jax.experimental import pallas as pl


def double(x_ref, o_ref):
    o_ref[...] = x_ref[...] * 2


def run(x):
    spec = pl.BlockSpec((8, 128), lambda i, j: (i, j))
    grid = x.shape[0] // 8, x.shape[1] // 128
    return pl.pallas_call(double, jax.ShapeDtypeStruct(x.shape, x.dtype), grid=grid, in_specs=[spec], out_specs=spec)(x)
"""


def all_files() -> list[Path]:
    return [path for package in fetch_all() for path in pallas_files(package)]


def launch_files() -> list[Path]:
    return [path for path in all_files() if _LAUNCH.search(path.read_text("utf-8"))]


def editor_files() -> list[Path]:
    """The files with a `pallas_call` that are no tests, those nearest to EDITOR_LINES long first."""
    paths = (path for path in all_files() if "test" not in path.name)
    texts = {path: text for path in paths if "pallas_call(" in (text := path.read_text("utf-8"))}
    return sorted(texts, key=lambda path: abs(texts[path].count("\n") - EDITOR_LINES))


def project(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir()
    for name, text in {"pyproject.toml": "", **files}.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def with_callers(count: int) -> dict[str, str]:
    """A kernel, and tests that each call it with sizes of their own."""
    return {"kernels.py": _KERNEL} | {f"test_{n}.py": _CALLER.format(rows=8 * (n + 1)) for n in range(count)}


def write_notebook(path: Path, code: str) -> None:
    """With one emoji, for which Python would keep the whole text in four bytes a character."""
    chance = random.Random(0)

    def cell(source: str, *images: bytes) -> dict[str, object]:
        shown = ({"image/png": base64.b64encode(image).decode()} for image in images)
        outputs = [{"output_type": "display_data", "metadata": {}, "data": data} for data in shown]
        return {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": source, "outputs": outputs}

    cells = [cell("plot()  # \N{ROCKET}", chance.randbytes(2**20 * 3 // 4)) for _ in range(IMAGE_MEGABYTES)]
    notebook = {"cells": [*cells, cell(code)], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    with path.open("w", encoding="utf-8") as file:
        json.dump(notebook, file, indent=1, ensure_ascii=False)
