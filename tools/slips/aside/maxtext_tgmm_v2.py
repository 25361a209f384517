# package: maxtext
# kernels: maxtext/kernels/megablox/pallas_mosaic_tpu_v2_tgmm_kernel.py
# target: tpu
import jax.numpy as jnp
from maxtext.kernels.megablox import pallas_mosaic_tpu_v2_gmm_kernel as gmm
from maxtext.kernels.megablox import pallas_mosaic_tpu_v2_tgmm_kernel as tgmm


def test_kernel():
    lhs = jnp.ones((1280, 768), jnp.bfloat16)
    rhs = jnp.ones((1280, 2048), jnp.bfloat16)
    group_sizes = jnp.full((5,), 256, jnp.int32)
    tiles = gmm.TileSizes(tile_m=128, tile_k=256, tile_n=512)
    return tgmm.tgmm_v2(lhs, rhs, group_sizes, 5, tile_info=tiles, preferred_element_type=jnp.bfloat16)
