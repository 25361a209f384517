"""Which array functions behave alike, by short name."""

from __future__ import annotations


def _names(**modules: str) -> list[str]:
    prefixes = {"nn": "jax.nn", "special": "jax.scipy.special"}
    return [f"{prefixes.get(module, module)}.{name}" for module, names in modules.items() for name in names.split()]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Elementwise functions: how many leading arguments are operands, and the result's dtype. That is "same" (the operands'
# promoted type), "float" (likewise, but integers become float32), "bool", or "select" (as "same", but for the first).
ELEMENTWISE: dict[str, tuple[int, str]] = {
    **dict.fromkeys(
        _names(
            jnp="negative positive abs absolute sign square invert bitwise_not round rint floor ceil trunc nan_to_num "
            "copy conj real tril triu flip roll sort cumsum cumprod",
            lax="neg abs sign square bitwise_not floor ceil round stop_gradient integer_pow population_count clz rev "
            "cumsum cumprod cummax cummin",
            nn="relu relu6",
            pl="reciprocal",
            pltpu="reciprocal roll",
            plgpu="layout_cast",
            pltriton="max_contiguous approx_tanh",
        ),
        (1, "same"),
    ),
    **dict.fromkeys(
        _names(
            jnp="exp exp2 expm1 log log2 log10 log1p sqrt cbrt sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh "
            "arccosh arctanh reciprocal sinc",
            lax="exp exp2 expm1 log log1p sqrt rsqrt cbrt sin cos tan tanh logistic erf erfc erf_inv lgamma digamma",
            nn="sigmoid silu swish gelu tanh softplus log_sigmoid leaky_relu elu selu celu mish softmax log_softmax",
            special="erf erfc erfinv expit logit gammaln",
        ),
        (1, "float"),
    ),
    **dict.fromkeys(
        _names(
            jnp="add subtract multiply floor_divide mod remainder fmod power pow maximum minimum fmax fmin bitwise_and "
            "bitwise_or bitwise_xor left_shift right_shift",
            lax="add sub mul div rem max min pow bitwise_and bitwise_or bitwise_xor shift_left shift_right_logical "
            "shift_right_arithmetic",
        ),
        (2, "same"),
    ),
    **dict.fromkeys(_names(jnp="divide true_divide arctan2 hypot logaddexp copysign"), (2, "float")),
    **dict.fromkeys(_names(jnp="isnan isinf isfinite logical_not signbit", lax="is_finite"), (1, "bool")),
    **dict.fromkeys(
        _names(
            jnp="equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor isclose",
            lax="eq ne lt le gt ge",
        ),
        (2, "bool"),
    ),
    **dict.fromkeys(_names(jnp="clip", lax="clamp"), (3, "same")),
    **dict.fromkeys(_names(jnp="where", lax="select"), (3, "select")),
}

# Elementwise functions with rules of their own for integers and weak types. They do keep a float's dtype.
FLOATS_ONLY = frozenset(name for name in ELEMENTWISE if name.startswith("jax.")) | frozenset(
    _names(jnp="round rint nan_to_num log2 log10 sinc hypot logaddexp copysign")
)
# The "same" functions whose result is bool if all operands are. The others count with integers then, or fail.
KEEPS_BOOL = frozenset(
    _names(
        jnp="bitwise_and bitwise_or bitwise_xor bitwise_not invert maximum minimum where tril triu flip roll copy",
        lax="bitwise_and bitwise_or bitwise_xor bitwise_not select",
        pltpu="roll",
        plgpu="layout_cast",
    )
)
# Functions that flatten their operand if `axis` is None, with the default of `axis`.
FLATTENS = {"jnp.cumsum": None, "jnp.cumprod": None, "jnp.sort": -1}
# Keywords that may come before an operand's, and are none.
OPTIONS = _words("axis dtype shift k decimals approx approximate dimensions shape new_dtype reverse stride stride_axis")

# Reductions over `axis`, with the result's dtype as above; "sum" widens small integers, and "index" is int32.
REDUCTIONS: dict[str, str] = {
    **dict.fromkeys(_names(jnp="max min amax amin nanmax nanmin"), "same"),
    **dict.fromkeys(_names(jnp="sum prod nansum"), "sum"),
    **dict.fromkeys(_names(jnp="mean var std median nanmean", nn="logsumexp", special="logsumexp"), "float"),
    **dict.fromkeys(_names(jnp="any all"), "bool"),
    **dict.fromkeys(_names(jnp="argmax argmin count_nonzero"), "index"),
}

# Functions under `jnp`, `lax` and the like that give no array.
NOT_ARRAYS = frozenset(
    _names(
        jnp="issubdtype result_type promote_types can_cast isdtype isscalar iterable finfo iinfo broadcast_shapes "
        "array_repr array_str ndindex vectorize frompyfunc iscomplexobj isrealobj einsum_path save load printoptions",
        lax="broadcast_shapes axis_size psum dtype",
    )
)

# NumPy functions that hand a JAX array to its own method, and so do not convert it.
NUMPY_DEFERS = _words(
    "sum max min amax amin mean prod std var any all argmax argmin cumsum cumprod transpose swapaxes reshape squeeze "
    "round around take repeat argsort real imag"
)
NUMPY_CONVERTS = _words(
    "array asarray dot matmul einsum outer tensordot concatenate stack vstack hstack zeros_like ones_like full_like "
    "empty_like broadcast_to expand_dims tile pad median arange linalg.norm"
) | {name[4:] for name in ELEMENTWISE if name.startswith("jnp.")} - NUMPY_DEFERS - {"flip"}
NUMPY_MAKES = _words("array asarray arange linspace zeros ones full eye tri empty identity")

# Functions through which no gradient flows, or none to one of their results.
STOP_GRADIENTS = frozenset(
    _names(
        jnp="sign floor ceil round rint trunc argsort argpartition argwhere nonzero flatnonzero searchsorted digitize "
        "bincount floor_divide zeros_like ones_like empty_like full_like",
        lax="stop_gradient sign floor ceil round argmax argmin top_k approx_max_k bitcast_convert_type",
        nn="one_hot",
    )
)

# Functions whose shapes are not followed, but whose first argument must be an array. SPLITS give several.
SPLITS = frozenset(_names(jnp="split array_split unstack", lax="top_k split"))
COMPUTES = SPLITS | frozenset(
    _names(
        jnp="take take_along_axis outer inner vdot tensordot moveaxis argsort diag diagonal trace diff allclose "
        "array_equal linalg.norm hstack vstack",
        lax="dynamic_slice dynamic_update_slice slice slice_in_dim dynamic_slice_in_dim dynamic_index_in_dim pad",
        nn="one_hot standardize",
    )
)
