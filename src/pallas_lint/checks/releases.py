"""What a file's JAX release means for all rules: which claims hold in it, and which release their tables describe."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from pallas_lint.checks.base import Claim
from pallas_lint.checks.wording import qualified
from pallas_lint.data import api, limits
from pallas_lint.model.api import api_events
from pallas_lint.model.api.events import ApiName
from pallas_lint.model.program import Program
from pallas_lint.settings import JaxVersion, show_version
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.source import Source

_NOTES = ("triton-backend-deprecated",)  # True of every kernel of a backend, and mended by no edit.
_FOR_TRITON = JaxVersion(limits.LAST_WITH_TRITON, "the last release that has the Triton module", assumed=True)


def checked_as(source: Source, jax: JaxVersion) -> JaxVersion:
    """The release to check against. A file that always imports the Triton module refutes the guess of a later one."""
    if jax.assumed and jax.number >= limits.TRITON_REMOVED and any(map(_imports_triton, source.tree.body)):
        return _FOR_TRITON
    return jax


def is_set_back(jax: JaxVersion) -> bool:
    """Whether `checked_as` chose this release. The file's import then gets a finding."""
    return jax == _FOR_TRITON


def _imports_triton(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    package = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return any(shorten(package + alias.name).partition(".")[0] == "pltriton" for alias in statement.names)


def name_events(program: Program) -> Iterator[object]:
    """The API pass's events, and for a file that `checked_as` set back, the imports that made it do so."""
    source, jax = program.source, program.jax
    yield from api_events(source, jax, program.reexports)
    if is_set_back(jax):
        later = api_events(source, jax._replace(number=limits.TRITON_REMOVED), program.reexports)
        yield from (event for event in later if type(event) is ApiName and event.symbol == "pltriton")


def in_release(claims: list[Claim], jax: JaxVersion) -> list[Claim]:
    """Each claim that rests on the table of an older release now says so."""
    newest = api.newest_release()
    for claim in claims:
        if claim.rule.name in limits.OF_THE_COMPILER:
            claim.message = of_the_compiler(claim.message, jax)
        elif jax.number > newest and (claim.rule.name in limits.RULES or claim.rule.code.startswith("PAL6")):
            known = f"JAX {show_version(newest)}"
            message = claim.message.replace(str(jax), known)
            claim.message = qualified(message, f" (true of {known}, the newest release that pallas-lint knows)")
    return claims


def apart_from_notes(claims: list[Claim]) -> tuple[list[Claim], list[str]]:
    """The claims that become findings without `strict`, and a sentence for each of the others."""
    notes = [f"{claim.message}. --strict shows where." for claim in claims if claim.rule.name in _NOTES]
    return [claim for claim in claims if claim.rule.name not in _NOTES], notes


def of_the_compiler(message: str, jax: JaxVersion) -> str:
    """A message on what the TPU compiler refuses. For a later JAX, it says which compiler was measured."""
    if jax.number <= limits.COMPILER_MEASURED_IN:
        return message
    return qualified(message, f" (true of the compiler of JAX {show_version(limits.COMPILER_MEASURED_IN)})")
