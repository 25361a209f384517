"""List the `raise` statements of a JAX release's Pallas source that no record's pattern matches.

    python -m tools.tables.unmatched_raises X.Y.Z [--since X.Y.Z] [--all]

A record matches a statement if it lists the class, and its pattern is found in the message with a sample in each gap.
An empty pattern matches nothing. The last line counts the statements. Nothing is imported from the wheel.
"""

from __future__ import annotations

import argparse
import ast
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pallas_lint.records import JaxError, all_records
from tools.corpus.check import hand_over
from tools.tables.generate_api import WHEELS, wheel_of

GAP = "\0"
SOURCES = re.compile(r"jax/_src/(pallas|state)/.*\.py")
NOT_FOR_KERNELS = re.compile(r"fuser/|interpret|discharge|torch")
SAMPLES = ("1", "x", "(8, 128)", "")


class Raise(NamedTuple):
    file: str
    line: int
    exception: str
    message: str  # With a GAP for each part that is computed.

    def __str__(self) -> str:
        message = " ".join(self.message.replace(GAP, "{...}").split())
        return f"{self.file}:{self.line}: {self.exception}: {message}".rstrip(": ")

    def is_matched_by(self, error: JaxError) -> bool:
        if not error.pattern or error.exception.rpartition(".")[2] != self.exception:
            return False
        return any(error.matches(self.message.replace(GAP, sample)) for sample in SAMPLES)


def _template(node: ast.expr, variables: dict[str, ast.expr]) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(_template(part, {}) for part in parts)
        case ast.BinOp(left, ast.Add(), right):
            return _template(left, variables) + _template(right, variables)
        case ast.Call(ast.Attribute(text, "format")):
            return re.sub(r"\{.*?\}", GAP, _template(text, variables))
        case ast.Name(name) if name in variables:
            return _template(variables[name], {})
    return GAP


def raises_in(file: str, text: str | bytes) -> Iterator[Raise]:
    """A message that is held in a variable is taken from the last assignment above it."""
    variables: dict[str, ast.expr] = {}
    statements = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assign | ast.Raise))
    for node in sorted(statements, key=lambda node: node.lineno):
        match node:
            case ast.Assign([ast.Name(name)], value):
                variables[name] = value
            case ast.Raise(ast.expr() as raised):
                exception, arguments = (raised.func, raised.args) if isinstance(raised, ast.Call) else (raised, [])
                message = _template(arguments[0], variables) if arguments else ""
                yield Raise(file, node.lineno, ast.unparse(exception).rpartition(".")[2], message)


def raises_of(wheel: Path, files: re.Pattern[str] = SOURCES) -> list[Raise]:
    with zipfile.ZipFile(wheel) as archive:
        names = sorted(filter(files.fullmatch, archive.namelist()))
        return [found for name in names for found in raises_in(name, archive.read(name))]


def unmatched(raises: Iterable[Raise], errors: Iterable[JaxError]) -> list[Raise]:
    known = set(errors)
    return [each for each in raises if not any(map(each.is_matched_by, known))]


def new_since(old: Iterable[Raise], new: Iterable[Raise]) -> list[Raise]:
    seen = {(each.exception, each.message) for each in old}
    return [each for each in new if (each.exception, each.message) not in seen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", metavar="X.Y.Z")
    parser.add_argument("--since", metavar="X.Y.Z", help="only the messages that this earlier release lacks")
    parser.add_argument("--all", action="store_true", help="also the fuser, the interpreters, discharge and PyTorch")
    options = parser.parse_args()
    hand_over(__spec__.name)
    raises = raises_of(wheel_of(options.release, WHEELS))
    if options.since:
        raises = new_since(raises_of(wheel_of(options.since, WHEELS)), raises)
    raises = [each for each in raises if options.all or not NOT_FOR_KERNELS.search(each.file)]
    left = unmatched(raises, (error for record in all_records() for error in record.errors))
    print(*left, f"{len(raises) - len(left)} of {len(raises)} raise statements are matched", sep="\n")


if __name__ == "__main__":
    main()
