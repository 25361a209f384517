"""Measure speed and memory beside flake8's own checks and flake8-bugbear, in CPU time, in one run.

python tools/benchmark.py [--repeat N] [--sample N] [--seed N] [NAME...]
"""

from __future__ import annotations

import argparse
import os
import platform
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import threading
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tools import ROOT
from tools.proofs.jax_envs import environment
from tools.speed import inputs
from tools.speed.timed_editor import TimedEditor

EDITOR_FILES = 12
LARGE_LINES = 2000
PLAIN_PACKAGES = ("asyncio", "email", "json", "logging", "concurrent", "http")

# flake8 with only the named plugin packages beside its own.
FLAKE8 = """
import sys
from flake8.main.cli import main
from flake8.plugins import finder
keep, find = ("flake8", "pyflakes", "pycodestyle", "mccabe", sys.argv.pop(1)), finder.find_plugins
finder.find_plugins = lambda *args: [plugin for plugin in find(*args) if plugin.package in keep]
main(["--isolated", "--jobs=1", *["--pallas-no-cache"] * ("pallas-lint" in keep), *sys.argv[1:]])
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Options(NamedTuple):
    repeat: int
    sample: int | None
    seed: int

    def some(self, files: list[Path]) -> list[Path]:
        return sorted(random.Random(self.seed).sample(files, min(self.sample or len(files), len(files))))


def flake8(plugin: str, *arguments: object) -> list[object]:
    return [sys.executable, "-c", FLAKE8, plugin, *arguments]


def command(*arguments: object, cache: str | None = None) -> list[object]:
    arguments = (f"--cache-dir={cache}" if cache else "--no-cache", *arguments)
    return [sys.executable, "-m", "pallas_lint", "check", "--jobs=1", "--jax-version=0.12.1", *arguments]


def measure(arguments: list[object], stdin: Path | None = None) -> Cost:
    with open(stdin or os.devnull) as source, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(list(map(str, arguments)), stdin=source, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        if child.returncode not in (0, 1) or "Traceback" in errors.read():
            errors.seek(0)
            sys.exit(f"a measured command failed:\n{errors.read()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def compare(title: str, runs: dict[str, list[object]], repeat: int, stdin: Path | None = None) -> None:
    """Print the mean cost of each command against the first.

    A shared machine's speed drifts by more than the differences that matter here. So the commands run at the same time
    on one core, each again and again until all have run `repeat` times, and every one meets the same drift.
    """
    costs: dict[str, list[Cost]] = {name: [] for name in runs}
    failed = threading.Event()

    def keep_running(name: str) -> None:
        while not failed.is_set() and any(len(each) < repeat for each in costs.values()):
            try:
                costs[name].append(measure(runs[name], stdin))
            except SystemExit:
                failed.set()
                raise

    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(keep_running, runs))
    print(f"\n{title}")
    seconds = [statistics.mean(cost.seconds for cost in each) for each in costs.values()]
    for (name, each), mean in zip(costs.items(), seconds, strict=True):
        peak = max(cost.megabytes for cost in each)
        print(f"  {name:<28}{mean:8.2f} s{mean / seconds[0]:8.2f} x{peak:7.0f} MB", flush=True)


def lines_in(files: list[Path]) -> str:
    return f"{len(files)} files, {sum(path.read_bytes().count(bytes([10])) for path in files):,} lines"


def launches(options: Options) -> None:
    files = options.some(inputs.launch_files())
    runs = {"flake8": flake8("", *files), "pallas-lint check": command(*files)}
    compare(f"The corpus's files that launch a kernel ({lines_in(files)}). Target: 2 x, 300 MB", runs, 1)


def corpus(options: Options) -> None:
    files = options.some(inputs.all_files())
    runs = {
        "flake8": flake8("", *files),
        "flake8 + bugbear": flake8("flake8-bugbear", *files),
        "pallas-lint check": command(*files),
    }
    compare(f"The corpus's Pallas files ({lines_in(files)}). Target: 1 x, 300 MB", runs, 1)


def other(options: Options) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    files = [path for package in PLAIN_PACKAGES for path in sorted((library / package).rglob("*.py"))]
    runs = {"flake8": flake8("", *files), "flake8 + pallas-lint": flake8("pallas-lint", *files)}
    compare(f"No Pallas: part of the standard library ({lines_in(files)}). Target: 1.03 x", runs, options.repeat)


def editor(options: Options) -> None:
    for path in options.some(inputs.editor_files()[:EDITOR_FILES]):
        runs = {name: flake8(plugin, f"--stdin-display-name={path}", "-") for name, plugin in _PLUGINS.items()}
        title = f"{path.name} on stdin, start-up included ({lines_in([path])}). Target: 3 x"
        compare(title, runs, options.repeat, path)


def server(options: Options) -> None:
    """As in `compare`, flake8 runs again and again on the same core while the edits are made."""
    print("\nThe language server's CPU time for an edit in a kernel, against flake8 on that file, start-up included")
    print("Edits add and mend a mistake in turn. Its finding comes or goes first; then the whole file is checked.")
    print(f"  {'':<44}{'flake8':>8}{'its finding':>13}{'all, hints':>11}{'a hover':>10}")
    print(f"  {'Target':<52}{'1 x':>13}{'0.1 x':>21}")
    for path in options.some(inputs.editor_files()[:EDITOR_FILES]):
        with closing(TimedEditor(path)) as editing, ThreadPoolExecutor(1) as pool:
            edits, peers = [], []
            while len(peers) < 2 * options.repeat:
                peer = pool.submit(measure, flake8("", f"--stdin-display-name={path}", "-"), path)
                edits.append(editing.edit())
                peers.append(peer.result().seconds)
        base = statistics.mean(peers)
        found, hinted, hover = (statistics.mean(each) / base for each in zip(*edits, strict=True))
        print(f"  {path.name:<44}{base:6.2f} s{found:11.2f} x{hinted:9.2f} x{hover:8.3f} x", flush=True)


def large(options: Options) -> None:
    files = options.some([path for path in inputs.launch_files() if path.read_bytes().count(b"\n") >= LARGE_LINES])
    print(f"\nA language server for each of the largest files that launch a kernel ({lines_in(files)}). Target: 300 MB")
    for path in files:
        with closing(TimedEditor(path)) as editing:
            print(f"  {path.name:<44}{editing.peak_megabytes():7.0f} MB", flush=True)


def cache(options: Options) -> None:
    files = options.some(inputs.all_files())
    with tempfile.TemporaryDirectory() as folder:
        first = measure(command(*files, cache=folder))
        print(f"\nFilling the cache took {first.seconds:.0f} s and {first.megabytes:.0f} MB", flush=True)
        runs = {"flake8": flake8("", *files), "pallas-lint check, again": command(*files, cache=folder)}
        compare(f"The corpus's Pallas files, unchanged since the last run ({lines_in(files)}). Target: 0.1 x", runs, 1)


def notebook(options: Options) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plots.ipynb")
        inputs.write_notebook(path, (ROOT / "examples" / "four_mistakes.py").read_text("utf-8"))
        runs = {"pallas-lint check": command(path), "as SARIF": command("--output-format=sarif", path)}
        compare(f"A notebook with {inputs.IMAGE_MEGABYTES} MB of images. Target: 300 MB", runs, 1)


def scaling(options: Options) -> None:
    """In a long file each copy redefines the names of the one before, as a notebook's cells do, so all are traced."""
    text = inputs.editor_files()[0].read_text("utf-8").replace("from __future__", "# from __future__")
    lines = text.count("\n")
    kinds = {
        "the file": {f"{lines * n:,} lines": {"kernels.py": text * n} for n in (3, 30)},
        "the files": {f"{n} files": {f"kernels_{i}.py": text for i in range(n)} for n in (3, 30)},
        "the callers": {f"{n} callers": inputs.with_callers(n) for n in (200, 2000)},
    }
    for kind, projects in kinds.items():
        with tempfile.TemporaryDirectory() as folder:
            runs = {name: command(inputs.project(Path(folder, name), files)) for name, files in projects.items()}
            compare(f"Ten times {kind}. Target: 12 x, 300 MB", runs, 1)


