"""The programs of programs.txt."""

from pathlib import Path
from typing import NamedTuple

from pallas_lint import Settings, check_source
from tools.proofs.case_header import REFERENCE_JAX

HEAD = """\
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jax.experimental.pallas import tpu as pltpu
from jax.experimental.pallas import triton as pltriton

X = jnp.ones((8, 128), jnp.float32)
ROWS, HBM = pl.BlockSpec((8, 128), lambda i: (i, 0)), pl.BlockSpec(memory_space=pl.ANY)
def copy(x_ref, o_ref):
    o_ref[...] = x_ref[...]
"""


class Program(NamedTuple):
    code: str
    fix: str
    title: str
    text: str

    def __str__(self):
        return f"{self.code} {self.title}"

    def check(self, text):
        findings = check_source(text, settings=Settings(jax_version=REFERENCE_JAX))
        return [finding for finding in findings if finding.code in (self.code, "PAL002")]


def read_programs():
    _, *entries = Path(__file__).with_name("programs.txt").read_text("utf-8").split("\n== ")
    parts = (entry.split("\n", 1) for entry in entries)
    return [Program(*header.split(" ", 2), f"{HEAD}{text.rstrip()}\n") for header, text in parts]
