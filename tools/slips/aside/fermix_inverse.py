# package: fermix
# kernels: fermix/_inverse.py
# target: triton
import jax.numpy as jnp
from fermix import _inverse
from fermix._field import Field


def test_kernel():
    a = jnp.ones((3, 64, 64), jnp.float32)
    return _inverse._lu_parts((a,), 64, Field(a.dtype), "ieee", False, block=32)
