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
            "copy conj real",
            lax="neg abs sign square bitwise_not floor ceil round stop_gradient integer_pow population_count clz",
            nn="relu relu6",
            pl="reciprocal",
            pltpu="reciprocal",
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
            nn="sigmoid silu swish gelu tanh softplus log_sigmoid leaky_relu elu selu celu mish",
            special="erf erfc erfinv expit logit gammaln",
        ),
        (1, "float"),
    ),
    **dict.fromkeys(
        _names(
            jnp="add subtract multiply floor_divide mod remainder fmod power pow maximum minimum fmax fmin bitwise_and "
            "bitwise_or bitwise_xor left_shift right_shift bitwise_left_shift bitwise_right_shift",
            lax="add sub mul div rem max min pow bitwise_and bitwise_or bitwise_xor shift_left shift_right_logical "
            "shift_right_arithmetic",
        ),
        (2, "same"),
    ),
    **dict.fromkeys(_names(jnp="divide true_divide arctan2 hypot logaddexp copysign"), (2, "float")),
    **dict.fromkeys(
        _names(jnp="isnan isinf isneginf isposinf isfinite logical_not signbit", lax="is_finite"), (1, "bool")
    ),
    **dict.fromkeys(
        _names(
            jnp="equal not_equal less less_equal greater greater_equal logical_and logical_or logical_xor isclose",
            lax="eq ne lt le gt ge",
        ),
        (2, "bool"),
    ),
    **dict.fromkeys(_names(jnp="clip"), (3, "same")),
    **dict.fromkeys(_names(jnp="where"), (3, "select")),
}

# Functions along axes that keep their operand's shape, with the result's dtype as above and the default of `axis`.
ALONG_AXES: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(_names(jnp="flip roll", lax="rev", pltpu="roll"), ("same", None)),
    **dict.fromkeys(_names(lax="cumsum cumprod cummax cummin cumlogsumexp"), ("same", 0)),
    **dict.fromkeys(_names(jnp="cumsum cumprod"), ("sum", None)),
    **dict.fromkeys(_names(nn="softmax log_softmax standardize"), ("float", -1)),
    "jnp.sort": ("same", -1),
    "jnp.argsort": ("index", -1),
}
FLATTENS = frozenset(_names(jnp="cumsum cumprod sort argsort"))  # If `axis` is None.

# Elementwise functions with rules of their own for integers and weak types. They do keep a float's dtype.
FLOATS_ONLY = frozenset(name for name in [*ELEMENTWISE, *ALONG_AXES] if name.startswith("jax.")) | frozenset(
    _names(jnp="round rint nan_to_num log2 log10 sinc hypot logaddexp copysign")
)
# The "same" functions that count with int32 if all operands are bool.
COUNTS_BOOL = frozenset(
    _names(
        jnp="square power pow floor_divide mod remainder fmod left_shift right_shift "
        "bitwise_left_shift bitwise_right_shift"
    )
)

# The kinds of dtype that a function refuses, once its operands are promoted.
_REFUSING = {
    "bool int uint complex": _names(lax="floor ceil round cbrt erf erfc erf_inv lgamma digamma is_finite"),
    "bool int uint": _names(
        lax="exp exp2 expm1 log log1p sqrt rsqrt sin cos tan tanh logistic cumlogsumexp",
        nn="sigmoid silu swish",
    ),
    "bool uint": _names(lax="abs"),
    "bool float complex": _names(lax="population_count clz shift_left shift_right_logical shift_right_arithmetic"),
    "bool complex": _names(lax="rem"),
    "bool": _names(
        jnp="negative sign round subtract",
        lax="neg sign square integer_pow cumsum cumprod cummax cummin add sub mul div reduce_sum reduce_prod",
        nn="softmax log_softmax log_sigmoid",
    ),
    "float complex": _names(
        jnp="invert bitwise_not bitwise_and bitwise_or bitwise_xor left_shift right_shift "
        "bitwise_left_shift bitwise_right_shift",
        lax="bitwise_not bitwise_and bitwise_or bitwise_xor",
    ),
    "complex": _names(
        jnp="median signbit isneginf isposinf "
        "floor ceil trunc clip cbrt hypot copysign floor_divide mod remainder fmod",
        lax="lt le gt ge top_k",
        special="erf erfc erfinv gammaln",
    ),
}
REFUSED_KINDS = {name: kinds.split() for kinds, names in _REFUSING.items() for name in names}

# Reductions over `axis`, with the result's dtype as above; "sum" widens small integers, and "index" is int32.
REDUCTIONS: dict[str, str] = {
    **dict.fromkeys(_names(jnp="max min amax amin nanmax nanmin"), "same"),
    **dict.fromkeys(_names(lax="reduce_sum reduce_prod reduce_max reduce_min"), "same"),
    **dict.fromkeys(_names(jnp="sum prod nansum"), "sum"),
    **dict.fromkeys(_names(jnp="mean var std median nanmean", nn="logsumexp", special="logsumexp"), "float"),
    **dict.fromkeys(_names(jnp="any all"), "bool"),
    **dict.fromkeys(_names(jnp="argmax argmin count_nonzero"), "index"),
}

# Functions under `jnp`, `lax` and the like that give no array.
NOT_ARRAYS = frozenset(
    _names(
        jnp="issubdtype result_type promote_types can_cast isdtype isscalar iterable finfo iinfo "
        "array_repr array_str ndindex vectorize frompyfunc iscomplexobj isrealobj einsum_path save load printoptions",
        lax="dtype",
    )
)

# NumPy functions that hand a JAX array to its own method, and so do not convert it.
NUMPY_DEFERS = _words(
    "sum max min amax amin mean prod std var any all argmax argmin cumsum cumprod transpose swapaxes reshape squeeze "
    "round around take repeat argsort real imag"
)
NUMPY_CONVERTS = (
    _words(
        "array asarray dot matmul einsum outer tensordot concatenate stack vstack hstack zeros_like ones_like "
        "full_like empty_like broadcast_to expand_dims tile pad median arange linalg.norm tril triu roll sort"
    )
    | {name[4:] for name in ELEMENTWISE if name.startswith("jnp.")} - NUMPY_DEFERS
)

# Functions through which no gradient flows, or none to one of their results.
STOP_GRADIENTS = frozenset(
    _names(
        jnp="sign floor ceil round rint trunc argsort argpartition argwhere nonzero flatnonzero searchsorted digitize "
        "bincount floor_divide zeros_like ones_like empty_like full_like",
        lax="stop_gradient sign floor ceil round argmax argmin top_k approx_max_k bitcast_convert_type",
        nn="one_hot",
    )
)

# Functions whose shapes are not followed, but which give one array, and whose first argument must be one.
COMPUTES = frozenset(_names(jnp="vdot trace allclose array_equal kron"))
