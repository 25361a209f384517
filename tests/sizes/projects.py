"""A small project whose kernel lacks a transpose, which shows only if `block` is not 128."""

HEAD = """\
import dataclasses, functools
import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
"""
KERNELS = (
    HEAD
    + """
def kernel(q_ref, k_ref, o_ref):
    o_ref[...] = jnp.dot(q_ref[...], k_ref[...])

def scores(q, k, block, interpret=False):
    rows, depth = q.shape
    return pl.pallas_call(
        kernel,
        out_shape=jax.ShapeDtypeStruct((rows, k.shape[0]), jnp.float32),
        grid=(rows // block, k.shape[0] // block),
        in_specs=[pl.BlockSpec((block, depth), lambda i, j: (i, 0)), pl.BlockSpec((block, depth), lambda i, j: (j, 0))],
        out_specs=pl.BlockSpec((block, block), lambda i, j: (i, j)),
        interpret=interpret,
    )(q, k)
"""
)
RIGHT = KERNELS.replace("k_ref[...])", "k_ref[...].T)")
IMPORTS = """\
import functools, unittest
import jax, pytest
import jax.numpy as jnp
import numpy as np
from absl.testing import parameterized
from lib.attention import scores
X = jnp.ones((1024, 128))
"""
FILE, TEST = "lib/attention.py", "tests/test_attention.py"


def write(folder, files):
    for path, text in {"pyproject.toml": "", "lib/__init__.py": "", FILE: KERNELS, **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
