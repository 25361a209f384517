"""Run cases through real JAX, each under the version that its header names, on all cores.

    python -m tools.proofs.prove [-v] [--changed] [--jobs N] [--jax X.Y.Z] FILE_OR_FOLDER...

A case must do what its header says (`run_case.py` describes the header). If it is a rule's bad fixture and JAX
raises, the error must also be one that the rule's record lists. Exit status 1 if not, 2 if the cases could not be run.

Without libtpu, a `tpu-compile` case is traced and lowered only, and must be in the ledger that `compiled.py` describes.
With it, this command enters each such fixture that it proves.

From Python, `run_cases(paths)` returns an `Outcome` for each of any files that have such a header.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pallas_lint.records import Record, RecordError, find_record
from tools import ROOT
from tools.proofs import compiled
from tools.proofs.case_header import REFERENCE_JAX, HeaderError, agrees, find_cases, read_header, shorten
from tools.proofs.jax_envs import SetupError, cache_folder, has_tpu_compiler, python_for

RUN_CASE = ROOT / "tools" / "run_case.py"
FIXTURES = RUN_CASE.parents[1] / "tests" / "fixtures"


@dataclass(frozen=True)
class Outcome:
    """What JAX did with a case. `got` is `ok`, `nan`, `same-as F`, `differs-from F` or `error CLASS: MESSAGE`."""

    path: Path
    jax: str
    expect: str
    got: str
    lowered_only: bool = False  # It needs the TPU compiler, which is not installed.

    @property
    def agrees(self) -> bool:
        return agrees(self.expect, self.got, self.lowered_only)

    @property
    def verdict(self) -> str:
        """The outcome without an error's class and message: `ok`, `error`, `nan`, `same-as` or `differs-from`."""
        return self.got.partition(" ")[0]

    @property
    def raised(self) -> bool:
        return self.got.startswith("error ")

    def __str__(self) -> str:
        return f"{self.path}: expected `{self.expect}`; JAX {self.jax} gave `{shorten(self.got)}`"


class _Server:
    """A process that has imported one JAX, and forks for each case."""

    def __init__(self, version: str) -> None:
        self.version = version
        command = [python_for(version), RUN_CASE, "--serve"]
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self.log, text=True)

    def run(self, path: Path) -> str:
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(str(path.resolve())), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            self.log.seek(0)
            raise SetupError(f"run_case.py stopped under JAX {self.version}:\n{self.log.read()[-2000:]}")
        answer = json.loads(line)
        if "fault" in answer:
            raise HeaderError(answer["fault"])
        return answer["outcome"]

    def close(self) -> None:
        self.process.communicate()
        self.log.close()


class Prover(contextlib.AbstractContextManager):
    """Runs cases in the background. Each job pays for importing a JAX version once.

    With `changed`, a case that agreed with its header before is not run again unless it or the harness has changed.
    Under a version that overrides its header, it need not have agreed.
    `jax` is the version for cases whose header names none.
    """

    def __init__(self, jobs: int | None = None, changed: bool = False, jax: str = REFERENCE_JAX) -> None:
        self.changed, self.jax = changed, jax
        self._pool = ThreadPoolExecutor(jobs or os.cpu_count())
        self._servers: dict[tuple[int, str], _Server] = {}
        self._harness = RUN_CASE.read_bytes()

    def submit(self, path: Path, jax: str | None = None) -> Future[Outcome]:
        """`jax` overrides the header. The future raises HeaderError, SetupError or OSError if the case cannot run."""
        return self._pool.submit(self._run, Path(path), jax)

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        for server in self._servers.values():
            server.close()

    def _run(self, path: Path, jax: str | None) -> Outcome:
        header = read_header(path)
        version = jax or header.get("jax", self.jax)
        lowered_only = header["target"] == "tpu-compile" and not has_tpu_compiler(version)
        if lowered_only:
            compiled.not_compiled.add(f"{path} in {version}")
        inputs = [self._harness, f"{version} {lowered_only}".encode(), path.read_bytes()]
        memo = cache_folder() / "proofs" / hashlib.sha256(b"\0".join(inputs)).hexdigest()
        if self.changed and memo.exists():
            outcome = Outcome(path, version, header["expect"], memo.read_text("utf-8"), lowered_only)
            if outcome.agrees or jax:
                return outcome
        key = (threading.get_ident(), version)
        if key not in self._servers:
            self._servers[key] = _Server(version)
        outcome = Outcome(path, version, header["expect"], self._servers[key].run(path), lowered_only)
        if outcome.agrees or (jax and not outcome.got.startswith(("error Hang", "error Crash"))):
            memo.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=memo.parent, delete=False) as file:
                file.write(outcome.got)
            os.replace(file.name, memo)
        else:
            memo.unlink(missing_ok=True)
        return outcome


