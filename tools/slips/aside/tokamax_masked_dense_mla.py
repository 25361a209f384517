# package: tokamax
# kernels: tokamax/_src/ops/masked_dense_mla/pallas_mosaic_tpu_kernel.py
# target: tpu
import jax.numpy as jnp
from tokamax._src.ops.masked_dense_mla import pallas_mosaic_tpu_kernel


def test_kernel():
    q = jnp.ones((48, 16, 576), jnp.bfloat16)
    cache_nope = jnp.zeros((20, 128, 4, 128), jnp.uint8)
    cache_rope = jnp.zeros((20, 32, 4, 128), jnp.uint8)
    kv_lens = jnp.full((3,), 700, jnp.int32)
    topk_indices = jnp.zeros((48, 1024), jnp.int32)
    page_indices = jnp.arange(18, dtype=jnp.int32)
    cu_q_lens = jnp.array([0, 1, 20, 48], jnp.int32)
    distribution = jnp.array([1, 1, 3], jnp.int32)
    return pallas_mosaic_tpu_kernel.masked_dense_ragged_paged_attention(
        q,
        cache_nope,
        cache_rope,
        kv_lens,
        topk_indices,
        page_indices,
        cu_q_lens,
        distribution,
        num_kv_pages_per_block=2,
        num_queries_per_block=8,
    )
