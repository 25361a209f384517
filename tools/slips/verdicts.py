"""Ask real JAX which slips in a call's kernels are mistakes, and write its verdicts beside the call.

    python -m tools.slips.verdicts [--check] [--tries N] CORPUS CALL...

Run it with the Python of JAX 0.12.1, which `jax_envs.py` makes.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tools.slips.call import Call, calls_in
from tools.slips.in_jax import outcome
from tools.slips.kinds import SILENT, edits

COLUMNS = ("kind", "number", "line", "jax")
_NO_VERDICT = ("ok", "Hang", "SyntaxError", "NameError", "UnboundLocalError")


def _digest(jaxpr: object) -> str:
    return hashlib.sha1(re.sub(r"0x[0-9a-f]+|\.py:\d+", "", str(jaxpr)).encode()).hexdigest()


def verdicts(call: Call, corpus: Path, source: bytes, original: object, tries: int) -> Iterator[tuple[object, ...]]:
    """A silent slip counts if JAX lowers another program without a word."""
    silent = {kind.__name__ for kind in SILENT}
    for kind, places in edits(source).items():
        count = min(tries * (3 if kind in silent else 1), len(places))
        for number in sorted(random.Random(call.path.name).sample(range(len(places)), count)):
            result, detail = outcome(call, corpus, places[number].apply(source), _digest)
            if kind in silent and result == "ok" and detail != original:
                yield kind, number, places[number].start[0], "lowers"
            elif kind not in silent and result not in _NO_VERDICT:
                yield kind, number, places[number].start[0], f"{result}: {detail}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=lambda text: Path(text).resolve())
    parser.add_argument("calls", nargs="+", type=Path)
    parser.add_argument("--check", action="store_true", help="only see that the calls lower as they are")
    parser.add_argument("--tries", type=int, default=3, help="edits of each kind for each call; thrice that if silent")
    options, failed = parser.parse_args(), False
    for call in calls_in(options.calls):
        source = (options.corpus / call.package / call.kernels).read_bytes()
        original = outcome(call, options.corpus, source, _digest)
        print(call.path.name, *original, flush=True)
        failed |= original[0] != "ok"
        if original[0] == "ok" and not options.check:
            if outcome(call, options.corpus, source, _digest) != original:
                sys.exit(f"{call.path.name} does not trace to the same program twice")
            rows = list(verdicts(call, options.corpus, source, original[1], options.tries))
            with call.verdicts.open("w", newline="") as file:
                csv.writer(file, delimiter="\t", lineterminator="\n").writerows([COLUMNS, *rows])
    return failed


if __name__ == "__main__":
    sys.exit(main())
