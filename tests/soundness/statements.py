"""Statements of a kernel: ways to compute a 2-D value `v`, to store it, and to put code under control flow."""

from soundness.choices import block, lines

_RIGHT = """
v * 2 + 1
jnp.exp(-v)
jnp.where(v > 1, v, 0.0)
v * np.float32(2).item()
v * math.sqrt(v.shape[-1])
v * np.sqrt(2.0).item()
v * int(np.prod(v.shape))
v * max(v.shape)
v[0] if v.ndim == 3 else v
v if jnp.issubdtype(v.dtype, jnp.floating) else v + 1
v.astype(jnp.bfloat16).astype(v.dtype)
v + jnp.zeros_like(v)
v + jnp.full(v.shape, 0.5)
sum(v * w for w in (1, 2))
functools.reduce(jnp.add, [v, v])
[v, v + 1][::-1][0]
{"a": v}["a"]
(lambda t, s=2: t * s)(v)
jax.tree.map(jnp.tanh, (v, v))[1]
v is not None and v
lax.fori_loop(0, 2, lambda _, t: t * 2, v)
lax.scan(lambda t, _: (t + 1, None), v, None, length=2)[0]
"""
_RIGHT_WITH_LAYOUTS = """
v - v.max(axis=1, keepdims=True)
v + v.sum(-1)[:, None]
v + np.sum(v, axis=0)[None]
v[:, :][...]
jnp.broadcast_to(v.sum(0), v.shape)
v + lax.broadcasted_iota(jnp.int32, v.shape, 1)
v + jnp.arange(v.shape[1]).astype(v.dtype)
jax.nn.gelu(v)
v.T.T
(v > 1) * v
jax.grad(lambda t: (t * t).sum())(v)
"""
_DOUBTFUL = """
jnp.cumsum(v, axis=1)
v.cumprod(0)
jnp.sort(v)
(jnp.sort(v), v)[1]
jnp.zeros_like(jnp.sort(v))
v + jnp.cumsum(v, 0).shape[0]
jnp.flip(v, 0)
jnp.round(v)
jnp.floor(v)
jnp.expm1(v)
jnp.roll(v, 1, 1)
jnp.roll(v, 0, 1)
jnp.tile(v, (1, 1))
jnp.pad(v, 0)
jnp.flip(v[:1], 0) + v
jnp.prod(v, axis=()) + v
jax.nn.gelu(v, approximate=False)
v ** 0.5
v ** 2.0
v[::-1]
v[::1]
v[0:v.shape[0]]
v[:4096]
v[0] + v
v[::2].sum(0) + v
v.at[0].set(1.0)
v.at[:].set(1.0)
v.at[...].add(v)
lax.dynamic_slice(v, (0, 0), v.shape)
v + lax.dynamic_slice_in_dim(v, 0, 1)
v[jnp.arange(v.shape[0])]
v + jnp.arange(v.shape[1], dtype=jnp.float32).astype(v.dtype)
v + np.arange(v.shape[1], dtype=np.int32)
v + np.ones(())
v + jnp.array([1.0], v.dtype)
v + jnp.array(1.0)
v + np.zeros(v.shape, v.dtype)
np.exp(v)
np.transpose(v).T
np.maximum(v, 0)
max(v, 0)
v if v.sum() > 0 else -v
v if jnp.ndim(v) else -v
v * float(v.sum())
v * len(range(jnp.minimum(2, 3)))
v * len(range(jnp.size(v)))
lax.scan(lambda t, _: (t, t), v, None, length=2)[1].sum(0)
lax.scan(lambda t, _: (t, t), v, None, length=2)[0]
lax.scan(lambda t, row: (t + row, None), v, v)[0]
lax.scan(lambda t, row: (t + 1, None), v, v)[0]
v.astype(jnp.float16).astype(v.dtype)
"""
# Chains of these give a shape or a dtype that nobody has worked out; never both, as JAX would name only one.
_SHAPE_LINKS = """
{}.T
{}.sum(0)
{}.max(-1, keepdims=True)
{}[None]
{}[..., None]
jnp.squeeze({})
jnp.expand_dims({}, 0).sum(0)
{}.reshape(-1, v.shape[1])
jnp.broadcast_to({}, v.shape)
({} + v)
jnp.where(v > 1, {}, 0)
jnp.mean({}, axis=0, keepdims=True)
jnp.concatenate([{}] * 2)
jnp.stack([{}] * 2).max(0)
jax.vmap(jnp.exp)({})
jax.value_and_grad(jnp.sum)({})[1]
jax.vjp(jnp.sum, {})[0]
jax.jvp(jnp.sin, [{}], [v])[1]
jax.checkpoint(jnp.sin)({})
lax.cond(v.sum() > 0, jnp.sin, jnp.cos, {})
"""
_DTYPE_LINKS = """
({} + v)
({} * 2)
({} / 2)
({} // 2)
({} > 1)
({} * jnp.float32(2))
({} * np.float32(2))
({} * np.float64(2))
({} * np.sqrt(2))
({} * math.sqrt(2))
({} + jnp.full(v.shape, 1))
jnp.where(v > 1, {}, 0)
jnp.where({} > 1, 1.0, 0.0)
jnp.where({} > 1, 1, 0)
jnp.full_like({}, 1.5)
jnp.exp({})
jnp.maximum({}, 0.0)
jnp.clip({}, 0, 1)
{}.astype(jnp.bfloat16)
{}.astype(jnp.int32)
{}.astype(float)
"""


