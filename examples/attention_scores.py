"""A forgotten transpose. The test at the end gives the kernel its sizes."""

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl


def scores_kernel(q_ref, k_ref, o_ref):
    q, k = q_ref[...], k_ref[...]
    o_ref[...] = jnp.dot(q, k, preferred_element_type=jnp.float32)


def scores(q, k, block_q, block_k):
    return pl.pallas_call(
        scores_kernel,
        out_shape=jax.ShapeDtypeStruct((len(q), len(k)), jnp.float32),
        grid=(len(q) // block_q, len(k) // block_k),
        in_specs=[
            pl.BlockSpec((block_q, q.shape[1]), lambda i, j: (i, 0)),
            pl.BlockSpec((block_k, k.shape[1]), lambda i, j: (j, 0)),
        ],
        out_specs=pl.BlockSpec((block_q, block_k), lambda i, j: (i, j)),
    )(q, k)


def test_scores():
    x = jnp.ones((1024, 128), jnp.bfloat16)
    scores(x, x, block_q=256, block_k=512)
