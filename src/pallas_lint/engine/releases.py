"""What a file's JAX release means for all rules, and which release their tables describe."""

from __future__ import annotations

from collections.abc import Iterator

from pallas_lint.checks.base import Candidate
from pallas_lint.checks.wording import of_the_compiler, qualified
from pallas_lint.data import api, limits
from pallas_lint.interpreter.program import Program
from pallas_lint.settings import JaxVersion, show_version
from pallas_lint.versions import api_events
from pallas_lint.versions.events import ApiName
from pallas_lint.versions.set_back import is_set_back

_NOTES = ("triton-backend-deprecated",)  # True of every kernel of a backend, and mended by no edit.


def name_events(program: Program) -> Iterator[object]:
    """The API pass's operations, and for a file that `checked_as` set back, the imports that made it do so."""
    source, jax = program.source, program.jax
    yield from api_events(source, jax, program.reexports)
    if is_set_back(jax):
        later = api_events(source, jax._replace(number=limits.TRITON_REMOVED), program.reexports)
        yield from (op for op in later if type(op) is ApiName and op.symbol == "pltriton")


def in_release(candidates: list[Candidate], jax: JaxVersion) -> list[Candidate]:
    """Each candidate that rests on the table of an older release now says so."""
    newest = api.newest_release()
    for candidate in candidates:
        if candidate.rule.name in limits.OF_THE_COMPILER:
            candidate.message = of_the_compiler(candidate.message, jax)
        elif jax.number > newest and (candidate.rule.name in limits.RULES or candidate.rule.code.startswith("PAL6")):
            known = f"JAX {show_version(newest)}"
            message = candidate.message.replace(str(jax), known)
            candidate.message = qualified(message, f" (true of {known}, the newest release that pallas-lint knows)")
    return candidates


def apart_from_notes(candidates: list[Candidate]) -> tuple[list[Candidate], list[str]]:
    """The candidates that become findings without `strict`, and a sentence for each of the others."""
    notes = [f"{candidate.message}. --strict shows where." for candidate in candidates if candidate.rule.name in _NOTES]
    return [candidate for candidate in candidates if candidate.rule.name not in _NOTES], notes
