"""No safe fix changes what a correct user of the edited code gets, and no fix drops a comment."""

import ast
import functools
import json
import os
import random
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from programs import read_programs
from second_users import through_helper, through_variable, with_comments

from cases import ROOT, bad_cases
from pallas_lint import Settings, check_source
from pallas_lint.fixes import apply_edits, fix_text
from tools.proofs.case_header import REFERENCE_JAX
from tools.proofs.jax_envs import python_for

SEED = int(os.environ.get("PALLAS_LINT_SEED", "0"))
PROGRAMS = read_programs()


def fixable():
    return [case for case in bad_cases() if any(finding.fix for finding in case.findings())]


def edited_spans(finding):
    return [edit.span for edit in finding.fix.edits if not re.match(r"\s*(import|from) ", edit.text)] or [finding.span]


def commented(text, findings, rng):
    spans = [span for finding in findings if finding.fix for span in (finding.span, *edited_spans(finding))]
    return with_comments(text, {line for span in spans for line in range(span.line, span.end_line + 1)}, rng)


def notes(text):
    return set(re.findall(r"# Note \d+\.", text))


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
def test_only_a_fix_for_every_use_is_safe(program):
    findings = program.check(program.text)
    assert {finding.code for finding in findings} == {program.code}
    assert {"none" if not f.fix else "safe" if f.fix.safe else "unsafe" for f in findings} == {program.fix}


@pytest.mark.integration
def test_comments_stay_and_change_no_fix():
    wrong = []
    for case in fixable():
        text = commented(case.source, case.findings(), random.Random(f"{SEED} {case}"))
        for plain, finding in zip(case.findings(), check_source(text, settings=case.settings()), strict=True):
            if plain.fix and not finding.fix:
                wrong.append(f"{case} lost its fix:\n{text}")
            elif plain.fix:
                new, expected = apply_edits(text, finding.fix.edits), apply_edits(case.source, plain.fix.edits)
                is_same = (
                    ast.dump(ast.parse(new)) == ast.dump(ast.parse(expected)) and plain.fix.safe == finding.fix.safe
                )
                if not is_same or notes(new) != notes(text):
                    wrong.append(f"{case} became:\n{new}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("grid", "fixed"),
    [
        ("(len(x)  # Rows.\n        // 8 + 1,)", "    # Rows.\n    grid = (pl.cdiv(len(x), 8),)\n"),
        ("(len(x)  # noqa: E501\n        // 8 + 1,)", None),
        ("\\\n        (len(x)  # Rows.\n        // 8 + 1,)", None),
    ],
)
def test_a_comment_moves_above_the_edit_unless_that_changes_its_meaning(grid, fixed):
    head = PROGRAMS[0].text.partition("def run")[0] + "def run(x):\n"
    tail = "    return pl.pallas_call(copy, x, grid=grid, in_specs=[ROWS], out_specs=ROWS)(x)\n"
    text = f"{head}    grid = {grid}\n{tail}"
    (finding,) = PROGRAMS[0].check(text)
    assert (finding.fix and apply_edits(text, finding.fix.edits)) == (fixed and head + fixed + tail)


def test_no_fix_of_a_name_is_safe_on_a_guessed_version():
    guessed = [f for case in fixable() if case.area == "api" for f in check_source(case.source) if f.fix]
    of_names = [finding for finding in guessed if finding.code.startswith("PAL6")]
    assert len(of_names) > 20
    assert [finding.text for finding in of_names if finding.fix.safe] == []


def test_the_first_example_keeps_its_safe_fix():
    findings = check_source((ROOT / "examples" / "four_mistakes.py").read_text("utf-8"), settings=Settings())
    assert [finding.fix.safe for finding in findings if finding.code == "PAL105"] == [True]


class Trial(NamedTuple):
    """A program as it is, after `--fix`, and after `--fix --unsafe-fixes`."""

    name: str
    jax: str
    call: str
    texts: tuple[str, str, str]


def trial(name, jax, call, text, check):
    check = functools.cache(check)
    return Trial(name, jax, call, (text, fix_text(text, check).text, fix_text(text, check, unsafe=True).text))


def variants(case):
    check, rng = functools.partial(check_source, settings=case.settings()), random.Random(f"{SEED} {case}")
    spans = edited_spans(next(finding for finding in case.findings() if finding.fix))
    for share in (through_variable, through_helper):
        if text := share(case.source, spans, rng):
            name, jax = f"{case} {share.__name__}", case.header.get("jax", REFERENCE_JAX)
            yield trial(name, jax, case.header["call"], commented(text, check(text), rng), check)


def harmed(trials, folder):
    """The trials in which a correct user got another result: after the safe fixes, and after all of them."""
    seen = {}
    for jax in sorted({each.jax for each in trials}):
        programs = sorted({(text, each.call) for each in trials if each.jax == jax for text in each.texts})
        (folder / "in.json").write_text(json.dumps(programs), "utf-8")
        command = [python_for(jax), Path(__file__).with_name("run_users.py"), folder / "in.json", folder / "out.json"]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)
        results = json.loads((folder / "out.json").read_text("utf-8"))
        seen |= {(jax, text): result for (text, _), result in zip(programs, results, strict=True)}
    by_safe, by_any = {}, {}
    for each in trials:
        before = seen[each.jax, each.texts[0]]
        for found, text in zip((by_safe, by_any), each.texts[1:], strict=True):
            after = seen[each.jax, text] or [None] * len(before)
            if changes := [f"{a} -> {b}" for a, b in zip(before, after, strict=False) if a not in (None, b)]:
                found[each.name] = f"{changes[0]}\n{text}"
    return by_safe, by_any, seen


@pytest.mark.proof
def test_a_second_user_of_each_fixture_gets_the_same_from_jax(tmp_path):
    trials = [each for case in fixable() for each in variants(case) if len(set(each.texts)) > 1]
    assert [each.name for each in trials if any(notes(text) != notes(each.texts[0]) for text in each.texts)] == []
    by_safe, by_any, _ = harmed(trials, tmp_path)
    assert not by_safe, "\n".join(f"{name}: {change}" for name, change in by_safe.items())
    assert len(by_any) >= 25, "the second users must be able to tell a harmful fix"
    assert sum(each.texts[1] != each.texts[0] for each in trials) >= 80, "many fixes must stay safe"


@pytest.mark.proof
def test_the_correct_user_of_each_program_gets_the_same_from_jax(tmp_path):
    programs = [program for program in PROGRAMS if re.search(r"^(def )?good\b", program.text, re.MULTILINE)]
    trials = [trial(str(program), REFERENCE_JAX, "", program.text, program.check) for program in programs]
    by_safe, by_any, seen = harmed(trials, tmp_path)
    assert [each.name for each in trials if seen[each.jax, each.texts[0]] in ([], [None])] == []
    assert not by_safe
    assert [str(program) for program in programs if program.fix == "unsafe" and str(program) not in by_any] == []
