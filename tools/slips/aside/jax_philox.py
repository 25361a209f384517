# package: jax
# kernels: jax/experimental/pallas/ops/tpu/random/philox.py
# target: tpu
import jax.numpy as jnp
from jax.experimental.pallas.ops.tpu.random import philox


def test_kernel():
    key = jnp.ones((2,), jnp.uint32)
    bits = philox.philox_4x32_kernel(key, (3, 320, 1024), (3, 320, 1024), (64, 256), offset=7)
    halves = philox.philox_4x32_count(key, (500, 768), fuse_output=False)
    return bits, halves