def _table(text):
    return text.strip().split("\n")


def compute(c, backend):
    """Statements that rebind `v`, keeping its shape."""
    right = _table(_RIGHT) + ([] if backend == "mosaic-gpu" else _table(_RIGHT_WITH_LAYOUTS))
    chain, links = "v", _table(_DTYPE_LINKS if backend == "mosaic-gpu" or c.chance(0.5) else _SHAPE_LINKS)
    for _ in range(c.pick(1, 2, 3)):
        chain = c.pick(*links).format(chain)
    value = c.risk(c.ornament("v", *right), *_table(_DOUBTFUL))
    return lines(f"v = {value}", f"v = {c.risk(c.ornament('v', *right), *[chain] * 30)}")


def load(c, ref):
    right = c.pick(f"{ref}[...]", f"{ref}[:]", f"{ref}[:, :]", f"{ref}.at[...][...]", f"{ref}.get()", f"{ref}[()]")
    return c.risk(right, ref, f"{ref}.at[:]", f"{ref}[0]", f"{ref}[0:4096]", f"{ref}[pl.ds(1, {ref}.shape[0])]")


def store(c, ref, backend):
    """Statements that write `v` to the whole of a 2-D Ref."""
    cast = c.pick(f"v = v.astype({ref}.dtype)", f"v = lax.convert_element_type(v, {ref}.dtype)")
    right = [
        f"{ref}[...] = v",
        f"{ref}[:, :] = v",
        f"{ref}.set(v)",
        f"{ref}.at[...].set(v)",
        f"{ref}.at[:][...] = v",
        f"({ref}[...],) = (v,)",
        f"view = {ref}.at[:]\nview[...] = v",
        f"[{ref}][0][...] = v",
        f"{ref}[...] = jnp.zeros_like({ref})\n{ref}[...] += v",
        block("def put(target, value):", "target[...] = value") + f"\nput(value=v, target={ref})",
        block(f"for target, value in zip([{ref}], [v]):", "target[...] = value"),
    ]
    if backend == "tpu":
        right += [
            f"half = {ref}.shape[0] // 2\n{ref}[:half] = v[:half]\n{ref}[half:] = v[half:]",
            f"{ref}[-1:] = v[-1:]\n{ref}[:-1] = v[:-1]",
            block(f"for row in range(0, {ref}.shape[0], 8):", f"{ref}[row : row + 8] = v[row : row + 8]"),
        ]
    written = c.risk(
        c.pick(*right),
        f"{ref} = v",
        f"{ref}[...] += v",
        f"{ref}[...] = 0.0",
        f"{ref}[0, 0] = v.sum()",
        f"{ref}[0] = v.sum(0)",
        f"{ref}[:4096] = v",
        f"{ref}[...][:] = v",
        f"{ref}[...].at[:].set(v)",
        f"{ref}[...].at[0].set(v[0])",
        f"{ref}.at[:].add(v)",
        f"{ref}.swap(v)",
        f"{ref}[...] = v.sum(1, keepdims=True)",
        "return v",
        f"return {ref}.set(v)",
    )
    return lines(cast if c.chance(0.4) else "", written)


def under_control_flow(c, code, index):
    """The code runs at least once in each step. `index` is a traced integer that is not negative."""
    code = block("def work(v):", code)
    call = "work(v)"
    right = c.pick(
        block(f"@pl.when({index} >= 0)\ndef _():", call),
        lines(block(f"@pl.when({index} == 0)\ndef _():", call), block(f"@pl.when({index} != 0)\ndef _():", call)),
        block("@pl.when(v.ndim == 2)\ndef _():", call),
        f"pl.when(({index} >= 0) | ({index} < 0))(functools.partial(work, v))",
        f"always = pl.when(True)\nalways(lambda v=v: {call})",
        f"lax.cond({index} > 0, work, work, v)",
        block("@pl.loop(0, 2)\ndef _(turn):", call),
        f"lax.fori_loop(0, 2, lambda turn, carry: {call}, None)",
        block("for turn in range(2):", block("if turn == 0:", "continue"), call),
        block('with jax.named_scope("work"):', call),
    )
    return lines(
        code,
        c.risk(
            right,
            block(f"if {index} >= 0:", call),
            block(f"with pl.when({index} >= 0):", call),
            block("@pl.when\ndef _():", call),
            block(f"@pl.when({index} >= 0)\ndef _(v):", call),
            block(f"@pl.when({index} >= 0)\ndef _():", call, "return v"),
            block(f"@pl.when({index} >= 0)\ndef _():", call, "return ()"),
            block(f"@pl.when({index} >= 0)\ndef go():", call) + "\ngo()",
            block(f"@pl.when({index} == 0)\ndef _():", call),
            block(f"@pl.when(0 <= {index} < 99)\ndef _():", call),
            block(f"@pl.when(v.ndim == 2 and {index} >= 0)\ndef _():", call),
            block("@pl.loop(0, 2)\ndef _():", call),
            block(f"for turn in range({index} + 1):", call),
            block(f"@pl.when({index} >= 0)\ndef _():", "nonlocal v", "v = v + 1") + f"\n{call}",
        ),
    )
