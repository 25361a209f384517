"""Judges many programs and sums up."""

import os
from concurrent.futures import ThreadPoolExecutor

from soundness.verdicts import judge, lint
from tools.proofs.case_header import shorten
from tools.proofs.prove import Prover


def survey(samples, folder, jobs=None, only_with_findings=False):
    """Yields the verdicts in order."""
    with Prover(jobs) as prover, ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        linted = ((sample, lint(sample.program)) for sample in samples)
        futures = [
            pool.submit(judge, sample, findings, prover, folder)
            for sample, findings in linted
            if findings or not only_with_findings
        ]
        try:
            yield from (future.result() for future in futures)
        finally:
            pool.shutdown(cancel_futures=True)


def describe(verdict):
    source = verdict.sample.program.source.split("\n")
    parts = [f"program {verdict.sample.name}"]
    for finding in verdict.doubted:
        parts += [f"  not borne out: {finding.text}", f"    line {finding.line}: {source[finding.line - 1].strip()}"]
    parts += [f"  {target}, {call}: {shorten(got)}" for (target, call), got in verdict.outcomes.items()]
    return "\n".join(parts)


def figures(verdicts):
    findings = [finding for verdict in verdicts for finding in verdict.findings]
    doubted = sum(len(verdict.doubted) for verdict in verdicts)
    untestable = sum(len(verdict.untestable) for verdict in verdicts)
    return {
        "programs": len(verdicts),
        "programs with findings": sum(bool(verdict.findings) for verdict in verdicts),
        "findings borne out": len(findings) - doubted - untestable,
        "findings not borne out": doubted,
        "findings that no interpreter or installed compiler can test": untestable,
        "distinct codes": len({finding.code for finding in findings}),
        "programs that JAX refuses": sum(verdict.is_caught for verdict in verdicts),
        "programs that JAX refuses and the linter passes": sum(verdict.is_missed for verdict in verdicts),
    }
