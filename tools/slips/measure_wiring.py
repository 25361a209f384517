"""Plant one mistake at a time in the corpus's kernels, and count how many are reported.

    python -m tools.slips.measure_wiring [--per-kind N] [--seed N] [--misses] [--jobs N] [FOLDER...]

A mistake counts as found if the changed text has a default finding that the original has not. No backend is set, and no
file is changed.
"""

from __future__ import annotations

import argparse
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from pallas_lint import Settings, check_source
from tools.corpus.check import hand_over
from tools.corpus.fetch import fetch_all
from tools.slips.wiring_kinds import Edit, candidates

SETTINGS = Settings(jax_version="0.12.1")


def codes(source: bytes, path: Path) -> Counter[str]:
    findings = check_source(source.decode(), path, SETTINGS)
    return Counter(finding.code for finding in findings if not finding.code.startswith("PAL0"))


@cache
def original_codes(path: Path) -> Counter[str]:
    return codes(path.read_bytes(), path)


def is_found(place: tuple[Path, Edit]) -> bool:
    path, edit = place
    return bool(codes(edit.apply(path.read_bytes()), path) - original_codes(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="other code (default: the corpus)")
    parser.add_argument("--per-kind", type=int, default=30, help="mistakes of each kind, at most (default: 30)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list each mistake that was not found")
    parser.add_argument("-j", "--jobs", type=int, help="processes (default: one for each core)")
    args = parser.parse_args()
    hand_over(__spec__.name)
    outcomes: list[bool] = []
    with ProcessPoolExecutor(args.jobs) as pool:
        for kind, places in candidates(args.folders or [package.folder for package in fetch_all()]).items():
            chosen = random.Random(args.seed).sample(places, min(args.per_kind, len(places)))
            found = list(pool.map(is_found, chosen))
            for (path, edit), hit in zip(chosen, found, strict=True):
                if args.misses and not hit:
                    print(f"  missed {path}:{edit.start[0]}")
            print(f"{kind}: found {sum(found)} of {len(found)}", flush=True)
            outcomes += found
    print(f"all: found {sum(outcomes)} of {len(outcomes)}")


if __name__ == "__main__":
    main()
