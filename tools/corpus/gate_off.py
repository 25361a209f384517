"""Check every file of the corpus and the standard library, whether it mentions Pallas or not.

Exit status 1 on a crash or a PAL0xx finding.
"""

from __future__ import annotations

import ast
import sys
import sysconfig
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pallas_lint.engine.runner import run
from pallas_lint.settings import Settings
from tools.corpus.check import hand_over, read_source
from tools.corpus.fetch import fetch_all


def failures(path: Path) -> list[str] | None:
    """None for a file that is not valid Python, as some of the standard library's test data is not."""
    try:
        text = read_source(path)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return None
    findings = run(text, path, Settings(), tree).findings
    return [f"{path}:{finding.line}: {finding.text}" for finding in findings if finding.code.startswith("PAL0")]


def main() -> int:
    hand_over(__spec__.name)
    files = [path for path in Path(sysconfig.get_path("stdlib")).rglob("*.py") if "site-packages" not in path.parts]
    files += [path for package in fetch_all() for path in package.folder.rglob("*.py")]
    with ProcessPoolExecutor() as pool:
        results = [result for result in pool.map(failures, files, chunksize=16) if result is not None]
    lines = [line for result in results for line in result]
    print(
        *lines, f"{len(results)} files checked, {len(files) - len(results)} not Python, {len(lines)} failures", sep="\n"
    )
    return int(bool(lines))


if __name__ == "__main__":
    sys.exit(main())
