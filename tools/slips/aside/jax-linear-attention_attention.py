# package: jax-linear-attention
# kernels: jla/ops/mosaic_gpu/attention.py
# target: mosaic-gpu
import jax.numpy as jnp
from jla.ops.mosaic_gpu import attention


def test_kernel():
    q = jnp.ones((3, 640, 8, 128), jnp.bfloat16)
    k = jnp.ones((3, 640, 2, 128), jnp.bfloat16)
    v = jnp.ones((3, 640, 2, 128), jnp.bfloat16)
    segments = jnp.zeros((3, 640), jnp.int32)
    runs = jnp.zeros((3, 4, 640), jnp.int32)
    sinks = jnp.zeros((2, 8, 64), jnp.float32)
    config = attention._Config(scale=0.125, window=None, has_segments=False)
    return attention._forward(q, k, v, segments, runs, sinks, config)
