"""Fill the records' examples from the fixtures, and write the rule index.

    python -m tools.generate_docs [--check] [CODE_OR_NAME...]

"Bad example" is the rule's bad_1.py and "Mended example" its good_1.py. With codes or names, only those records
are written, and the index is left alone. Exit status 1 if a record is malformed, or, with --check, out of date.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

from pallas_lint.data.requirements import all_requirements
from pallas_lint.records import Record, RecordError, read_record
from pallas_lint.settings import BACKENDS
from tools import ROOT
from tools.proofs.case_header import HEADER_LINE, read_header

EXAMPLES = {"Bad example": "bad_1.py", "Mended example": "good_1.py"}
AREAS = {
    "0": ("The linter itself", None),
    "1": ("Pipelines, scans, iotas and grids", "records"),
    "2": ("Launches and kernel bodies", "core"),
    "3": ("TPU", "tpu"),
    "4": ("Mosaic GPU", "gpu"),
    "5": ("Triton", "triton"),
    "6": ("Names and arguments across JAX versions", "api"),
    "7": ("SparseCore", "sparsecore"),
}
INDEX_HEAD = """\
<!-- Written by tools/generate_docs.py from the records in rules/. -->
# Rules

Each code links to its record, which `pallas-lint explain CODE_OR_NAME` also prints.

- **Tier**: a `default` rule is always on; a `strict` rule needs `--pallas-strict` (`--strict` for the command);
  `both` means that only some of its forms do. A `selected` rule is off unless `select` gives its whole code or
  its name.
- **Fix**: `--fix` applies `safe` fixes; `unsafe` ones may change what the program means and also need
  `--unsafe-fixes`; `both` means that it depends on the form.
"""


def example(fixture: Path) -> str:
    """A fixture as a code block. Of its header, only what the mistake depends on stays, as a sentence."""
    header = read_header(fixture)
    conditions = {"jax": "JAX {}", "device": "{}", "flag": "the flag `{}` on"}
    given = [form.format(header[key]) for key, form in conditions.items() if key in header]
    lines = [line for line in fixture.read_text("utf-8").split("\n") if not HEADER_LINE.match(line)]
    code = "\n".join(lines).strip("\n")
    return (f"With {' and '.join(given)}:\n\n" if given else "") + f"```python\n{code}\n```"


def area_of(record: Record) -> tuple[str, str | None]:
    """The title of the record's area, and its folder of fixtures if it has one."""
    if record.code[3] not in AREAS:
        raise RecordError(f"{record.file_name}: no area has the codes {record.code[:4]}xx")
    return AREAS[record.code[3]]


def filled(path: Path, root: Path = ROOT) -> str:
    """A record's text with its examples up to date, and with the errors of its rows in `data/requirements/`."""
    record, text = read_record(path), path.read_text("utf-8")
    _, area = area_of(record)
    if area is None:
        return text
    listed = [(error.exception, error.pattern) for error in record.errors]
    listed += [error for row in all_requirements() if row.rule == record.name for error in row.errors]
    errors = json.dumps([{"class": name, "pattern": pattern} for name, pattern in dict.fromkeys(listed)])
    if len(set(listed)) > len(record.errors):
        text = re.sub(r"(?m)^errors: .*", lambda _: f"errors: {errors}", text, count=1)
    for title, name in EXAMPLES.items():
        # A line of a code block is no heading, whatever it starts with.
        section = re.search(rf"^## {title}\n((?:```.*?^```\n|[^\n]*\n)*?)(?=## )", text, re.MULTILINE | re.DOTALL)
        if not section:
            raise RecordError(f"{path}: there is no section `## {title}` with another one after it")
        fixture = root / "tests" / "fixtures" / area / record.name / name
        text = f"{text[: section.start(1)]}\n{example(fixture)}\n\n{text[section.end(1) :]}"
    return text


def index(records: list[Record]) -> str:
    lines, area = [INDEX_HEAD.rstrip("\n")], None
    for record in records:
        if area_of(record) != area:
            area = area_of(record)
            lines += [
                "",
                f"## {area[0]}",
                "",
                "| Code | Name | What it finds | Backends | Tier | Fix |",
                "|---" * 6 + "|",
            ]
        cells = [
            f"[{record.code}](../rules/{record.file_name})",
            f"`{record.name}`",
            record.summary.replace("|", "\\|"),
            "all" if set(record.backends) == set(BACKENDS) else ", ".join(record.backends),
            record.tier,
            record.fix,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def main(argv: list[str] | None = None, root: Path = ROOT) -> int:
    parser = argparse.ArgumentParser(description="Fill the records' examples and write the rule index.")
    parser.add_argument("names", nargs="*", metavar="CODE_OR_NAME", help="only these records, and not the index")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if anything is out of date")
    args = parser.parse_args(argv)
    paths = sorted((root / "rules").glob("*.md"))
    if args.names:
        known = {key: path for path in paths for key in path.stem.lower().split("-", 1)}
        if unknown := [name for name in args.names if name.lower() not in known]:
            parser.error(f"no record in rules/ for {', '.join(unknown)}")
        paths = [known[name.lower()] for name in args.names]

    wanted, faults = {}, []
    for path in paths:
        try:
            wanted[path] = filled(path, root)
        except (OSError, ValueError) as error:
            faults.append(str(error))
    if not args.names and not faults:
        wanted[root / "docs" / "rules.md"] = index([read_record(path) for path in paths])
    for path, text in wanted.items():
        if path.exists() and path.read_text("utf-8") == text:
            continue
        if args.check:
            faults.append(f"{path.relative_to(root)} is out of date; run `python -m tools.generate_docs`")
        else:
            path.write_text(text, "utf-8")
            print(f"wrote {path.relative_to(root)}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
