# package: tokamax
# kernels: tokamax/_src/ops/experimental/fused_moe_decode/fused_moe_decode_kernel.py
# target: tpu
import jax
import jax.numpy as jnp
from tokamax._src.ops.experimental.fused_moe_decode import fused_moe_decode_kernel


def per_rank():
    return fused_moe_decode_kernel.fused_moe_decode(
        rank=jax.lax.axis_index("tp").reshape(1),
        hidden=jnp.ones((48, 1024), jnp.bfloat16),
        w1=jnp.ones((5, 1024, 768), jnp.float8_e4m3fn),
        w2=jnp.ones((5, 384, 1024), jnp.float8_e4m3fn),
        w1_scale=jnp.ones((5, 1, 1, 768), jnp.float32),
        w2_scale=jnp.ones((5, 1, 1, 1024), jnp.float32),
        shared_w1=jnp.ones((1024, 256), jnp.float8_e4m3fn),
        shared_w1_scale=jnp.ones((1, 256), jnp.float32),
        shared_w2=jnp.ones((128, 1024), jnp.float8_e4m3fn),
        shared_w2_scale=jnp.ones((1, 1024), jnp.float32),
        shared_gate_weight=jnp.ones((1024, 1), jnp.bfloat16),
        topk_weights=jnp.ones((48, 2), jnp.float32),
        topk_ids=jnp.zeros((48, 2), jnp.int32),
        n_ranks=4,
        num_buffers=3,
    )


def test_kernel():
    device = jax.sharding.get_abstract_mesh().abstract_device
    mesh = jax.sharding.AbstractMesh((4,), ("tp",), (jax.sharding.AxisType.Auto,), abstract_device=device)
    with jax.sharding.use_abstract_mesh(mesh):
        return jax.shard_map(per_rank, mesh=mesh, in_specs=(), out_specs=jax.P(), check_vma=False)()
