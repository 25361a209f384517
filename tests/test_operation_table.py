"""The table of operations: what is read from it, and that it is what real JAX gives."""

import json
import subprocess

import pytest

from pallas_lint.checks.operations.calls import CONDITIONS, DOES_WORK
from pallas_lint.checks.operations.indices import PHRASES
from pallas_lint.data.limits import LAST_WITH_TRITON
from pallas_lint.data.operations import failures
from pallas_lint.data.operations_rewrites import ADVICE, FORMULAS, rewrite
from pallas_lint.settings import show_version
from tools.proofs.jax_envs import python_for
from tools.tables import generate_operations as generator
from tools.tables.operations.probes import PROBES, Probe

TABLE = generator.read_table()
TARGETS = {"tpu": ["tpu"], "triton": ["triton"], "mosaic-gpu": ["Lane", "Warpgroup"]}


@pytest.mark.integration
def test_the_table_has_a_full_row_for_each_probe():
    assert list(TABLE) == [probe.key for probe in PROBES]
    assert all(list(cells) == generator.columns(TABLE) for cells in TABLE.values())


def test_the_rules_understand_every_condition():
    assert {probe.when for probe in PROBES} == {*CONDITIONS, *PHRASES, "floating range"}
    idle = {function for (function, _, _), cells in TABLE.items() if any("/noop" in cell for cell in cells.values())}
    assert {function for function in idle if not function.startswith("array")} == set(DOES_WORK)


@pytest.mark.parametrize(
    ("function", "target", "version", "fails"),
    [
        ("jnp.cumsum", "tpu", (0, 9, 0), True),
        ("jnp.cumsum", "tpu", (0, 4, 30), True),
        ("jnp.cumsum", "tpu", (0, 99, 0), True),
        ("jnp.cumsum", "triton", (0, 12, 1), False),
        ("lax.erf", "tpu", (0, 8, 2), True),
        ("lax.erf", "tpu", (0, 9, 0), False),
        ("lax.erf", "tpu", (0, 7, 0), True),
        ("jax.nn.softmax", "tpu", (0, 6, 2), True),
        ("jax.nn.softmax", "tpu", (0, 7, 0), False),
        ("jax.nn.softmax", "tpu", (0, 5, 0), False),
        ("lax.erf_inv", "triton", (0, 12, 1), True),
        ("lax.erf_inv", "triton", (0, 13, 0), False),
        ("jnp.sqrt", "Lane", (0, 11, 0), True),
        ("jnp.sqrt", "Lane", (0, 11, 2), False),
        ("jnp.not_in_the_table", "tpu", (0, 12, 1), False),
    ],
)
def test_an_unmeasured_release_gets_what_its_neighbours_agree_on(function, target, version, fails):
    assert bool(failures(function, (target,), version)) is fails


def test_a_failure_says_why_and_what_escapes_it():
    (floor,) = failures("jnp.floor", ("Lane", "Warpgroup"), (0, 12, 1))
    assert (floor.primitive, floor.spares, floor.every_version) == ("floor", {"int", "bool"}, True)
    (erf,) = failures("lax.erf", ("tpu",), (0, 8, 2))
    assert (erf.every_version, erf.lowers_in) == (False, (0, 10, 2))
    assert failures("jnp.argsort", ("Warpgroup",), (0, 12, 1))
    assert not failures("jnp.argsort", ("Lane", "Warpgroup"), (0, 12, 1))


def test_rewrites_are_for_known_functions_and_use_the_operands_name():
    assert {name for names, _, _ in (*FORMULAS, *ADVICE) for name in names.split()} <= {p.function for p in PROBES}
    assert rewrite("jnp.expm1", "tpu", "logits") == "write `jnp.exp(logits) - 1`"
    assert rewrite("jnp.sort", "tpu") == "compute it outside the kernel"


def test_the_generator_names_a_function_that_it_has_no_probe_for(capsys):
    assert generator.main(["jnp.cumsun"]) == 2
    assert "no probe for jnp.cumsun" in capsys.readouterr().err


@pytest.mark.proof
@pytest.mark.parametrize("version", generator.versions(TABLE))
def test_a_sample_of_the_table_is_what_jax_gives(version):
    jobs = [(target, probe) for at, target in enumerate(generator.TARGETS) for probe in PROBES[at * 5 :: 20]]
    measured = generator.measure(version, jobs)
    assert measured == [TABLE[probe.key][f"{target} {version}"] for target, probe in jobs]


@pytest.mark.proof
def test_each_formula_lowers_where_it_is_offered():
    jobs = [
        (target, Probe(names, formula.format(x="x")))
        for names, backends, formula in FORMULAS
        for backend in backends
        for target in TARGETS[backend]
    ]
    on_triton = [job for job in jobs if job[0] == "triton"]
    others = [job for job in jobs if job not in on_triton]
    cells = generator.measure(show_version(LAST_WITH_TRITON), on_triton)
    cells += generator.measure(generator.versions(TABLE)[-1], others)
    jobs = on_triton + others
    assert [(target, probe.call) for (target, probe), cell in zip(jobs, cells, strict=True) if cell != "ok"] == []


@pytest.mark.proof
def test_each_formula_gives_the_values_of_its_functions():
    script = (
        "import json, sys, jax, jax.numpy as jnp; from jax import lax\n"
        "jax.config.update('jax_platforms', 'cpu')\n"
        "x = jnp.array([-2.5, -0.7, -0.2, 0.0, 0.5, 0.9, 1.5, 7.0])\n"
        "pairs = json.load(sys.stdin)\n"
        "print([f for f, g in pairs if not jnp.allclose(eval(f)(x), eval(g), atol=1e-5, equal_nan=True)])"
    )
    pairs = [(name, formula.format(x="x")) for names, _, formula in FORMULAS for name in names.split()]
    done = subprocess.run([python_for(), "-c", script], input=json.dumps(pairs), capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
