# package: jax
# kernels: jax/experimental/pallas/ops/gpu/transposed_ragged_dot_mgpu.py
# target: mosaic-gpu
from unittest import mock

import jax.numpy as jnp
from jax.experimental.pallas.ops.gpu import transposed_ragged_dot_mgpu


def test_kernel():
    lhs = jnp.ones((1280, 384), jnp.bfloat16)
    rhs = jnp.ones((1280, 768), jnp.bfloat16)
    group_sizes = jnp.full((5,), 256, jnp.int32)
    with mock.patch("jax.devices", return_value=[mock.Mock(core_count=132)]):
        return transposed_ragged_dot_mgpu.transposed_ragged_dot(
            lhs,
            rhs,
            group_sizes=group_sizes,
            block_m=128,
            block_n=192,
            block_k=64,
            max_concurrent_steps=3,
            grid_block_n=2,
        )
