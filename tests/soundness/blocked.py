"""Kernels that get their blocks from BlockSpecs."""

from soundness.choices import block, lines
from soundness.plan import Buffer, Plan, steps
from soundness.statements import compute, load, store, under_control_flow


def elementwise(c, backend):
    bm = c.risk(c.pick(8, 16, 32), 4, 12, 24, 1)
    bn = c.risk(128, 64, 96, 256)
    ragged = backend != "mosaic-gpu" and c.chance(0.3)
    sizes = {"m": bm * c.pick(1, 2, 3) + 4 * ragged, "n": bn * c.pick(1, 2), "bm": bm, "bn": bn}
    grid = {"i": steps(c, "m", "bm", not ragged), "j": steps(c, "n", "bn", True)}
    shape, shape_of_block = ("m", "n"), ("bm", "bn")
    last = f"({grid['i']}) - 1"
    index = (c.pick("i", "i", "i", f"{last} - i", f"(i + 1) % ({grid['i']})", f"jnp.minimum(i, {last})"), "j")
    if c.chance(0.3):
        grid = dict(reversed(grid.items()))
    if backend != "mosaic-gpu" and c.chance(0.25):
        sizes["k"], grid = 2, {"b": "k", **grid}
        squeezed = c.risk(c.pick("None", "pl.Squeezed()"), "1")
        shape, shape_of_block, index = ("k", *shape), (squeezed, *shape_of_block), ("b", *index)
    dtype = c.pick("float32", "float32", "bfloat16")

    def buffer(name):
        *lead, i, j = index
        doubtful = [(j, i), (f"{i} + 1", j), (f"({i}) * bm", j), ("0", j), (i, "0"), (f"({i}) // 2", j), (i,)]
        doubtful += [(f"({i}) / 1", j), (f"({i}) * bm // bm", j)]
        moved = c.risk(index, *[(*lead, *pair) for pair in doubtful])
        return Buffer(name, shape, dtype, c.risk(shape_of_block, shape_of_block[1:]), moved)

    work = lines(compute(c, backend), store(c, "o_ref", backend))
    if backend != "mosaic-gpu" and c.chance(0.4):
        work = under_control_flow(c, work, "i_id")
    semantics = ("parallel",) * len(grid) if c.chance(0.4) else None
    body = lines(f"v = {load(c, 'x_ref')}", work)
    # The interpreter cannot run a pipeline whose last block is partial.
    return Plan(backend, sizes, [buffer("x")], buffer("o"), body, grid, {}, semantics, may_be_pipelined=not ragged)


def reduction(c, backend):
    """A product or a row sum that is accumulated along the grid axis `r`."""
    sizes = {"m": c.pick(16, 32), "n": 128, "k": c.risk(c.pick(256, 384), 128, 200), "bm": 16, "bk": 128}
    grid = {"i": steps(c, "m", "bm", True), "r": steps(c, "k", "bk", sizes["k"] % 128 == 0)}
    grid = c.risk(grid, dict(reversed(grid.items())))
    dtype = c.pick("float32", "bfloat16")
    inputs = [Buffer("x", ("m", "k"), dtype, ("bm", "bk"), ("i", "r"))]
    if c.chance(0.5):
        inputs.append(Buffer("y", ("k", "n"), dtype, ("bk", "n"), ("r", "0")))
        term = c.pick(
            "jnp.dot(v, y_ref[...], preferred_element_type=jnp.float32)",
            "v.astype(jnp.float32) @ y_ref[...].astype(jnp.float32)",
            'jnp.einsum("ab,bc->ac", v, y_ref[...], preferred_element_type=jnp.float32)',
            "lax.dot_general(v, y_ref[...], (((1,), (0,)), ((), ())), preferred_element_type=jnp.float32)",
        )
        term = c.risk(term, "v @ y_ref[...]", "jnp.dot(v, y_ref)", "jnp.dot(v.astype(jnp.float32), y_ref[...])")
    else:
        term = "jnp.broadcast_to(v.astype(jnp.float32).sum(1, keepdims=True), (bm, n))"
        term = c.risk(term, "v.sum(1)", "v.sum(1, keepdims=True)", "v")
    mask = "v = jnp.where(r_id * bk + lax.broadcasted_iota(jnp.int32, v.shape, 1) < k, v, 0)"
    has_scratch = backend == "tpu" and c.chance(0.6)
    acc = "acc_ref" if has_scratch else "o_ref"
    body = lines("v = x_ref[...]", mask if c.chance(0.3) else "", f"v = {term}", _accumulate(c, acc))
    if has_scratch:
        flush = c.risk("o_ref[...] = acc_ref[...].astype(o_ref.dtype)", "o_ref[...] = acc_ref[...]", "pass")
        at_end = block(f"@pl.when(r_id == ({grid['r']}) - 1)\ndef _():", flush)
        body = lines(body, c.pick(flush, at_end))
    output = Buffer("o", ("m", "n"), dtype if has_scratch else "float32", ("bm", "n"), ("i", "0"))
    semantics = c.pick(None, ("parallel", "arbitrary"), ("arbitrary", "arbitrary"))
    semantics = c.risk(semantics, ("parallel", "parallel"), ("parallel",), ("parallel", "sequential"))
    scratch = {"acc_ref": "pltpu.VMEM((bm, n), jnp.float32)"} if has_scratch else {}
    return Plan(backend, sizes, inputs, output, body, grid, scratch, semantics, scratch_outlives_a_step=True)


def _accumulate(c, acc):
    first = c.pick("r_id == 0", "0 == r_id", "r_id < 1", "~(r_id > 0)", "jnp.logical_not(r_id)", "r_id * bk == 0")
    first = c.risk(first, "i_id == 0", "r_id == 1", "(i_id == 0) & (r_id == 0)", "(i_id == 0) | (r_id == 0)")
    zero = c.pick(f"jnp.zeros_like({acc})", f"jnp.zeros({acc}.shape, {acc}.dtype)", "jnp.full((bm, n), 0.0)")
    zero = c.risk(zero, "0.0", "jnp.full((bm, n), 0)", f"{acc}[...] * 0", f"jnp.zeros_like({acc}[...])")
    add = c.pick(f"{acc}[...] += v", f"old = {acc}[...]\n{acc}[...] = old + v", f"{acc}.set({acc}.get() + v)")
    reset = block(f"@pl.when({first})\ndef _():", f"{acc}[...] = {zero}")
    right = c.pick(
        lines(reset, add),
        lines(reset, add),
        lines(block("def clear(ref):", f"ref[...] = {zero}"), f"pl.when({first})(lambda: clear({acc}))", add),
        lines(f"lax.cond({first}, lambda: {acc}.set({zero}), lambda: None)", add),
        f"{acc}[...] = jnp.where({first}, {zero}, {acc}[...]) + v",
        f"{acc}[...] = lax.cond({first}, lambda: v, lambda: {acc}[...] + v)",
        lines(block("@pl.when(r_id > 0)\ndef _():", add), block(f"@pl.when({first})\ndef _():", f"{acc}[...] = v")),
    )
    return c.risk(right, add, lines(add, reset), f"{acc}[...] = {acc}[...] * (r_id > 0) + v", f"{acc} += v")
