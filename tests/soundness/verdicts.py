"""Whether real JAX bears out what the linter finds in a program."""

import re
from dataclasses import dataclass, field, replace
from functools import cache

from cases import bad_cases
from pallas_lint import Finding, Settings, check_source
from pallas_lint.records import find_record
from soundness.programs import Sample
from tools.proofs.case_header import REFERENCE_JAX
from tools.proofs.jax_envs import has_tpu_compiler

# The first two say at which sizes they hold. The third may lie on a branch for such sizes, as in `if m % bm`.
_CONDITIONAL = ("grid-overruns-array", "grid-rounds-up", "slice-overruns-ref")
# The GPU interpreter at the output of any pipeline, and the TPU interpreter at a Triton kernel's array of indices.
_BEYOND_JAX = "NotImplementedError: predicate not supported|Advanced indexers are not supported on TPU"
_INTERPRETERS = {"tpu": "tpu-interpret", "triton": "tpu-interpret", "mosaic-gpu": "gpu-interpret"}
_WITH_RACES = {"tpu": "tpu-interpret with races", "mosaic-gpu": "gpu-interpret"}
# An interpreter's check may stop it before a rule's own outcome. For each such rule: the check's message, the target
# without it, and the one outcome that will then do, which is none that the checked mistake can bring about by itself.
_REVISITS = "Revisited block", "tpu-interpret with no revisits", "nan"
_PHASES = "observed phase|observing phase|RACE DETECTED", "gpu-interpret with no phases races", "error Hang: a wait"
_HIDDEN_BY = {
    "output-never-written": _REVISITS,
    "output-partly-written": _REVISITS,
    "barrier-wait-never-returns": _PHASES,
    "threads-wait-for-each-other": _PHASES,
}
# No interpreter notices a last copy into SMEM that nothing awaits.
_UNNOTICED = "may still be writing to SMEM when its data is used or the block ends"


@dataclass
class Verdict:
    """`outcomes` maps each target and call that was tried to what JAX did."""

    sample: Sample
    findings: list[Finding]
    doubted: list[Finding] = field(default_factory=list)
    untestable: list[Finding] = field(default_factory=list)
    outcomes: dict[tuple[str, str], str] = field(default_factory=dict)

    @property
    def is_missed(self):
        """JAX refuses the program, and the linter passes it."""
        return not self.findings and self.is_caught

    @property
    def is_caught(self):
        """By tracing or lowering; a pipeline, by an interpreter."""
        first = next(iter(self.outcomes.values()))
        return first.startswith("error ") or first == "nan"


def lint(program):
    """The default findings with the backend set, and any others without it."""
    found = {}
    for backend in (program.backend, None):
        for finding in check_source(program.source, settings=Settings(backend=backend, jax_version=REFERENCE_JAX)):
            found.setdefault((finding.code, finding.span), finding)
    return list(found.values())


def raises_as_recorded(rule, got):
    # An interpreter wraps the kernel's exception in another one, whose message names the class.
    return got.startswith("error ") and any(
        re.search(rf"\b{re.escape(error.exception.rpartition('.')[2])}\b", got) and error.matches(got)
        for error in find_record(rule).errors
    )


def is_borne_out(finding, got):
    """Only the finding's own kind of outcome will do, whatever else is wrong with the program."""
    if finding.code.startswith("PAL0"):
        return False
    if got.startswith(("nan", "differs-from")):
        return _may_be_silent(finding.name)
    return raises_as_recorded(finding.name, got)


@cache
def _may_be_silent(rule):
    return any(not case.header["expect"].startswith("error") for case in bad_cases(rule))


