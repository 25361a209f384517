"""Hand-written Mosaic GPU pipelines: rings of buffers in one thread, and producers with consumers."""

from soundness.choices import block, lines
from soundness.tpu_pipelines import when


def _loop(c, count, *body):
    return block(c.pick(f"@pl.loop(0, {count})\ndef _(i):", f"for i in range({count}):"), *body, "pass")


def _loads(c, pieces):
    """The helper `load(i, slot)`, and the arrivals of its barrier."""
    part = f"pl.ds(p * {256 // pieces}, {256 // pieces})"
    copy = f"plgpu.copy_gmem_to_smem(x_gmem.at[i % n, {part}], tiles.at[slot, {part}], filled.at[slot])"
    helper = block("def load(i, slot):", block(f"for p in range({pieces}):", copy))
    return helper, c.risk(pieces, pieces + 1, max(pieces - 1, 1))


def _output(c, row):
    """What a turn does with `value`, the epilogue, and the slots that a thread stages it in."""
    if c.chance(0.3):
        return f"o_gmem[{row}, i] = value", "", 1
    slots = c.pick(1, 2, 2, 3)
    reuse = f"plgpu.wait_smem_to_gmem({c.risk(slots - 1, slots)}, wait_read_only=True)"
    write, commit = f"stage[{row}, i % {slots}] = value", c.risk("plgpu.commit_smem()", "")
    copy = f"plgpu.copy_smem_to_gmem(stage.at[{row}, i % {slots}], o_gmem.at[{row}, i])"
    step = c.risk(
        (reuse, write, commit, copy), (write, commit, copy), (reuse, commit, write, copy), (write, reuse, commit, copy)
    )
    return lines(*step), c.risk("plgpu.wait_smem_to_gmem(0)", "", "plgpu.wait_smem_to_gmem(1)"), slots


def _launch(c, n, kernel, rows, scratch, threads=""):
    size = c.pick(f"n = {n}", f"n = {n}", "n = x.shape[0]\nassert n >= 4")
    launch = (
        f"return plgpu.kernel(kernel, out_type=jax.ShapeDtypeStruct(({rows}, n, 256), jnp.float32),\n"
        f"    scratch_types=[{', '.join(scratch)}]{threads})(x)"
    )
    return block("def run(x):", size, kernel, launch), f"run(f32[{n}, 256])", 1


def ring_of_buffers(c):
    n, slots = c.pick(4, 5, 6, 7, 14), c.pick(2, 2, 3)
    load, arrivals = _loads(c, c.pick(1, 1, 2))
    prologue = lines(*(f"load({k}, {k})" for k in range(c.risk(slots, slots - 1, 0))))
    wait = c.risk(
        f"plgpu.barrier_wait(filled.at[i % {slots}])", "", f"plgpu.barrier_wait(filled.at[(i + 1) % {slots}])"
    )
    read = lines(f"value = tiles[i % {slots}] * 2", c.risk("plgpu.commit_smem()", ""))
    bound = c.risk(f"i + {slots} < n", f"i + {slots + 1} < n", f"i + {slots} <= n")
    refill = c.risk(when(bound, f"load(i + {slots}, {c.risk(f'i % {slots}', f'(i + 1) % {slots}')})"), "")
    use, epilogue, staged = _output(c, 0)
    order = c.risk((wait, read, refill), (read, wait, refill), (wait, refill, read))
    kernel = block(
        "def kernel(x_gmem, o_gmem, tiles, stage, filled):", load, prologue, _loop(c, "n", *order, use), epilogue
    )
    scratch = [
        f"plgpu.SMEM(({slots}, 256), jnp.float32)",
        f"plgpu.SMEM((1, {staged}, 256), jnp.float32)",
        f"plgpu.Barrier(num_arrivals={arrivals}, num_barriers={c.risk(slots, slots - 1)})",
    ]
    return _launch(c, n, kernel, 1, scratch)


def producer_and_consumers(c):
    n, slots, consumers = c.pick(4, 5, 6, 7, 26), c.pick(2, 2, 3), c.pick(1, 2)
    load, arrivals = _loads(c, c.pick(1, 1, 2))
    fill = f"load(i, i % {slots})"
    if c.chance(0.25):  # The producer computes the tiles itself.
        fill, arrivals = (
            lines(f"tiles[i % {slots}] = x_gmem[i]", c.risk(f"plgpu.barrier_arrive(filled.at[i % {slots}])", "")),
            1,
        )
    free = f"plgpu.barrier_wait(freed.at[i % {slots}])"
    guarded = c.risk(when(f"i >= {slots}", free), "", free, when(f"i > {slots}", free))
    producer = _loop(c, c.risk("n", "n - 1"), *c.risk((guarded, fill), (fill, guarded)))
    wait = c.risk(f"plgpu.barrier_wait(filled.at[i % {slots}])", "", "plgpu.barrier_wait(filled.at[0])")
    read = lines(f"value = tiles[i % {slots}] * 2", "plgpu.commit_smem()")
    release = c.risk(f"plgpu.barrier_arrive(freed.at[i % {slots}])", "", "plgpu.barrier_arrive(freed.at[0])")
    use, epilogue, staged = _output(c, "me")
    consumer = _loop(c, "n", *c.risk((wait, read, release), (wait, release, read), (read, wait, release)), use)
    roles = [when(f"me == {consumers}", producer), when(f"me < {consumers}", consumer, epilogue)]
    head = "def kernel(x_gmem, o_gmem, tiles, stage, filled, freed):"
    kernel = block(head, 'me = lax.axis_index("thread")', load, *c.pick(roles, roles[::-1]))
    scratch = [
        f"plgpu.SMEM(({slots}, 256), jnp.float32)",
        f"plgpu.SMEM(({consumers}, {staged}, 256), jnp.float32)",
        f"plgpu.Barrier(num_arrivals={arrivals}, num_barriers={slots})",
        f"plgpu.Barrier(num_arrivals={c.risk(consumers, 3 - consumers)}, num_barriers={slots})",
    ]
    return _launch(c, n, kernel, consumers, scratch, f', num_threads={consumers + 1}, thread_name="thread"')
