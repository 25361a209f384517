# package: tokamax
# kernels: tokamax/_src/ops/masked_dense_mla/scatter_utils.py
# target: tpu
import jax.numpy as jnp
from tokamax._src.ops.masked_dense_mla import scatter_utils


def test_kernel():
    cache = jnp.zeros((20, 64, 4, 128), jnp.uint8)
    tokens = jnp.ones((600, 512), jnp.uint8)
    rows = jnp.arange(600, dtype=jnp.int32)
    return scatter_utils.scatter_rows(cache, tokens, rows)