def _trials(finding, program):
    """Lowering, then whichever of the compiler and the interpreter the rule's own fixtures need."""
    needed = {case.header["target"] for case in bad_cases(finding.name)}
    targets = [] if program.devices else [program.backend]
    if program.devices or (
        program.backend == "tpu" and any("races" in case.header for case in bad_cases(finding.name))
    ):
        targets.append(_WITH_RACES[program.backend])
    if "tpu-compile" in needed and program.backend == "tpu":
        targets.append("tpu-compile")
    if needed & set(_INTERPRETERS.values()) and program.devices < 2:
        targets.append(_INTERPRETERS[program.backend])
    calls = program.calls + program.resized if finding.name in _CONDITIONAL else program.calls
    return [(target, call) for target in targets for call in calls]


def judge(sample, findings, prover, folder):
    """Leaves in the folder each case that it ran."""
    program, verdict = sample.program, Verdict(sample, findings)

    def run(target, call):
        if (target, call) not in verdict.outcomes:
            path = folder / f"{sample.name}_{len(verdict.outcomes)}.py"
            expect, tail, (mode, _, extra) = "ok", "", target.partition(" with ")
            is_compared = mode.endswith("interpret") and extra != "races"
            is_compared &= not (program.devices and program.backend != "tpu")
            if is_compared and sample.reference != program and call in sample.reference.calls:
                expect = "same-as reference"
                tail = f"\n_scope = {{'__name__': __name__}}\nexec({sample.reference.source!r}, _scope)\n"
                tail += "reference = _scope['run']\n"
            option = f"# races: {program.devices or 1}\n" if extra == "races" else ""
            option += f"# without: {extra.removeprefix('no ')}\n" * extra.startswith("no ")
            text = f"# target: {mode}\n# call: {call}\n# expect: {expect}\n{option}{program.source}{tail}"
            if mode == "tpu-interpret":  # It runs a Triton kernel too, but not with Triton's parameters.
                text = re.sub(r"plt\.CompilerParams\(.*?\)", "None", text)
            path.write_text(text, "utf-8")
            verdict.outcomes[target, call] = prover.submit(path).result().got
        return verdict.outcomes[target, call]

    run(_WITH_RACES[program.backend] if program.devices else program.backend, program.calls[0])
    for finding in findings:
        trials = _trials(finding, program)
        if any(is_borne_out(finding, run(*trial)) for trial in trials):
            continue
        raced = [call for target, call in trials if target == "gpu-interpret" and "RACE DETECTED" in run(target, call)]
        if any(is_borne_out(finding, run("gpu-interpret with no races", call)) for call in raced):
            continue  # Which of the two shows first is up to the threads.
        if finding.name in _HIDDEN_BY:
            message, unchecked, outcome = _HIDDEN_BY[finding.name]
            stopped = [call for target, call in trials if re.search(message, run(target, call))]
            if any(run(unchecked, call).startswith(outcome) for call in stopped):
                continue
        lacks_compiler = any(target == "tpu-compile" for target, _ in trials) and not has_tpu_compiler()
        if lacks_compiler or _UNNOTICED in finding.text or any(re.search(_BEYOND_JAX, run(*trial)) for trial in trials):
            verdict.untestable.append(finding)
        elif not any(_holds_in(simpler, finding, prover, folder) for simpler in _simpler(sample, finding)):
            verdict.doubted.append(finding)
    return verdict


def _simpler(sample, finding):
    """Forms of the program in which JAX may get as far as the finding, and not stop at something else first."""
    if sample.plain != sample.program:
        yield replace(sample, name=f"{sample.name}_plain", program=sample.plain, reference=sample.plain)
    if finding.name in _CONDITIONAL and sample.program != sample.reference:  # It may have nothing to do with the risk.
        yield Sample(f"{sample.name}_reference", *[sample.reference] * 3)


def _holds_in(sample, finding, prover, folder):
    """Whether the other program gets the very same finding, and JAX bears it out there."""
    findings = lint(sample.program)
    same = [each for each in findings if each.text == finding.text]
    if not same:
        return False
    verdict = judge(sample, findings, prover, folder)
    return not set(same) & {*verdict.doubted, *verdict.untestable}
