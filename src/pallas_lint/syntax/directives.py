"""`# pallas-lint:` comments."""

from __future__ import annotations

import re
from typing import NamedTuple

from pallas_lint.settings import BACKENDS
from pallas_lint.syntax.prose import PROSE

_DIRECTIVE = re.compile(r"#[ \t]*pallas-lint:([^#]*)")


class Directives(NamedTuple):
    backend: str | None
    calls: list[tuple[int, str]]  # Each with its line.
    invalid: list[int]  # The lines of the others.


def read_directives(text: str) -> Directives:
    """Only a comment on a line of its own counts."""
    backend, calls, invalid = None, [], []
    for prose in PROSE.finditer(text) if "pallas-lint:" in text else ():
        match = _DIRECTIVE.match(prose[0])
        if match is None or text[text.rfind("\n", 0, prose.start()) + 1 : prose.start()].strip():
            continue
        line, written = text.count("\n", 0, prose.start()) + 1, match[1].strip()
        key, _, value = (part.strip() for part in written.partition("="))
        if key == "backend" and value in BACKENDS:
            backend = value
        elif written.split()[:1] == ["call"]:
            calls.append((line, written.removeprefix("call").strip()))
        else:
            invalid.append(line)
    return Directives(backend, calls, invalid)
