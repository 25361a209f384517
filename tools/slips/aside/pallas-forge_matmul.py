# package: pallas-forge
# kernels: pallas_forge/kernels/matmul.py
# target: tpu
from unittest import mock

import jax.numpy as jnp
from pallas_forge.kernels import matmul


def test_kernel():
    x = jnp.ones((320, 768), jnp.bfloat16)
    w = jnp.ones((768, 1280), jnp.bfloat16)
    with mock.patch("pallas_forge._compat.is_tpu_available", return_value=True):
        return matmul.tiled_matmul(x, w, block_m=64, block_k=384, block_n=128)
