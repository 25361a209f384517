"""Tracing and lowering a call in real JAX, on the CPU. This imports the corpus's modules.

A package's `__init__.py` is skipped if it cannot be imported, so that its other dependencies are not needed. Read what
a package does on import before you write a call for it: some, such as tpu-inference, look for a cloud host.
"""

from __future__ import annotations

import ast
import contextlib
import importlib.abc
import importlib.util
import multiprocessing
import os
import runpy
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from tools import run_case  # Sets up the environment before JAX is imported.
from tools.slips.call import Call

SECONDS = 90
NEVER_IMPORTED = ("tpu-inference",)


class _Corpus(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports from one unpacked package, with other code for its file of kernels."""

    def __init__(self, call: Call, corpus: Path, code: bytes | ast.Module) -> None:
        self.root, self.edited, self.code = corpus / call.package, corpus / call.package / call.kernels, code

    def find_spec(self, name, path, target=None):
        if name.startswith("jax.") and not name.startswith("jax.experimental.pallas.ops"):
            return None
        stem = self.root.joinpath(*name.split("."))
        file, folders = (stem / "__init__.py", [str(stem)]) if stem.is_dir() else (stem.with_suffix(".py"), None)
        if folders or file.exists():
            return importlib.util.spec_from_file_location(name, file, loader=self, submodule_search_locations=folders)
        return None

    def exec_module(self, module) -> None:
        file = Path(module.__spec__.origin)
        try:
            exec(compile(self.code if file == self.edited else file.read_bytes(), file, "exec"), vars(module))
        except (ImportError, FileNotFoundError):
            if file.name != "__init__.py":
                raise


def _lower(call: Call, corpus: Path, code: bytes | ast.Module, summary: Callable[[object], object], pipe) -> None:
    warnings.simplefilter("ignore")
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with contextlib.suppress(AttributeError, OSError):
        os.unshare(os.CLONE_NEWNET)  # No kernel needs a network.
    sys.meta_path.insert(0, _Corpus(call, corpus, code))
    platform = "tpu" if call.target == "tpu" else "cuda"
    try:
        with run_case.abstract_device(call.device, platform):
            traced = run_case.jax.jit(runpy.run_path(str(call.path), run_name="call")["test_kernel"]).trace()
            traced.lower(lowering_platforms=(platform,))
        pipe.send(("ok", summary(traced.jaxpr)))
    except BaseException as error:
        pipe.send((type(error).__name__, " ".join(str(error).replace(str(corpus), "").split())[:160]))
    os._exit(0)


def outcome(
    call: Call, corpus: Path, code: bytes | ast.Module, summary: Callable[[object], object]
) -> tuple[str, object]:
    """`ok` and the summary of the jaxpr, or the error's class and message. It runs in a process of its own."""
    if call.package in NEVER_IMPORTED:
        raise ValueError(f"{call.package} looks for a cloud host when it is imported")
    importlib.import_module("jax.experimental.pallas.mosaic_gpu")
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_lower, args=(call, corpus, code, summary, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(SECONDS) else ("Hang", "")
    except EOFError:
        return "Crash", ""
    finally:
        process.kill()
        process.join()
