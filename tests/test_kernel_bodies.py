"""Many small forms of the mistakes in kernel bodies, their near misses and their fixes, all in one launch."""

import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.fixes import fix_text
from tools.proofs.prove import run_cases

SETTINGS = Settings(jax_version="0.12.1", strict=True)
PROGRAM = """\
# target: tpu
# call: launch(i32[1], f32[16, 128])
# expect: ok
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

SCALAR, ROW, TABLE = jnp.float32(2), jnp.ones((1, 128)), np.ones((8, 128), np.float32)


def kernel(n_ref, x_ref, o_ref, acc_ref, half_ref, sum_ref):
    i, x = pl.program_id(0), x_ref[...]
{body}


def launch(n, x):
    block = pl.BlockSpec((8, 128), lambda i: (i, 0))
    return pl.pallas_call(
        kernel,
        out_shape=jax.ShapeDtypeStruct((16, 128), jnp.float32),
        grid=(2,),
        in_specs=[pl.BlockSpec(memory_space=pltpu.SMEM), block],
        out_specs=block,
        scratch_shapes=[
            pltpu.VMEM((8, 128), jnp.float32),
            pltpu.VMEM((8, 128), jnp.bfloat16),
            pltpu.SMEM((1,), jnp.float32),
        ],
    )(n, x.astype(jnp.float32))
"""


class Body(NamedTuple):
    code: str
    rule: str
    outcome: str
    fix: str | None = None

    @property
    def program(self):
        return PROGRAM.format(body=textwrap.indent(self.code, "    "))

    def mended(self):
        return fix_text(self.program, check, unsafe=True).text


def read_bodies():
    _, *entries = Path(__file__).with_name("kernel_bodies.txt").read_text("utf-8").split("\n== ")
    return [Body(code.rstrip(), *header.split()) for header, code in (entry.split("\n", 1) for entry in entries)]


BODIES = read_bodies()
RULES = {body.rule for body in BODIES}


def check(text):
    """The bodies are too short to fill their outputs, so the rules about that are left out."""
    return [f for f in check_source(text, settings=SETTINGS) if f.name in RULES or f.code.startswith("PAL0")]


@pytest.mark.parametrize("body", BODIES, ids=lambda body: body.rule)
def test_finding_and_fix(body):
    findings = check(body.program)
    assert {finding.name for finding in findings} == {body.rule} - {"fine"}, body.code
    assert {"safe" if f.fix.safe else "unsafe" for f in findings if f.fix} == {body.fix} - {None}, body.code
    if body.fix:
        assert not check(body.mended()), body.code


@pytest.mark.proof
def test_jax_agrees_and_accepts_each_fix(tmp_path):
    programs = [(body.code, body.program, body.outcome == "raises") for body in BODIES]
    programs += [(f"mended {body.code}", body.mended(), False) for body in BODIES if body.fix]
    paths = [tmp_path / f"body_{number}.py" for number in range(len(programs))]
    for path, (_, program, _) in zip(paths, programs, strict=True):
        path.write_text(program, "utf-8")
    outcomes = zip(programs, run_cases(paths), strict=True)
    wrong = [f"{code}\n  -> {outcome.got[:200]}" for (code, _, raises), outcome in outcomes if outcome.raised != raises]
    assert not wrong, "\n".join(wrong)
