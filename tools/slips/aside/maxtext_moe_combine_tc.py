# package: maxtext
# kernels: maxtext/kernels/moe_combine_tc.py
# target: tpu
import jax
import jax.numpy as jnp
from maxtext.kernels import moe_combine_tc


def test_kernel():
    x = jnp.ones((1280, 384), jnp.bfloat16)
    sort_idx = jnp.arange(1280, dtype=jnp.int32)
    weights = jnp.ones((640, 2), jnp.bfloat16)
    group_sizes = jnp.full((4,), 320, jnp.int32)

    def combine(x, weights):
        return moe_combine_tc.combine(x, sort_idx, weights, group_sizes, block_tokens=128)

    out, backward = jax.vjp(combine, x, weights)
    return out, backward(out)