def run_cases(
    paths: Iterable[Path], *, jobs: int | None = None, changed: bool = False, jax: str = REFERENCE_JAX
) -> list[Outcome]:
    """The outcome of each case, in the order given."""
    with Prover(jobs, changed, jax) as prover:
        return [future.result() for future in [prover.submit(path) for path in paths]]


def fault(outcome: Outcome) -> str | None:
    """Why the outcome fails as a proof, if it does."""
    if not outcome.agrees:
        return str(outcome)
    if outcome.lowered_only and not compiled.was_compiled(outcome.path.read_text("utf-8")):
        return f"{outcome.path}: it is new or changed, and only the TPU compiler can prove it; install libtpu"
    is_bad = outcome.path.name.startswith("bad_")
    record = find_record(outcome.path.resolve().parent.name) if is_bad and outcome.raised else None
    if record and not is_listed(outcome, record):
        return f"{outcome.path}: no class and pattern in {record.file_name} fit JAX's `{shorten(outcome.got)}`"
    return None


def is_listed(outcome: Outcome, record: Record) -> bool:
    """Whether the record lists the error. An interpreter wraps it in another one, whose message names the class."""
    return any(
        re.search(rf"\b{re.escape(error.exception.rpartition('.')[2])}\b", outcome.got) and error.matches(outcome.got)
        for error in record.errors
    )


def _note_if_compiled(outcome: Outcome) -> None:
    path = outcome.path.resolve()
    if read_header(path)["target"] == "tpu-compile" and not outcome.lowered_only and path.is_relative_to(FIXTURES):
        compiled.record(path.relative_to(FIXTURES).as_posix(), path.read_text("utf-8"))


def main() -> int:
    parser = argparse.ArgumentParser(description="Run cases through real JAX.")
    parser.add_argument("places", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("-v", "--verbose", action="store_true", help="also show what the proven cases did")
    parser.add_argument("--changed", action="store_true", help="run only cases that changed since they last agreed")
    parser.add_argument("-j", "--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--jax", default=REFERENCE_JAX, metavar="X.Y.Z", help="for cases whose header names none")
    args = parser.parse_args()
    paths, proven = find_cases(args.places), 0
    with Prover(args.jobs, args.changed, args.jax) as prover:
        for future in [prover.submit(path) for path in paths]:
            try:
                outcome = future.result()
                problem = fault(outcome)
            except (OSError, HeaderError, RecordError, re.error) as error:
                problem = str(error)
            except SetupError as error:
                parser.exit(2, f"error: {error}\n")
            if problem is None:
                proven += 1
                _note_if_compiled(outcome)
            if problem or args.verbose:
                print(f"FAILS  {problem}" if problem else f"proven {outcome.path}: {shorten(outcome.got)}", flush=True)
    print(f"{proven} of {len(paths)} cases proven")
    if compiled.not_compiled:
        print(compiled.summary())
    return int(proven < len(paths) or not paths)


if __name__ == "__main__":
    sys.exit(main())
