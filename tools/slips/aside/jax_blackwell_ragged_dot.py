# package: jax
# kernels: jax/experimental/pallas/ops/gpu/blackwell_ragged_dot_mgpu.py
# target: mosaic-gpu
# device: NVIDIA B200
from unittest import mock

import jax.numpy as jnp
from jax.experimental.pallas.ops.gpu import blackwell_matmul_mgpu, blackwell_ragged_dot_mgpu


def test_kernel():
    a = jnp.ones((1280, 448), jnp.bfloat16)
    b = jnp.ones((5, 448, 1536), jnp.bfloat16)
    group_sizes = jnp.full((5,), 256, jnp.int32)
    config = blackwell_ragged_dot_mgpu.TuningConfig(
        tile_m=128,
        tile_n=128,
        tile_k=64,
        max_concurrent_steps=3,
        collective=True,
        grid_tile_width=2,
        grid_minor_dim=blackwell_matmul_mgpu.MatmulDimension.N,
        epilogue_tile_n=32,
    )
    with mock.patch("jax.local_devices", return_value=[mock.Mock(core_count=148)]):
        return blackwell_ragged_dot_mgpu.ragged_dot_kernel(a, b, group_sizes, config)
