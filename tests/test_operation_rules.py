"""The rules on operations say what the table says, and say it usefully."""

import pytest

from pallas_lint import Settings, check_source
from tools.tables import generate_operations as generator
from tools.tables.operations.probes import PROBES

TABLE = generator.read_table()
PROGRAM = """\
import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu, tpu as pltpu, triton as pltriton

def kernel(x_ref, y_ref, i_ref, o_ref):
    x, y, i, s = x_ref[...], y_ref[...], i_ref[...], i_ref[0, 0]
    key = jnp.full((2,), s.astype(jnp.uint32))
    o_ref[...] = finish({call})

def run():
    x, out = jnp.ones((64, 64), "{dtype}"), jax.ShapeDtypeStruct((64, 64), jnp.float32)
    return {launch}(x, x, jnp.ones((64, 64), jnp.int32))
"""
LAUNCHES = {
    "tpu": "pl.pallas_call(kernel, out, compiler_params=pltpu.CompilerParams())",
    "triton": "pl.pallas_call(kernel, out, compiler_params=pltriton.CompilerParams())",
    "Warpgroup": "plgpu.kernel(kernel, out)",
}


def messages(target, call, dtype="", version="0.12.1"):
    source = PROGRAM.format(call=call, dtype=dtype or "float32", launch=LAUNCHES[target])
    findings = check_source(source, settings=Settings(jax_version=version))
    return [finding.message for finding in findings if finding.code[3] in "0345"]


@pytest.mark.integration
@pytest.mark.parametrize("target", LAUNCHES)
def test_rows_with_a_condition_are_reported_just_when_they_fail(target):
    for probe in (probe for probe in PROBES if probe.when or probe.noop):
        cell = TABLE[probe.key][f"{target} 0.12.1"]
        if cell not in ("other", "-"):
            assert len(messages(target, probe.call, probe.dtype)) == (cell != "ok"), probe.call
        if "/noop" in cell:
            assert not messages(target, probe.noop), probe.noop


@pytest.mark.parametrize(
    ("target", "call", "version", "parts"),
    [
        ("tpu", "jnp.expm1(y)", "0.12.1", ["TPU cannot lower `jnp.expm1` (", "`expm1`", "; write `jnp.exp(y) - 1`"]),
        ("tpu", "lax.erf(x)", "0.8.2", ["in JAX 0.8.2", "or use JAX 0.10.2"]),
        ("tpu", "lax.top_k(x, 4)[0]", "0.12.1", ["; pass `is_stable=False`"]),
        ("tpu", "x[s]", "0.12.1", ["index the Ref `x_ref`"]),
        ("triton", "x_ref[:48]", "0.12.1", ["`x_ref` of shape (48, 64)", "a window of 64"]),
        ("Warpgroup", "x @ y", "0.12.1", ["cannot lower `@`", "plgpu.wgmma"]),
    ],
)
def test_a_message_names_the_cause_and_the_way_out(target, call, version, parts):
    (message,) = messages(target, call, version=version)
    assert [part for part in parts if part not in message] == [], message
