"""The calls that are tried on every backend: one row of the table each.

In a call, `x` and `y` are operands of the dtype and shape under test, `i` holds integers of that shape, `s` is a traced
integer and `key` a raw random key.
"""

from __future__ import annotations

from typing import NamedTuple


class Probe(NamedTuple):
    function: str
    call: str
    when: str = ""  # What must be known of a call before this row applies to it.
    noop: str = ""  # The same function with arguments that leave it nothing to do.
    refusal: str = ""  # An error, besides a missing primitive, that no shape avoids.
    dtype: str = ""  # The only dtype that the row speaks of.

    @property
    def key(self) -> tuple[str, str, str]:
        return self.function, self.when, self.call


def each(module: str, names: str, arguments: str, noop: str = "", **fields: str) -> list[Probe]:
    functions = [f"{module}.{name}" for name in names.split()]
    return [Probe(f, f"{f}({arguments})", noop=noop and f"{f}({noop})", **fields) for f in functions]


GATHER = "Only take_along_axis-like|Shape mismatch in input, indices|Only 2D gather|Unsupported gather"
STRIDE = f"expected strides to be confined|Strides are not supported|{GATHER}"
TOP_K = "is_stable=True is not supported"
INDEX_DTYPE = "Unsupported combination of input dtype|Only float32 is supported"
MASKS = {"dtype": "bool", "refusal": "dynamic_slice does not support bool"}
IOTA = "must be vector of integer"
SEARCH = "Only take_along_axis-like gathers|not a fori_loop index"

ELEMENTWISE = [
    *each("jnp", "abs sign sqrt cbrt square reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan tanh", "x"),
    *each("jnp", "arcsin arccos arctan sinh cosh arcsinh arccosh arctanh asin acos atan asinh acosh atanh i0", "x"),
    *each("jnp", "floor ceil round around rint trunc isnan isinf isfinite nan_to_num", "x"),
    *each("jnp", "arctan2 atan2 hypot logaddexp logaddexp2 nextafter maximum minimum float_power", "x, y"),
    *each("jnp", "floor_divide", "x, y", when="floats", dtype="float32"),
    *each("jnp", "power pow", "x, 0.5", when="real exponent"),
    *each("jnp", "bitwise_count", "i"),
    *each("lax", "sqrt rsqrt cbrt logistic expm1 log1p tan asin acos atan sinh cosh asinh acosh atanh", "x"),
    *each("lax", "floor ceil round is_finite erf erfc erf_inv lgamma digamma bessel_i0e bessel_i1e", "x"),
    *each("lax", "stop_gradient optimization_barrier", "x"),
    *each("lax", "atan2 pow nextafter igamma igammac polygamma zeta", "x, y"),
    *each("lax", "population_count clz", "i"),
    *each("lax", "reduce_precision", "x, 8, 7"),
    *each("jax.nn", "relu relu6 silu sigmoid softplus log_sigmoid leaky_relu elu selu celu mish squareplus", "x"),
    *each("jax.nn", "gelu", "x, approximate=False", when="exact"),
    *each("jax.nn", "gelu", "x", when="approximate"),
    *each("jax.scipy.special", "erf erfc erfinv gammaln digamma i0 i0e i1 i1e expit", "x"),
    *each("jax.scipy.special", "ndtr log_ndtr", "x", refusal="Not implemented: accuracy"),
    *each("jax.scipy.special", "betaln gammainc gammaincc xlog1py", "x, y"),
    *each("jax.scipy.stats.norm", "cdf logcdf", "x", refusal="Not implemented: accuracy"),
]

