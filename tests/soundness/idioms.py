"""Idioms of real kernels that are right though they resemble mistakes."""

from soundness.choices import block, lines
from soundness.plan import Buffer, Plan, steps
from soundness.sliced import each_slice


def _when(test, *body):
    return block(f"@pl.when({test})\ndef _():", *body)


def double_buffering(c, backend):
    """Each step starts the next step's copy, and awaits its own."""
    sizes = {"m": 8 * c.pick(2, 3, 4), "n": 128, "bm": 8}
    slot = c.pick("{} % 2", "lax.rem({}, 2)", "{} & 1")
    copy = "return pltpu.make_async_copy(x_ref.at[pl.ds(u * bm, bm)], buf_ref.at[slot], sem.at[slot])"
    fetch = block("def fetch(u):", f"slot = {c.risk(slot, '{}').format('u')}", copy)
    more = c.pick("i_id + 1 < m // bm", "i_id < pl.num_programs(0) - 1", "i_id != m // bm - 1", "(i_id + 1) * bm < m")
    ahead = _when(c.risk(more, "i_id + 2 < m // bm + 1", "i_id + 2 <= m // bm"), "fetch(i_id + 1).start()")
    wait = "fetch(i_id).wait()"
    use = f"o_ref[...] = buf_ref[{c.risk(slot, '1 - {} % 2').format('i_id')}]"
    order = c.pick((ahead, wait, use), (wait, ahead, use), (wait, use, ahead))
    body = lines(fetch, _when("i_id == 0", "fetch(0).start()"), *c.risk(order, (ahead, use, wait), (ahead, use)))
    scratch = {"buf_ref": "pltpu.VMEM((2, bm, n), jnp.float32)", "sem": "pltpu.SemaphoreType.DMA((2,))"}
    x, o = Buffer("x", ("m", "n"), space="pl.ANY"), Buffer("o", ("m", "n"), block=("bm", "n"), index=("i", "0"))
    return Plan(backend, sizes, [x], o, body, {"i": "m // bm"}, scratch, scratch_outlives_a_step=True)


def running_maximum(c, backend):
    """Scratch carries a maximum along `r`, and some steps are skipped."""
    sizes = {"m": 16, "n": 128, "k": 128 * c.pick(2, 3) + c.pick(0, 0, 40), "bm": 8, "bk": 128}
    is_ragged = sizes["k"] % 128 > 0
    grid = {"i": "m // bm", "r": steps(c, "k", "bk", not is_ragged)}
    inside = "r_id * bk + lax.broadcasted_iota(jnp.int32, (bm, bk), 1) < k"
    masked = c.pick(
        f"jnp.where({inside}, x_ref[...], -9.0)",
        f"lax.select({inside}, x_ref[...], jnp.full((bm, bk), -9.0, jnp.float32))",
        "jnp.nan_to_num(x_ref[...])",
    )
    value = c.risk(masked if is_ragged else "x_ref[...]", "x_ref[...]")
    low = "jnp.full((bm, n), -9.0)"
    reset = c.pick(
        f"acc_ref[...] = {low}",
        f"acc_ref[:4] = {low}[:4]\nacc_ref[4:] = {low}[4:]",
        block("for row in range(bm):", f"acc_ref[row] = {low}[0]"),
        block("@pl.loop(0, bm)\ndef _(row):", f"acc_ref[pl.ds(row, 1)] = {low}[:1]"),
        f"jax.tree.map(lambda ref: ref.set({low}), [acc_ref])",
    )
    # The maxima of random blocks are nearly equal, so each step gets an offset that shows whether it was counted.
    update = f"acc_ref[...] = jnp.maximum(acc_ref[...], ({value}).max(1, keepdims=True) - r_id - i_id)"
    update = c.pick(update, _when("r_id <= i_id + 5", update), _when("(r_id == 0) | (r_id % 2 == 1)", update))
    first = c.risk(c.pick("r_id == 0", "r_id <= 0", "r_id % 64 == 0"), "i_id == 0", "i_id + r_id == 0", "r_id == i_id")
    last = c.pick("r_id == pl.num_programs(1) - 1", "r_id + 1 == pl.num_programs(1)", "(r_id + 1) * bk >= k")
    last = c.risk(last, "r_id == pl.num_programs(1)", "i_id == pl.num_programs(0) - 1", "r_id == 0")
    flush = _when(last, "o_ref[...] = acc_ref[...]")
    body = c.pick(
        lines(_when(first, reset), update, flush),
        lines(_when(f"(i_id == 0) & ({first})", reset), update, flush, _when(last, reset)),
    )
    x = Buffer("x", ("m", "k"), block=("bm", "bk"), index=("i", "r"))
    o = Buffer("o", ("m", "n"), block=("bm", "n"), index=("i", "0"))
    return Plan(
        backend,
        sizes,
        [x],
        o,
        body,
        grid,
        {"acc_ref": "pltpu.VMEM((bm, n), jnp.float32)"},
        scratch_outlives_a_step=True,
    )


