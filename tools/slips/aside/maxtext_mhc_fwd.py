# package: maxtext
# kernels: maxtext/kernels/mhc/mhc_kernels_fwd.py
# target: tpu
import jax.numpy as jnp
from maxtext.kernels.mhc import common, mhc_kernels_fwd


def test_kernel():
    x = jnp.ones((3, 320, 4, 640), jnp.bfloat16)
    permutations = jnp.ones((24, 4, 4), jnp.bfloat16)
    weights = common.MhcWeights(
        norm_scale=jnp.ones((2560,), jnp.bfloat16),
        pre_alpha=jnp.ones((2560, 4), jnp.bfloat16),
        pre_bias=jnp.zeros((4,), jnp.bfloat16),
        pre_scale=jnp.ones((1,), jnp.bfloat16),
        post_alpha=jnp.ones((2560, 4), jnp.bfloat16),
        post_bias=jnp.zeros((4,), jnp.bfloat16),
        post_scale=jnp.ones((1,), jnp.bfloat16),
        res_alpha=jnp.ones((2560, 24), jnp.bfloat16),
        res_bias=jnp.zeros((24,), jnp.bfloat16),
        res_scale=jnp.ones((1,), jnp.bfloat16),
    )
    config = common.MhcKernelConfig(block_size=64)
    (layer_input, (streams, h_post, residual)), _ = mhc_kernels_fwd.pre_fwd(x, weights, permutations, config)
    return mhc_kernels_fwd.post_fwd(layer_input, streams, h_post, residual, config)