ALONG_AN_AXIS = [
    *each("jnp", "max min mean prod nanprod", "x, axis=-1", noop="x, axis=()"),
    *each("jnp", "any all", "x > 0, axis=-1", noop="x > 0, axis=()"),
    *each("jnp", "allclose array_equal", "x, y"),
    *each("jnp", "sum", "x, axis=-1", when="unsigned", dtype="uint32", refusal="Reductions over unsigned integers"),
    *each("jnp", "argmax argmin", "x, axis=-1", when="integers", dtype="int32", refusal=INDEX_DTYPE),
    *each("jnp", "argmax argmin", "x, axis=-1", when="booleans", dtype="bool", refusal=INDEX_DTYPE),
    *each("jnp", "argmax argmin nanargmax nanargmin", "x, axis=-1"),
    *each("jnp", "cumsum cumprod cumulative_sum cumulative_prod nancumsum nancumprod", "x, axis=-1"),
    *each("jnp", "sort argsort median nanmedian diff", "x, axis=-1"),
    *each("jnp", "quantile percentile nanquantile", "x, 0.5, axis=-1"),
    *each("jnp", "partition argpartition", "x, 0", refusal=TOP_K),
    *each("jnp.linalg", "norm", "x, axis=-1", when="default norm"),
    *each("lax", "cumsum cumprod cummax cummin cumlogsumexp", "x, axis=x.ndim - 1"),
    *each("lax", "argmax argmin", "x, x.ndim - 1, jnp.int32"),
    *each("lax", "sort", "x"),
    *each("lax", "sort_key_val", "x, i"),
    *each("lax", "top_k", "x, 1", when="stable", refusal=TOP_K),
    *each("lax", "top_k", "x, 1, is_stable=False", when="unstable"),
    *each("lax", "approx_max_k approx_min_k", "x, 1", refusal="is_max_k=False"),
    *each("lax", "associative_scan", "jnp.add, x, axis=-1", refusal=f"Invalid type|{STRIDE}"),
    *each("jax.nn", "softmax log_softmax glu", "x"),
    *each("jax.nn", "logsumexp", "x, axis=-1"),
    *each("jax.scipy.special", "logsumexp", "x, axis=-1"),
    *each("jnp.fft", "fft ifft rfft fft2", "x", refusal="Invalid type|complex"),
]

REARRANGING = [
    *each("jnp", "flip", "x, axis=-1", noop="x, axis=()"),
    *each("jnp", "fliplr flipud", "x"),
    *each("jnp", "rot90", "x", noop="x, 0"),
    *each("lax", "rev", "x, (x.ndim - 1,)", noop="x, ()"),
    *each("jnp", "transpose", "x", noop="x, (0, 1)"),
    *each("lax", "transpose", "x, (1, 0)", noop="x, (0, 1)"),
    *each("jnp", "swapaxes moveaxis", "x, 0, -1", noop="x, 1, -1"),
    *each("jnp", "matrix_transpose diag diagonal", "x"),
    *each("jnp", "roll", "x, s, axis=-1", when="traced shift"),
    *each("jnp", "roll", "x, 1, axis=-1", noop="x, 0, axis=-1"),
    *each("jnp", "pad", "x, 32, mode='reflect'", when="mirrored", noop="x, 0, mode='reflect'"),
    *each("jnp", "pad", "x, 32", when="constant", noop="x, 0"),
    *each("lax", "pad", "x, x.dtype.type(0), [(0, 64, 0)] * x.ndim", noop="x, 0.0, [(0, 0, 0)] * 2"),
    *each("jnp", "tile", "x, 2", noop="x, 1"),
    *each("jnp", "concatenate", "[x, y]", noop="[x]"),
    *each("jnp", "stack", "[x, y], axis=-1", noop="[x], axis=-1"),
    *each("jnp", "split array_split", "x, 2", noop="x, 1"),
    *each("jnp", "unstack", "x[None]"),
    *each("jnp", "take", "x, i, axis=0", refusal=GATHER),
    *each("jnp", "take_along_axis", "x, i, axis=-1"),
    *each("lax", "slice", "x, (0, 0), (x.shape[0] // 2, x.shape[1])", noop="x, (0, 0), x.shape"),
    *each("lax", "slice_in_dim", "x, 0, x.shape[0] // 2", noop="x, 0, x.shape[0]"),
    *each("lax", "index_in_dim", "x, 0, axis=-1"),
    *each("lax", "dynamic_slice", "x, (s,) * x.ndim, (1,) * x.ndim", "x, (0, 0), x.shape", when="booleans", **MASKS),
    *each("lax", "dynamic_slice_in_dim", "x, s, 1, axis=-1", "x, 0, x.shape[0]", when="booleans", **MASKS),
    *each("lax", "dynamic_index_in_dim", "x, s, axis=-1", when="booleans", **MASKS),
    *each("lax", "dynamic_slice", "x, (s,) * x.ndim, (1,) * x.ndim", noop="x, (0, 0), x.shape"),
    *each("lax", "dynamic_slice_in_dim", "x, s, 1, axis=-1", noop="x, 0, x.shape[0]"),
    *each("lax", "dynamic_index_in_dim", "x, s, axis=-1"),
    *each("lax", "dynamic_update_slice", "x, y, (s,) * x.ndim", noop="x, y, (0, 0)"),
    *each("lax", "dynamic_update_slice_in_dim dynamic_update_index_in_dim", "x, y, s, 0", noop="x, y, 0, 0"),
    *each("jnp", "put_along_axis", "x, i, y, axis=-1, inplace=False"),
    *each("jax.ops", "segment_sum segment_max", "x.ravel(), i.ravel(), 128"),
    *each("jnp", "bincount", "i.ravel(), length=128"),
    *each("jnp", "nonzero flatnonzero unique", "x, size=128"),
    *each("jnp", "searchsorted", "x.ravel(), y.ravel()", when="default method", refusal=SEARCH),
    *each("jnp", "interp", "x, y.ravel(), y.ravel()", refusal=SEARCH),
    *each("jnp", "convolve", "x.ravel(), y.ravel()"),
]

