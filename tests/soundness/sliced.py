"""Kernels that get whole arrays and cut their own slices, directly or with copies."""

from soundness.choices import block, lines
from soundness.plan import Buffer, Plan, steps
from soundness.statements import compute, store


def each_slice(c, count, code):
    """The grid and the body that run the code with `t` from 0 up to `count`."""
    return c.pick(
        *[({"i": count}, lines("t = i_id", code))] * 3,
        ({}, block(f"for t in range({count}):", code)),
        ({}, block(f"for t in reversed(range({count})):", code)),
        ({}, block(f"@pl.loop(0, {count})\ndef _(t):", code)),
        ({}, block(f"@pl.loop(1, ({count}) + 1)\ndef _(u):", "t = u - 1", code)),
        ({}, lines(block("def step(t, carry):", code, "return carry"), f"lax.fori_loop(0, {count}, step, 0)")),
    )


def _rows(c, ragged, *doubtful):
    """The count of slices, the rows of slice `t`, and the sizes."""
    bm = c.pick(8, 16)
    sizes = {"m": bm * c.pick(2, 3) + 4 * ragged, "n": 128, "bm": bm}
    clamped = [
        "jnp.minimum(t * bm, m - bm)",
        "jnp.where((t + 1) * bm > m, m - bm, t * bm)",
        "jnp.clip(t * bm, 0, m - bm)",
    ]
    start = (
        c.pick(*clamped)
        if ragged
        else c.pick("t * bm", "bm * t", "pl.multiple_of(jnp.int32(t * bm), bm)", "(t + 1) * bm - bm")
    )
    rows = c.risk(
        c.pick(f"pl.ds({start}, bm)", f"pl.dslice({start}, bm)"),
        *["pl.ds(t * bm, bm)"] * 3,
        "slice(t * bm, (t + 1) * bm)",
        "pl.ds(t * bm + 1, bm)",
        "pl.ds((t + 1) * bm, bm)",
        "pl.ds(t * bm % m, bm)",
        "pl.ds(t, bm)",
        "pl.ds(t * bm, bm // 2)",
        *doubtful,
    )
    return steps(c, "m", "bm", not ragged), rows, sizes


def slices(c, backend):
    count, rows, sizes = _rows(c, c.chance(0.3), "t * bm + jnp.arange(bm)")
    write = c.pick("o_ref[rows, :] = v", "o_ref[rows] = v", "o_ref.at[rows][...] = v")
    if backend == "tpu" and c.chance(0.4):
        write = lines("part_ref = o_ref.at[rows]", store(c, "part_ref", backend))
    code = lines(f"rows = {rows}", "v = x_ref[rows, :]", compute(c, backend), write)
    if sizes["m"] % sizes["bm"] == 0 and c.chance(0.25):
        count = f"({count}) + 1"
        guard = c.risk(c.pick("t * bm < m", "t < m // bm", "(t + 1) * bm <= m", "t != m // bm"), "t * bm <= m")
        code = block(f"@pl.when({guard})\ndef _():", code)
    grid, body = each_slice(c, count, code)
    return Plan(backend, sizes, [Buffer("x", ("m", "n"))], Buffer("o", ("m", "n")), body, grid)


def tpu_copies(c, backend):
    count, rows, sizes = _rows(c, c.chance(0.2))
    kind, sem = c.pick(("DMA", "sem"), ("DMA(())", "sem"), ("DMA((2,))", "sem.at[t % 2]"), ("DMA((2,))", "sem.at[1]"))
    kind, sem = c.risk((kind, sem), ("REGULAR", "sem"), ("DMA((1,))", "sem"), ("DMA((2,))", "sem[0]"))
    shape, buffer = c.pick(("(bm, n)", "buf_ref"), ("(2, bm, n)", "buf_ref.at[t % 2]"), ("(1, bm, n)", "buf_ref.at[0]"))
    shape = c.risk(shape, "(2 * bm, n)", "(1, bm, n)")

    def copy(source, target):
        made = f"pltpu.make_async_copy({source}, {target}, {sem})"
        right = c.pick(
            f"copy = {made}\ncopy.start()\ncopy.wait()",
            f"{made}.start()\n{made}.wait()",
            f"pltpu.async_copy({source}, {target}, {sem}).wait()",
            f"pltpu.sync_copy({source}, {target})",
            f"copies = [{made}]\n[each.start() for each in copies]\n[each.wait() for each in copies]",
            block('for action in ("start", "wait"):', f"getattr({made}, action)()"),
            block("def move(wait):", f"copy = {made}", "copy.wait() if wait else copy.start()")
            + "\nmove(False)\nmove(True)",
        )
        return c.risk(right, made, f"{made}.start()", f"{target}[...] = {source}[...]")

    code = lines(
        f"rows = {rows}\ntile_ref = {buffer}",
        copy("x_ref.at[rows]", "tile_ref"),
        "v = tile_ref[...]",
        compute(c, backend),
        store(c, "tile_ref", backend),
        copy("tile_ref", "o_ref.at[rows]"),
    )
    grid, body = each_slice(c, count, code)
    scratch = {"buf_ref": f"pltpu.VMEM({shape}, jnp.float32)", "sem": f"pltpu.SemaphoreType.{kind}"}
    x, o = (Buffer(name, ("m", "n"), space=c.pick("pl.ANY", "pltpu.HBM")) for name in "xo")
    return Plan(backend, sizes, [x], o, body, grid, scratch)


def gpu_copies(c, backend):
    sizes = {"m": 16, "n": c.risk(128, 8, 512), "bm": 8}
    commit = c.pick("plgpu.commit_smem()", "(lambda: plgpu.commit_smem())()")
    wait = c.pick("plgpu.wait_smem_to_gmem(0)", "plgpu.wait_smem_to_gmem(n=0, wait_read_only=True)")
    before, after, at_end = c.pick(("", wait, ""), (wait, "", wait))
    code = lines(
        "rows = pl.ds(t * bm, bm)",
        "plgpu.copy_gmem_to_smem(x_ref.at[rows], in_ref, barrier)",
        c.risk("plgpu.barrier_wait(barrier)", ""),
        "v = in_ref[...]",
        compute(c, backend),
        c.risk(before, ""),
        c.pick("out_ref[...] = v", "out_ref.set(v)"),
        c.risk(commit, ""),
        "plgpu.copy_smem_to_gmem(out_ref, o_ref.at[rows])",
        c.risk(after, "", "plgpu.wait_smem_to_gmem(1)"),
    )
    grid, body = each_slice(c, "m // bm", code)
    smem = "plgpu.SMEM((bm, n), jnp.float32)"
    scratch = {"in_ref": smem, "out_ref": smem, "barrier": c.pick("plgpu.Barrier()", "plgpu.Barrier(num_arrivals=1)")}
    body = lines(body, c.risk(at_end, ""))
    return Plan(backend, sizes, [Buffer("x", ("m", "n"))], Buffer("o", ("m", "n")), body, grid, scratch)
