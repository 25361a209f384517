"""`pallas-lint explain` and `pallas-lint rules`."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from pallas_lint.frontends.cli.console import CLEAN, Painter
from pallas_lint.frontends.cli.error_lookup import records_for_error
from pallas_lint.frontends.cli.streams import standard_input
from pallas_lint.frontends.reading import InputError
from pallas_lint.frontends.wording import did_you_mean
from pallas_lint.records import Record, all_records, codes_by_name, find_record

_TIERS = {
    "default": "by default",
    "strict": "with --strict",
    "both": "by default; some forms only with --strict",
    "selected": "only if `select` gives its whole code or its name",
}
_TAGS = {"strict": " (strict)", "selected": " (off unless selected)"}
_FIXES = {"none": "none", "safe": "safe", "unsafe": "unsafe", "both": "safe or unsafe, by form"}


def explain(words: Sequence[str]) -> int:
    query = (standard_input().decode(errors="replace") if list(words) == ["-"] else " ".join(words)).strip()
    paint = Painter(sys.stdout)
    named = [record for word in query.split() if (record := find_record(word))] if len(query) < 1000 else []
    if named and len(named) == len(query.split()):
        print("\n\n".join("\n".join(_page(record, paint)) for record in named))
        return CLEAN
    best, *others = records_for_error(query) or _no_match(query)
    print(*_page(best, paint), sep="\n")
    if others:
        print("", paint("bold", "## Other mistakes that give this error"), "", sep="\n")
        print(*(f"- {record.code} {record.name}: {record.summary}" for record in others), sep="\n")
    print("\n`pallas-lint check` shows where this is in your code.")
    return CLEAN


def _no_match(query: str) -> list[Record]:
    if not query:
        raise InputError("nothing to explain; give a code, a rule's name or JAX's error message")
    if len(query.split()) == 1:
        codes = codes_by_name()
        hint = did_you_mean(query, [*codes, *codes.values()])
        raise InputError(f"no rule has the code or name {query[:80]!r}{hint}; `pallas-lint rules` lists them")
    raise InputError("no record matches this error; give JAX's whole message, or run `pallas-lint check` on the code")


def _page(record: Record, paint: Painter) -> Iterator[str]:
    title, _, body = record.body.partition("\n")
    yield from (paint("bold", title), "", record.summary, "")
    facts = [
        ("Backends", ", ".join(record.backends)),
        ("JAX versions", record.jax),
        ("Reported", _TIERS[record.tier]),
        ("Automatic fix", _FIXES[record.fix]),
        ("JAX raises", ", ".join(dict.fromkeys(error.exception for error in record.errors))),
        ("Message", record.upstream.message if record.upstream else ""),
        ("Upstream id", record.upstream.id if record.upstream else ""),
        ("JAX's source", record.source or ""),
    ]
    yield from (f"{paint('dim', f'{name}:'.ljust(14))} {value}" for name, value in facts if value)
    yield ""
    in_code = False
    for line in body.strip().split("\n"):
        if line.startswith("```"):
            in_code = not in_code
        elif in_code:
            yield paint("red" if line.endswith("# <-") else "cyan", f"    {line}".rstrip())
        elif not re.fullmatch(r"<!--.*-->", line):
            yield paint("bold", line) if line.startswith("#") else line


def list_rules(output_format: str) -> int:
    records = all_records()
    if output_format == "json":
        print(json.dumps([{k: v for k, v in asdict(record).items() if k != "body"} for record in records], indent=2))
        return CLEAN
    paint = Painter(sys.stdout)
    width = max((len(record.name) for record in records), default=0)
    for record in records:
        tags = _TAGS.get(record.tier, "") + " (fix)" * (record.fix != "none")
        print(paint("bold", record.code), paint("cyan", record.name.ljust(width)), record.summary + paint("dim", tags))
    return CLEAN
