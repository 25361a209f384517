"""Tools for developing pallas-lint. Run them from the repository's root, as `python -m tools.corpus.check`."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
