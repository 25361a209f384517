# package: atomic-ops
# kernels: atomic_gdn2/fwd/cd_slim.py
# target: tpu
import jax.numpy as jnp
from atomic_gdn2.config import make_cfg
from atomic_gdn2.fwd import cd_slim


def test_kernel():
    tokens = jnp.ones((2, 5, 3, 128, 256), jnp.bfloat16)
    gates = jnp.zeros((2, 5, 3, 128, 256), jnp.float32)
    scores = jnp.ones((2, 5, 3, 128, 128), jnp.float32)
    state = jnp.zeros((2, 5, 256, 256), jnp.float32)
    return cd_slim.recompute_and_scan_slim(
        scores, tokens, tokens, tokens, tokens, tokens, gates, scores, 0.0625, state, make_cfg(interpret=False)
    )
