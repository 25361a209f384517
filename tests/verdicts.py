"""Whether the linter judges a fixture as JAX does, in a release that the fixture's header does not speak of."""

from __future__ import annotations

from dataclasses import replace

from cases import Case
from pallas_lint.records import Record, find_record
from tools.proofs.case_header import shorten
from tools.proofs.prove import Outcome, is_listed


def only_warns(record: Record) -> bool:
    return bool(record.errors) and all(error.exception.endswith("Warning") for error in record.errors)


def disagreement(case: Case, outcome: Outcome) -> str | None:
    """How the findings under the outcome's release fail to follow the outcome, if they do."""
    findings = case.findings(replace(case.settings(), jax_version=outcome.jax))
    records = [
        record for record in map(find_record, sorted({each.code for each in findings})) if not only_warns(record)
    ]
    codes = ", ".join(record.code for record in records)
    said = f"JAX {outcome.jax} gives `{shorten(outcome.got)}`"
    if outcome.lowered_only and case.is_bad and outcome.got == "ok":
        return None  # Only the compiler could tell.
    if outcome.agrees and case.is_bad:
        is_found = any(finding.line in case.fair_lines for finding in findings)
        return None if is_found else f"{said}, but the mistake is no longer found"
    if outcome.verdict in ("ok", "same-as"):
        return f"{said}, so {codes} is a false alarm" if records else None
    if not records:
        return f"{said}, but the linter reports nothing"
    if outcome.raised and not any(is_listed(outcome, record) for record in records):
        return f"{said}, which no record of {codes} lists"
    return None