MATRICES = [
    *each("jnp", "dot matmul inner", "x, y"),
    *each("jnp", "tensordot", "x, y, 1"),
    *each("jnp", "einsum", "'ij,jk->ik', x, y", when="product"),
    *each("lax", "dot", "x, y"),
    *each("lax", "dot_general", "x, y, (((1,), (0,)), ((), ()))"),
    *each("pl", "dot", "x, y"),
    *each("jnp.linalg", "inv cholesky qr svd eigh slogdet pinv", "x"),
    *each("jnp.linalg", "det", "x", when="large matrix"),
    *each("jnp.linalg", "solve", "x, y"),
    *each("jax.scipy.linalg", "solve_triangular", "x, y"),
    *each("lax.linalg", "triangular_solve", "x, y"),
    *each("lax.linalg", "cholesky", "x"),
    *each("lax", "conv", "x[None, None], y[None, None], (1, 1), 'SAME'"),
    *each("lax", "conv_general_dilated", "x[None, None], y[None, None], (1, 1), 'SAME'"),
    *each("lax", "reduce_window", "x, 0.0, lax.add, (2, 2), (2, 2), 'VALID'"),
    *each("lax", "ragged_dot", "x, y[None], s[None]"),
]

RANDOM = [
    *each("jax.random", "key PRNGKey", "s"),
    *each("jax.random", "split", "key"),
    *each("jax.random", "fold_in", "key, s"),
    *each("jax.random", "uniform normal bits gumbel exponential", "key, (64, 64)"),
    *each("jax.random", "bernoulli", "key, 0.5, (64, 64)"),
    *each("jax.random", "randint", "key, (64, 64), 0, 10"),
    *each("jax.random", "truncated_normal", "key, -2, 2, (64, 64)"),
    *each("jax.random", "categorical permutation", "key, x"),
    *each("jax.random", "choice", "key, 128, (128,)"),
]

INDEXING = [
    Probe("array[]", "x[..., 0]", "integer"),
    Probe("array[]", "x[..., -1]", "negative integer"),
    Probe("array[]", "x[..., s]", "traced integer"),
    Probe("mask[]", "x[..., s]", "traced integer", **MASKS),
    Probe("array[]", "x[:32]", "slice", noop="x[:64]"),
    Probe("array[]", "x[..., ::2]", "stride", refusal=STRIDE),
    Probe("array[]", "x[..., ::-1]", "reversal"),
    Probe("array[]", "x[i]", "index array", refusal=GATHER),
    *(
        Probe(f"array.at[].{method}", f"x.at[..., 0].{method}(1)", noop=f"x.at[...].{method}(y)")
        for method in ("set", "add", "subtract", "multiply", "max", "min")
    ),
    Probe("jnp.arange", "jnp.arange(128, dtype=jnp.float32)", "floating range", refusal=IOTA),
    Probe("jnp.linspace", "jnp.linspace(0, 1, 128)", "floating range", refusal=IOTA),
    Probe("lax.iota", "lax.iota(jnp.float32, 128)", "floating range", refusal=IOTA),
    Probe("lax.broadcasted_iota", "lax.broadcasted_iota(jnp.float32, (64, 64), 1)", "floating range", refusal=IOTA),
]

PROBES = [*ELEMENTWISE, *ALONG_AN_AXIS, *REARRANGING, *MATRICES, *RANDOM, *INDEXING]
