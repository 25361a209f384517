# package: jax-linear-attention
# kernels: jla/ops/mosaic_gpu/mamba1.py
# target: mosaic-gpu
import jax.numpy as jnp
from jla.ops.mosaic_gpu import mamba1


def test_kernel():
    c = jnp.ones((2, 160, 4), jnp.float32)
    b = jnp.ones((2, 160, 4), jnp.float32)
    u = jnp.ones((2, 160, 768), jnp.bfloat16)
    dt = jnp.ones((2, 160, 768), jnp.bfloat16)
    a = jnp.full((768, 4), -1.0, jnp.float32)
    return mamba1.mamba1(c, b, u, dt, a, dt_softplus=True, output_final_state=True)
