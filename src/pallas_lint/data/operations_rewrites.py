"""What to write in place of an operation that a backend cannot lower."""

from __future__ import annotations

from pallas_lint.settings import BACKENDS, MOSAIC_GPU, TPU, TRITON

# Functions, the backends on which the formula lowers, and the formula in terms of the first argument.
FORMULAS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("jnp.expm1 lax.expm1", BACKENDS, "jnp.exp({x}) - 1"),
    ("jnp.log1p lax.log1p", BACKENDS, "jnp.log(1 + {x})"),
    ("jnp.sqrt lax.sqrt", BACKENDS, "1 / lax.rsqrt({x})"),
    ("jnp.cbrt lax.cbrt", BACKENDS, "jnp.sign({x}) * jnp.exp(jnp.log(jnp.abs({x})) / 3)"),
    ("jnp.tan lax.tan", BACKENDS, "jnp.sin({x}) / jnp.cos({x})"),
    ("jnp.sinh lax.sinh", BACKENDS, "(jnp.exp({x}) - jnp.exp(-{x})) / 2"),
    ("jnp.cosh lax.cosh", BACKENDS, "(jnp.exp({x}) + jnp.exp(-{x})) / 2"),
    ("jnp.arctanh jnp.atanh lax.atanh", BACKENDS, "jnp.log((1 + {x}) / (1 - {x})) / 2"),
    ("jnp.arcsinh jnp.asinh lax.asinh", (TPU,), "jnp.log({x} + jnp.sqrt({x} * {x} + 1))"),
    ("jnp.isfinite lax.is_finite", BACKENDS, "jnp.abs({x}) < jnp.inf"),
    ("jnp.floor lax.floor", (MOSAIC_GPU,), "jnp.round({x}) - jnp.where(jnp.round({x}) > {x}, 1.0, 0.0)"),
    ("jnp.ceil lax.ceil", (MOSAIC_GPU,), "jnp.round({x}) + jnp.where(jnp.round({x}) < {x}, 1.0, 0.0)"),
    ("jax.nn.relu", BACKENDS, "jnp.maximum({x}, 0)"),
    ("jax.nn.relu6", BACKENDS, "jnp.minimum(jnp.maximum({x}, 0), 6)"),
    ("jax.nn.elu jax.nn.celu", BACKENDS, "jnp.where({x} > 0, {x}, jnp.exp({x}) - 1)"),
    ("jax.nn.softplus", BACKENDS, "jnp.maximum({x}, 0) + jnp.log(1 + jnp.exp(-jnp.abs({x})))"),
    ("jax.nn.log_sigmoid", BACKENDS, "jnp.minimum({x}, 0) - jnp.log(1 + jnp.exp(-jnp.abs({x})))"),
)

_PRODUCTS = "jnp.dot jnp.matmul jnp.inner jnp.tensordot jnp.einsum lax.dot lax.dot_general pl.dot"
_CUMULATIVE_SUMS = "jnp.cumsum jnp.cumulative_sum lax.cumsum"
_SELECTIONS = "lax.top_k lax.approx_max_k jnp.partition jnp.argpartition"
_SLICES = "lax.slice lax.slice_in_dim lax.index_in_dim"
_DYNAMIC_SLICES = "lax.dynamic_slice lax.dynamic_slice_in_dim lax.dynamic_index_in_dim"
_UPDATES = "lax.dynamic_update_slice lax.dynamic_update_slice_in_dim lax.dynamic_update_index_in_dim"
_ARRAY_UPDATES = " ".join(f"array.at[].{method}" for method in ("set", "add", "subtract", "multiply", "max", "min"))

ADVICE: tuple[tuple[str, tuple[str, ...], str], ...] = (
    (_CUMULATIVE_SUMS, (TPU,), "multiply by a triangular matrix of ones, or keep a running total in a loop"),
    (_PRODUCTS, (MOSAIC_GPU,), "use `plgpu.wgmma` (Hopper) or `plgpu.tcgen05_mma` (Blackwell)"),
    (_SELECTIONS, (TPU, TRITON), "take `jnp.argmax` k times, masking each winner"),
    (f"{_SLICES} {_DYNAMIC_SLICES}", BACKENDS, "index the Ref that holds it, with `pl.ds(start, size)` for a window"),
    (f"{_UPDATES} {_ARRAY_UPDATES}", BACKENDS, "store into a Ref, or select with `jnp.where` on an iota mask"),
    ("jnp.take jnp.take_along_axis", (TRITON,), "index the Ref with the array of indices"),
    ("jnp.round jnp.around jnp.rint lax.round", (TRITON,), "`jnp.floor(x + 0.5)` lowers, but rounds halves up"),
    ("jnp.floor_divide", (TRITON,), "write `jnp.floor(x / y)`"),
    ("jnp.any", (TRITON,), "cast the mask to int32 and take its `jnp.max`"),
    ("jnp.all", (TRITON,), "cast the mask to int32 and take its `jnp.min`"),
    ("jnp.prod", BACKENDS, "for positive values write `jnp.exp(jnp.sum(jnp.log(x)))`"),
    ("jnp.power jnp.pow lax.pow", (MOSAIC_GPU,), "use an integer exponent, or `jnp.exp(y * jnp.log(x))` for x > 0"),
    ("jnp.sum", (TPU,), "cast the values to int32 first"),
    ("jnp.argmax jnp.argmin", (TPU,), "cast the values to float32 first"),
    ("jnp.roll", (TPU,), "`pltpu.roll` takes a traced shift"),
    ("jnp.tile", (TRITON, MOSAIC_GPU), "broadcast along a new axis and reshape"),
    ("jnp.pad lax.pad", (TRITON,), "load a larger window with `mask=` and `other=`"),
    ("jnp.transpose lax.transpose jnp.swapaxes", (MOSAIC_GPU,), "transpose the Ref with `ref.transpose((1, 0))`"),
    ("jax.nn.gelu", BACKENDS, "the default `approximate=True` lowers"),
    ("jax.nn.logsumexp jax.scipy.special.logsumexp", (MOSAIC_GPU,), "subtract the maximum and sum the exponentials"),
    ("jax.random.split", (TPU,), "derive keys with `jax.random.fold_in`"),
    ("jax.random.randint", (TPU,), "scale `jax.random.uniform` and cast it"),
    ("lax.stop_gradient", BACKENDS, "remove the call"),
)


def rewrite(function: str, backend: str, operand: str = "x") -> str:
    """Advice for `function` on `backend`. `operand` is the name of its first argument."""
    for functions, backends, formula in FORMULAS:
        if backend in backends and function in functions.split():
            return f"write `{formula.format(x=operand)}`"
    for functions, backends, advice in ADVICE:
        if backend in backends and function in functions.split():
            return advice
    if function.startswith("jax.random."):
        return "draw the random numbers outside the kernel and pass them in"
    return "compute it outside the kernel"
