"""The grid rules on spellings of sizes, and on grids too large to run."""

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.fixes import apply_edits

HEAD = """
import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
"""
BLOCKS = """
def copy(x_ref, o_ref):
    o_ref[...] = x_ref[...]

def launch(x, b):
    n, d = x.shape
    {setup}
    spec = pl.BlockSpec((b, d), lambda i: ({index}, 0))
    return pl.pallas_call(copy, x, grid=({steps},), in_specs=[spec], out_specs=spec)(x)
"""
SLICES = """
def launch(n, b):
    {setup}
    def kernel(o_ref):
        i = pl.program_id(0)
        @pl.when({guard})
        def _():
            o_ref[{rows}] = jnp.ones((b, 128))
    return pl.pallas_call(kernel, jax.ShapeDtypeStruct((n, 128), jnp.float32), grid=({steps},))()
"""
OVERRUNS, ROUNDS_UP, SLICE, MISSES, PARTLY = "PAL105", "PAL106", "PAL107", "PAL108", "PAL239"
HUGE = "b = 8; x = x.reshape(8 * 10**9, d)"


def codes(template, **parts):
    return [finding.code for finding in check_source(HEAD + template.format(**parts))]


@pytest.mark.parametrize(
    ("setup", "steps", "index", "expected"),
    [
        ("pass", "(n + b) // b", "i", [OVERRUNS]),
        ("pass", "pl.cdiv(n, b) + 1", "i", [OVERRUNS]),
        ("assert n % b == 0", "n // b + 1", "i", [OVERRUNS]),
        ("b = tuning.choose(n)", "n // b + 1", "i", [OVERRUNS]),
        ("b = 128", "n", "i", [OVERRUNS]),
        ("pass", "n // b", "n // b - i", [OVERRUNS]),
        ("pass", "n // b", "n // b - 1 - i", []),
        ("pass", "(n - 1) // b + 1", "i", []),
        ("pass", "n // b + (n % b > 0)", "i", []),
        ("pass", "n // b + 1 if n // b * b < n else n // b", "i", []),
        ("assert n % b", "n // b + 1", "i", []),
        ("b = n if n < 128 else 128", "pl.cdiv(n, 128)", "i", []),
        ("assert n % b", "n // b", "i", [MISSES]),
        ("pass", "pl.cdiv(n, b) - 1", "i", [MISSES]),
        (HUGE, "10**9", "i", []),
        (HUGE, "10**9 + 1", "i", [OVERRUNS]),
        (HUGE, "10**9 - 1", "i", [MISSES]),
        (HUGE, "2 * 10**9 + 1", "i // 2", [OVERRUNS]),
        (HUGE, "10**9 // 2", "2 * i + 1", [PARTLY]),
    ],
)
def test_blocks(setup, steps, index, expected):
    assert codes(BLOCKS, setup=setup, steps=steps, index=index) == expected


@pytest.mark.parametrize(
    ("setup", "steps", "guard", "rows", "expected"),
    [
        ("pass", "pl.cdiv(n, b)", "True", "i * b + jnp.arange(b)", [ROUNDS_UP]),
        ("pass", "pl.cdiv(n, b)", "i * b < n", "pl.ds(i * b, b)", [ROUNDS_UP]),
        ("pass", "pl.cdiv(n, b)", "i < n // b", "pl.ds(i * b, b)", []),
        ("assert n % (2 * b) == 0", "pl.cdiv(n, b)", "True", "pl.ds(i * b, b)", []),
        ("n += -n % b", "pl.cdiv(n, b)", "True", "pl.ds(i * b, b)", []),
        ("pass", "n // b + 1", "i < n // b", "pl.ds(i * b, b)", []),
        ("pass", "n // b", "True", "pl.ds((i + 1) * b, b)", [SLICE]),
        ("n, b = 8 * 10**9, 8", "10**9", "True", "pl.ds(i * b + 1, b)", [SLICE]),
    ],
)
def test_slices(setup, steps, guard, rows, expected):
    assert codes(SLICES, setup=setup, steps=steps, guard=guard, rows=rows) == expected


@pytest.mark.parametrize("steps", ["n // b + 1", "1 + (n // b)"])
def test_the_extra_step_becomes_cdiv(steps):
    text = HEAD + BLOCKS.format(setup="pass", steps=steps, index="i")
    (finding,) = check_source(text)
    assert finding.fix.safe
    assert apply_edits(text, finding.fix.edits) == text.replace(steps, "pl.cdiv(n, b)")


@pytest.mark.parametrize(("version", "expected"), [(None, ["PAL104"]), ("0.10.2", ["PAL104"]), ("0.11.1", [])])
def test_an_iota_needs_a_layout_unless_the_version_says_otherwise(version, expected):
    text = (
        f"{HEAD}from jax.experimental.pallas import mosaic_gpu as plgpu\n"
        "plgpu.kernel(lambda o: o.set(jnp.arange(128)), out_type=jax.ShapeDtypeStruct((128,), jnp.int32))()\n"
    )
    findings = check_source(text, settings=Settings(jax_version=version))
    assert [finding.code for finding in findings] == expected
    assert all(("assumed" in finding.message) == (version is None) for finding in findings)
