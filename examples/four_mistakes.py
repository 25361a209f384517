"""Four kernels with one mistake each. Run `flake8 examples` to see them."""

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jax.experimental.pallas import tpu as pltpu

BLOCK = 128


def relu(x):
    """Stream x through VMEM in tiles."""
    tile = pl.BlockSpec((BLOCK, 128), lambda i: (i, 0))

    def body(x_ref, o_ref):
        return jnp.maximum(x_ref[...], 0.0)

    def kernel(x_hbm, o_hbm):
        pltpu.emit_pipeline(
            body,
            grid=(pl.cdiv(x_hbm.shape[0], BLOCK),),
            in_specs=[tile],
            out_specs=[tile],
        )(x_hbm, o_hbm)

    hbm = pl.BlockSpec(memory_space=pl.ANY)
    out = jax.ShapeDtypeStruct(x.shape, x.dtype)
    return pl.pallas_call(kernel, out, in_specs=[hbm], out_specs=hbm)(x)


def powers(x):
    """Stack x, x**2, x**3 and x**4."""

    def kernel(x_ref, o_ref):
        def step(power, _):
            return power * x_ref[...], power

        _, stacked = jax.lax.scan(step, x_ref[...], length=4)
        o_ref[...] = stacked

    out = jax.ShapeDtypeStruct((4, *x.shape), x.dtype)
    return pl.pallas_call(kernel, out)(x)


def row_numbers():
    """Fill a tile with the number of each row, on a Hopper GPU."""

    def kernel(o_ref):
        o_ref[...] = jax.lax.broadcasted_iota(jnp.int32, (64, 64), 0)

    return plgpu.kernel(
        kernel,
        out_type=jax.ShapeDtypeStruct((64, 64), jnp.int32),
        compiler_params=plgpu.CompilerParams(
            lowering_semantics=plgpu.LoweringSemantics.Lane
        ),
    )()


def double(x):
    """Double x, a block of rows at a time."""

    def kernel(x_ref, o_ref):
        o_ref[...] = x_ref[...] * 2

    rows = pl.BlockSpec((BLOCK, 128), lambda i: (i, 0))
    return pl.pallas_call(
        kernel,
        out_shape=jax.ShapeDtypeStruct(x.shape, x.dtype),
        grid=(x.shape[0] // BLOCK + 1,),
        in_specs=[rows],
        out_specs=rows,
    )(x)
