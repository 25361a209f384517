"""Compare the shape and dtype that the model gives each operation in a kernel with those in JAX's jaxpr.

    python -m tools.slips.compare_types [--unknown] CORPUS CALL...

A CALL is a file or a folder under tools/slips. An operation is known if the model has each type that JAX gives it, and
wrong if it has one that JAX never gives. `--unknown` lists the others, which is the quickest way to see what the model
lacks. It fails on a wrong one, or if fewer than 95% are known.
"""

from __future__ import annotations

import argparse
import collections
import json
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from pallas_lint import Settings
from pallas_lint.engine import analyse
from pallas_lint.interpreter.watching import watching
from pallas_lint.ir.traced import Array
from tools import ROOT
from tools.proofs.case_header import REFERENCE_JAX
from tools.proofs.jax_envs import python_for
from tools.slips.call import TEST, Call, calls_in

LEAST_KNOWN = 0.95

Type = tuple[tuple[int | None, ...] | None, str | None]


def in_jax(call: Call, corpus: Path) -> dict[str, set[Type]]:
    command = [python_for(REFERENCE_JAX), "-m", "tools.slips.traced_types", corpus, call.path.resolve()]
    found = json.loads(subprocess.check_output(command, cwd=ROOT))
    return {place: {(tuple(shape), dtype) for shape, dtype in types} for place, types in found.items()}


def in_the_model(call: Call, project: Path) -> dict[str, set[Type]]:
    found: dict[str, set[Type]] = collections.defaultdict(set)

    def observe(explorer, runs) -> None:
        source = explorer.program.source
        for node, value, trace, _, is_binding in (each for run in runs for each in run.sightings):
            is_ours = explorer.entry.chunk.source.path == project / TEST and not is_binding
            if is_ours and type(value) is Array and (span := source.span(node)):
                shape, dtype = trace.constraints.expand(value.dims), trace.constraints.resolve(value.dtype)
                sizes = tuple(size if type(size) is int else None for size in shape) if type(shape) is tuple else None
                start, end = (len(source.lines[line - 1][:at].encode()) for line, at in (span[:2], span[2:]))
                found[f"{span.line}:{start}:{span.end_line}:{end}"].add((sizes, getattr(dtype, "name", None)))

    path = project / call.kernels
    with watching(threading.Event()):
        settings = Settings(call.target, REFERENCE_JAX, call.device_setting)
        for finding in analyse(path.read_text("utf-8"), path, settings, None, observe).findings:
            if finding.code == "PAL002":  # Also a fault in `observe`, which would leave types uncompared.
                raise RuntimeError(f"{path}: {finding.message}")
    return found


def _may_be(ours: Type, theirs: Type) -> bool:
    (shape, dtype), (real_shape, real_dtype) = ours, theirs
    sizes = zip(shape or (), real_shape, strict=False)
    fits = shape is None or (len(shape) == len(real_shape) and all(size in (None, real) for size, real in sizes))
    return fits and dtype in (None, real_dtype)


def compare(call: Call, corpus: Path, lists_unknown: bool) -> collections.Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        ours = in_the_model(call, call.project(corpus, Path(folder).resolve()))
    lines, counts = (corpus / call.package / call.kernels).read_bytes().splitlines(), collections.Counter()
    for place, real in in_jax(call, corpus).items():
        is_wrong = any(not any(_may_be(mine, theirs) for theirs in real) for mine in ours[place])
        verdict = "wrong" if is_wrong else "known" if real <= ours[place] else "unknown"
        counts[verdict] += 1
        if is_wrong or (lists_unknown and verdict == "unknown"):
            line, start, last, end = map(int, place.split(":"))
            text = lines[line - 1][start : end if last == line else None].decode()
            print(f"{verdict} {call.kernels}:{line} `{text[:70]}`: {ours[place] - real or 'no array'}, not {real}")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=lambda text: Path(text).resolve())
    parser.add_argument("calls", nargs="+", type=Path)
    parser.add_argument("--unknown", action="store_true", help="list the operations whose types are not known")
    options, total = parser.parse_args(), collections.Counter()
    for call in calls_in(options.calls):
        counts = compare(call, options.corpus, options.unknown)
        print(f"{call.path.stem}: {counts['known']} of {counts.total()} known, {counts['wrong']} wrong", flush=True)
        total += counts
    print(f"{total['known']} of {total.total()} known ({total['known'] / total.total():.1%}), {total['wrong']} wrong")
    return bool(total["wrong"]) or total["known"] < LEAST_KNOWN * total.total()


if __name__ == "__main__":
    sys.exit(main())