def profile(options: Options) -> None:
    files = options.some(inputs.launch_files())
    print(f"\nWhere the time goes in the corpus's files that launch a kernel ({lines_in(files)})", flush=True)
    subprocess.run([sys.executable, "-m", "tools.speed.cpu_profile", *files], cwd=ROOT, check=True)


_PLUGINS = {"flake8": "", "flake8 + bugbear": "flake8-bugbear", "flake8 + pallas-lint": "pallas-lint"}
BENCHMARKS: dict[str, Callable[[Options], None]] = {
    run.__name__: run for run in (launches, corpus, other, editor, server, large, cache, notebook, scaling, profile)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--repeat", type=int, default=5, help="the fewest runs of each short command")
    parser.add_argument("--sample", type=int, metavar="N", help="take only N of the corpus's files, at random")
    parser.add_argument("--seed", type=int, default=0, help="of that sample")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {min(unknown)!r}; choose from {', '.join(BENCHMARKS)}")
    if "PALLAS_LINT_BENCHMARK" not in os.environ:  # Again, in a Python that has the peers and can parse the corpus.
        dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
        python = environment("benchmark", [*dependencies, "flake8-bugbear", "filelock"])
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", "--force-reinstall", ROOT], check=True)
        sys.exit(subprocess.call([python, *sys.argv], env=os.environ | {"PALLAS_LINT_BENCHMARK": "1"}))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"Python {platform.python_version()} on {platform.machine()}; CPU time")
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name](Options(options.repeat, options.sample, options.seed))


if __name__ == "__main__":
    main()
