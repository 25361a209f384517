"""Write src/pallas_lint/data/api.tsv from the wheels of JAX's releases. Needs Python 3.12 or later, as JAX does.

python -m tools.tables.generate_api --add 0.12.2    also read a new release
python -m tools.tables.generate_api --check         fail if the table is not what the wheels and the notes give
python -m tools.tables.generate_api --warnings A B  list the warnings in Pallas's source that only one release has
"""

from __future__ import annotations

import argparse
import difflib
import os
import subprocess
import sys
from pathlib import Path

from tools import ROOT

sys.path.insert(0, str(ROOT / "src"))

from pallas_lint.data.api import releases
from pallas_lint.settings import show_version
from tools.tables.api.release import read_release
from tools.tables.api.rows import read_notes, table
from tools.tables.api.wheel import Wheel

TABLE = ROOT / "src/pallas_lint/data/api.tsv"
NOTES = ROOT / "tools/tables/api/notes.tsv"
WHEELS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pallas-lint/wheels"


def wheel_of(version: str, folder: Path) -> Path:
    pattern = f"jax-{version}-*.whl"
    if not any(folder.glob(pattern)):
        print(f"downloading jax {version}", file=sys.stderr)
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(folder)]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, f"jax=={version}"], check=False)
    return next(folder.glob(pattern), None) or sys.exit(f"pip could not download the wheel of jax {version}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--add", nargs="+", default=[], metavar="VERSION", help="releases that the table lacks")
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    parser.add_argument("--wheels", type=Path, default=WHEELS, help="where the wheels are kept")
    parser.add_argument("--warnings", nargs=2, metavar="VERSION", help="compare two releases, and write nothing")
    options = parser.parse_args()
    if options.warnings:
        old, new = (set(Wheel(wheel_of(version, options.wheels)).warnings()) for version in options.warnings)
        sys.stdout.writelines(f"{'+' if each in new else '-'} {each}\n" for each in sorted(old ^ new))
        return 0
    versions = {*map(show_version, releases()), *options.add}
    try:
        apis = {version: read_release(Wheel(wheel_of(version, options.wheels))) for version in sorted(versions)}
        new = table(apis, read_notes(NOTES))
    except SyntaxError as error:
        sys.exit(f"this Python cannot parse JAX's source ({error.msg}); run the tool with a newer one")
    except ValueError as error:
        sys.exit(str(error))
    if not options.check:
        TABLE.write_text(new, encoding="utf-8", newline="\n")
        print(f"wrote {TABLE.relative_to(ROOT)} from {len(versions)} releases")
        return 0
    old = TABLE.read_text(encoding="utf-8")
    sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), "committed", "generated"))
    return int(old != new)


if __name__ == "__main__":
    sys.exit(main())
