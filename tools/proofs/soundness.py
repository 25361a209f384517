"""Generate Pallas programs and check that real JAX bears out every default finding in them.

    python -m tools.proofs.soundness [--count N] [--seed N] [--jobs N] [--keep FOLDER] [--misses] [--quick]
        [--pipelines] [NAME...]

Exit status 1 if a finding is not borne out, 2 if JAX could not be run.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tools import ROOT

sys.path.insert(0, str(ROOT / "tests"))

from soundness.programs import PIPELINE, draw_samples, sample_named
from soundness.survey import describe, figures, survey
from tools.proofs.jax_envs import SetupError


def main() -> int:
    parser = argparse.ArgumentParser(description="Hold the findings in generated programs against real JAX.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="judge only these programs of an earlier run")
    parser.add_argument("--count", type=int, default=1000, help="how many programs (default: 1000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-j", "--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the programs here, ready for prove.py")
    parser.add_argument("--misses", action="store_true", help="also show what JAX refuses and the linter passes")
    parser.add_argument("--quick", action="store_true", help="leave out the programs that have no finding")
    parser.add_argument("--pipelines", action="store_true", help="hand-written pipelines, under race detection")
    args = parser.parse_args()
    samples = list(map(sample_named, args.names)) or draw_samples(args.count, args.seed, PIPELINE * args.pipelines)
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for verdict in survey(samples, folder, args.jobs, args.quick):
                verdicts.append(verdict)
                if verdict.doubted or (args.misses and verdict.is_missed):
                    print(describe(verdict), flush=True)
        except (OSError, SetupError) as error:
            parser.exit(2, f"error: {error}\n")
    for label, figure in figures(verdicts).items():
        print(f"{label}: {figure}")
    return int(any(verdict.doubted for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
