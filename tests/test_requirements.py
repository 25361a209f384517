"""Each row of the tables of requirements is met by a probe, and JAX does with the probes what the rows say."""

import ast
import re
from functools import cache

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.checks.registry import all_rules
from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.requirements.expressions import parsed, parsed_message
from pallas_lint.checks.requirements.facts import FACTS
from pallas_lint.data import api
from pallas_lint.data.limits import LAST_WITH_TRITON
from pallas_lint.data.requirements import all_requirements
from pallas_lint.records import JaxError, find_record
from pallas_lint.settings import show_version
from probing import all_probes
from tools.proofs.case_header import REFERENCE_JAX
from tools.proofs.prove import Prover, is_listed

NEWEST = show_version(api.newest_release())
RULES = {probe.rule for probe in all_probes()}


@cache
def findings(probe, is_bad, jax=REFERENCE_JAX, semantics=None):
    """The probes are too short to fill their outputs or await their copies, so only the probed rules count."""
    return [f for f in probe.findings(is_bad, jax, semantics) if f.name in RULES or f.code.startswith("PAL0")]


@cache
def template(row):
    """A regex for the row's messages."""
    parts = (re.escape(p.value) if isinstance(p, ast.Constant) else ".*" for p in parsed_message(row.says).values)
    claim, _, advice = "".join(parts).removesuffix("\\ ").rpartition(";\\ ")
    return re.compile(f"{claim}, so JAX raises {row.exception}; {advice}", re.IGNORECASE)


def rows_behind(finding):
    return [row for row in all_requirements() if row.rule == finding.name and template(row).fullmatch(finding.message)]


@pytest.mark.parametrize("probe", all_probes(), ids=lambda probe: probe.rule)
def test_the_mistake_is_found_and_its_near_miss_is_not(probe):
    assert [finding.name for finding in findings(probe, True)] == [probe.rule], str(probe)
    assert not findings(probe, False), str(probe)


def test_each_row_has_a_probe():
    met = {row for probe in all_probes() for finding in findings(probe, True) for row in rows_behind(finding)}
    assert [row.says for row in all_requirements() if row not in met] == []


def test_each_row_has_a_rule_whose_record_lists_its_error():
    rules = {rule.name for rule in all_rules() if issubclass(rule, RequirementRule)}
    assert {row.rule for row in all_requirements()} == rules
    for row in all_requirements():
        assert {JaxError(*error) for error in row.errors} <= set(find_record(row.rule).errors), "run generate_docs.py"


def test_the_rows_name_only_functions_and_attributes_that_exist():
    signatures = [each for symbol in api.symbols() for _, _, each in api.signatures(symbol)]
    attributes = {*FACTS, "declared", "packed", "collective"}
    attributes |= {name for each in signatures for name in (*each.positional, *each.keywords)}
    for row in all_requirements():
        assert all(api.kind(name.removesuffix(".__call__")) for name in row.of if name.startswith("pl")), row.of
        for tree in (*map(parsed, filter(None, (row.when, row.needs, row.each, row.at))), parsed_message(row.says)):
            asked = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
            assert {node.attr for node in asked if ast.unparse(node.value) != "device"} <= attributes, row.says


@pytest.mark.parametrize(
    ("call", "is_found"),
    [
        ("plgpu.set_max_registers(8 * n + 4, action='increase')", True),
        ("plgpu.set_max_registers(n, action='increase')", False),
        ("plgpu.set_max_registers(*n, action='increase')", False),
        ("plgpu.set_max_registers(action=n, n=0)", True),
        ("plgpu.set_max_registers(8, action=n)", False),
        ("plgpu.CompilerParams(profile_space=4, **n)", False),
        ("plgpu.CompilerParams(profile_space=4, profile_dir=n)", False),
        ("plgpu.emit_pipeline(f, grid=(*n, 0))()", True),
        ("plgpu.emit_pipeline(f, grid=n)()", False),
    ],
)
def test_a_row_speaks_only_if_what_is_known_decides_it(call, is_found):
    text = f"from jax.experimental.pallas import mosaic_gpu as plgpu\ndef kernel(f, n):\n    {call}\n"
    found = check_source(text, settings=Settings(jax_version=REFERENCE_JAX))
    assert [finding.name for finding in found] == ["invalid-argument"] * is_found


@pytest.mark.parametrize(("device", "cores", "is_found"), [(None, 4, False), (None, 8, True), ("v6e", 4, True)])
def test_without_a_device_a_row_must_fail_on_all(device, cores, is_found):
    text = (
        f"from jax.experimental.pallas import tpu_sc as plsc\nplsc.ScalarSubcoreMesh(axis_name='c', num_cores={cores})"
    )
    found = check_source(text, settings=Settings(jax_version=REFERENCE_JAX, device=device))
    assert [finding.name for finding in found] == ["sparsecore-mesh"] * is_found


def _runs():
    """Each probe under both releases. One that leaves the lowering semantics open must also be right under Lane."""
    for probe in all_probes():
        is_triton = probe.setup.target == "triton"
        for jax in {REFERENCE_JAX, show_version(LAST_WITH_TRITON) if is_triton else NEWEST}:
            yield from ((probe, is_bad, jax, None) for is_bad in (True, False))
        if probe.program(True) != probe.program(True, "Lane"):
            yield probe, True, REFERENCE_JAX, "Lane"


def _fault(probe, is_bad, jax, semantics, outcome):
    found = findings(probe, is_bad, jax, semantics)
    if not outcome.raised:
        return (
            "a false alarm"
            if found
            else "it is no mistake"
            if is_bad and (jax, semantics) == (REFERENCE_JAX, None)
            else None
        )
    if not is_bad:
        return "the near miss fails"
    if not found or semantics:
        return None if semantics else "it is missed"
    errors = [error for row in rows_behind(found[0]) for error in row.errors]
    if errors and not any(re.match(f"error {name}: .*?(?:{text})", outcome.got, re.DOTALL) for name, text in errors):
        return "its row gives another error"
    return None if is_listed(outcome, find_record(probe.rule)) else "its record lacks the error"


@pytest.mark.proof
def test_jax_refuses_each_mistake_for_the_reason_given_and_takes_each_near_miss(tmp_path, request):
    futures = []
    with Prover(changed=request.config.getoption("--changed")) as prover:
        for number, (probe, is_bad, jax, semantics) in enumerate(_runs()):
            path = tmp_path / f"probe_{number}.py"
            path.write_text(probe.program(is_bad, semantics), "utf-8")
            futures.append(((probe, is_bad, jax, semantics), prover.submit(path, jax)))
        outcomes = [(run, future.result()) for run, future in futures]
    faults = [(run, outcome, _fault(*run, outcome)) for run, outcome in outcomes]
    wrong = [f"{run[0]}\n  -> in {run[2:]}, {fault}: {outcome.got[:200]}" for run, outcome, fault in faults if fault]
    assert not wrong, "\n".join(wrong)
