"""Programs for the tests of the front ends, and helpers that put them in files."""

import json
from pathlib import Path

IMPORTS = """\
import jax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
"""

KERNEL = """\
def kernel(x_hbm, o_hbm):
    def body(x_ref, o_ref):
        return x_ref[...] * 2

    spec = pl.BlockSpec((128, 128), lambda i: (i, 0))
    pltpu.emit_pipeline(body, grid=(2,), in_specs=[spec], out_specs=[spec])(x_hbm, o_hbm)
"""

LAUNCH = """\
def double(x):
    hbm = pl.BlockSpec(memory_space=pl.ANY)
    return pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct(x.shape, x.dtype), in_specs=[hbm], out_specs=hbm)(x)
"""

# PAL101 on line 8, with an unsafe fix.
RETURN = "return x_ref[...] * 2"
BAD = f"{IMPORTS}\n\n{KERNEL}\n\n{LAUNCH}"
GOOD = BAD.replace(RETURN, "o_ref[...] = x_ref[...] * 2")

# A name that is gone from JAX 0.12.1, on line 4, with a safe fix.
OLD_LINE = "params = pltpu.TPUCompilerParams()\n"
NEW_LINE = "params = pltpu.CompilerParams()\n"
OLD_NAME, NEW_NAME = IMPORTS + OLD_LINE, IMPORTS + NEW_LINE
NEW_JAX = "--jax-version=0.12.1"

# Correct, and silent about its backend.
PLAIN = """\
import jax
from jax.experimental import pallas as pl


def copy(x_ref, o_ref):
    o_ref[...] = x_ref[...]


def run(x):
    return pl.pallas_call(copy, out_shape=jax.ShapeDtypeStruct(x.shape, x.dtype))(x)
"""

# Correct. The call gives it sizes and dtypes.
MATMUL = f"""{IMPORTS}import jax.numpy as jnp

ROWS = 256


def kernel(x_ref, w_ref, o_ref, acc_ref):
    x = x_ref[...]
    product = jnp.dot(x, w_ref[...], preferred_element_type=jnp.float32)
    acc_ref[...] = product
    top, count = acc_ref.at[:8], 2
    o_ref[...] = acc_ref[...].astype(o_ref.dtype)


def matmul(x, w, depth):
    return pl.pallas_call(
        kernel,
        out_shape=jax.ShapeDtypeStruct((x.shape[0], 128), x.dtype),
        grid=(x.shape[0] // ROWS,),
        in_specs=[pl.BlockSpec((ROWS, depth), lambda i: (i, 0)), pl.BlockSpec((depth, 128), lambda i: (0, 0))],
        out_specs=pl.BlockSpec((ROWS, 128), lambda i: (i, 0)),
        scratch_shapes=[pltpu.VMEM((ROWS, 128), jnp.float32)],
    )(x, w)
"""
CALL = (
    "\n\ndef main():\n    return matmul(jnp.ones((1024, 512), jnp.bfloat16), jnp.ones((512, 128), jnp.bfloat16), 512)\n"
)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def notebook(*sources):
    """As Jupyter saves it. A cell of Markdown comes first, so the sources are cells 2, 3 and so on."""
    output = {"name": "stdout", "output_type": "stream", "text": ["größe 1.50\n"]}
    cells = [{"cell_type": "markdown", "id": "title", "metadata": {}, "source": ["# Kernels in pallas"]}]
    for number, source in enumerate(sources):
        cell = {"cell_type": "code", "execution_count": number, "id": f"c{number}", "metadata": {"tags": ["a"]}}
        cells.append({**cell, "outputs": [output], "source": source.rstrip("\n").splitlines(keepends=True)})
    content = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"
