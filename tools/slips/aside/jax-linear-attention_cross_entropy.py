# package: jax-linear-attention
# kernels: jla/ops/mosaic_gpu/linear_cross_entropy.py
# target: mosaic-gpu
import jax.numpy as jnp
from jla.ops.mosaic_gpu import linear_cross_entropy


def test_kernel():
    hidden = jnp.ones((768, 320), jnp.bfloat16)
    weight = jnp.ones((2560, 320), jnp.bfloat16)
    targets = jnp.zeros((768,), jnp.int32)
    return linear_cross_entropy._forward(hidden, weight, targets, label_smoothing=0.1, vocab=2500)