def pieces(c, backend):
    """The output is put together from parts, which may or may not cover it."""
    sizes = {"m": 32, "n": 256, "bm": 8}

    def put(index):
        return f"o_ref[{index}] = x_ref[{index}]"

    shift = c.risk("", " + 1", " - 1", " + bm", " - bm")
    count, code = c.pick(
        ("1", lines(put(":bm"), put(f"bm{shift}:"))),
        ("1", lines(put(":, :128"), put(f":, 128{shift}:"))),
        ("1", lines(put(":-bm"), put(f"m - bm{shift}:, :"))),
        ("m // bm", put(f"pl.ds(m - (t + 1) * bm{shift}, bm)")),
        ("m // bm", put(f"pl.ds((t + 1) % (m // bm) * bm{shift}, bm)")),
        ("m // (2 * bm)", lines(put("pl.ds(2 * t * bm, bm)"), put(f"pl.ds((2 * t + 1) * bm{shift}, bm)"))),
        ("m // bm - 1", lines(put("pl.ds(0, bm)"), put(f"pl.ds((t + 1) * bm{shift}, bm)"))),
        ("m // bm - 1", put(f"pl.ds(t * bm{shift}, 2 * bm)")),
        ("2", put(f"pl.ds(t{shift}, m // 2, stride=2)")),
        ("2", put(f":, pl.ds(t * 128{shift}, 128)")),
        ("m // bm", _when("t > 0", put(f"pl.ds((t - 1) * bm{shift}, 2 * bm)"))),
        ("m // bm * 2", put(f"pl.ds(t // 2 * bm{shift}, bm), pl.ds(t % 2 * 128, 128)")),
    )
    grid, body = each_slice(c, c.risk(count, f"({count}) + 1", f"max(1, ({count}) - 1)"), code)
    return Plan(backend, sizes, [Buffer("x", ("m", "n"))], Buffer("o", ("m", "n")), body, grid)


def masked_tail(c, backend):
    """Triton reads and writes past the end under a mask."""
    sizes = {"m": c.pick(20, 24, 32), "n": 128, "bm": c.risk(16, 12)}
    rows = c.pick("pl.ds(i_id * bm, bm)", "i_id * bm + jnp.arange(bm)")
    body = lines(
        "mask = (i_id * bm + jnp.arange(bm) < m)[:, None]",
        f"v = plt.load(x_ref.at[{rows}, :], mask=mask, other=0.0)",
        f"plt.store(o_ref.at[{rows}, :], {c.risk('v * 2', 'v[0]', 'v.sum(0)')}, mask=mask)",
    )
    grid = {"i": "pl.cdiv(m, bm)"}
    return Plan(backend, sizes, [Buffer("x", ("m", "n"))], Buffer("o", ("m", "n")), body, grid)
