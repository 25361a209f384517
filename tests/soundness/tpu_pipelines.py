"""Hand-written TPU pipelines: rings of buffers with a prologue and an epilogue, over grids, loops and devices."""

from soundness.choices import block, lines


def when(condition, *body):
    return block(f"@pl.when({condition})\ndef _():", *body, "pass" * (not any(body)))


def _fetch(c, pieces):
    """The helpers `start(i, slot)` and `wait(i, slot)`."""
    rows = 8 // pieces
    part = f"pl.ds(p * {rows}, {rows})"
    copy = f"pltpu.make_async_copy(x_hbm.at[i % n, {part}], tiles.at[slot, {part}], sems.at[slot])"
    every = f"for p in range({c.risk(pieces, pieces - 1) if pieces > 1 else 1}):"
    each = block(f"for p in range({pieces}):", f"{copy}.wait()")
    size = c.risk("", "", ", :4")
    whole = f"pltpu.make_async_copy(tiles.at[slot{size}], tiles.at[slot{size}], sems.at[slot]).wait()"
    waiting = c.pick(each, whole, whole)
    if c.chance(0.7):
        return lines(
            block("def start(i, slot):", block(every, f"{copy}.start()")), block("def wait(i, slot):", waiting)
        )
    methods = (
        block("def start(self, i, slot):", block(every, f"{copy}.start()")),
        block("def wait(self, i, slot):", waiting),
    )
    return lines(block("class Fetcher:", *methods), "fetcher = Fetcher()", "start, wait = fetcher.start, fetcher.wait")


def _drive(driver, count, step, carries_slot):
    """The step, for each `i` below the count. With `carries_slot` it gets `slot`, and sets `following`."""
    if driver == "grid":
        return lines("i = pl.program_id(0)", step)
    if driver == "two axes":
        return lines("i = pl.program_id(0) * 2 + pl.program_id(1)", step)
    if driver == "python":
        return lines(
            "slot = 0" * carries_slot, block(f"for i in range({count}):", step, "slot = following" * carries_slot)
        )
    if driver == "loop" and not carries_slot:
        return block(f"@pl.loop(0, {count})\ndef _(i):", step)
    following = "following" if carries_slot else "slot"
    if driver == "while":
        body = block("def body(carry):", "i, slot = carry", step, f"return i + 1, {following}")
        return lines(body, f"lax.while_loop(lambda carry: carry[0] < {count}, body, (0, 0))")
    return lines(block("def body(i, slot):", step, f"return {following}"), f"lax.fori_loop(0, {count}, body, 0)")


def _staged_output(c, count):
    """What a step does with `value`, and the epilogue."""
    slots = c.pick(1, 2, 2, 3)
    send = block(
        "def send(j):", f"return pltpu.make_async_copy(stage.at[j % {slots}], o_ref.at[j], out_sems.at[j % {slots}])"
    )
    reuse = when(
        c.risk(f"i >= {slots}", f"i > {slots}", f"i >= {slots - 1}"), f"send(jnp.maximum(i - {slots}, 0)).wait()"
    )
    write = f"stage[i % {slots}] = value"
    start = c.risk("send(i).start()", "")
    step = c.risk(
        lines(reuse, write, start), lines(write, reuse, start), lines(write, start), lines(reuse, start, write)
    )
    drained = c.risk(slots, slots - 1, 0)
    epilogue = block(f"for back in range({drained}):", f"send({count} - 1 - back).wait()") if drained else ""
    scratch = {
        "stage": f"pltpu.VMEM(({slots}, 8, 128), jnp.float32)",
        "out_sems": f"pltpu.SemaphoreType.DMA(({slots},))",
    }
    return send, step, epilogue, scratch


def ring_of_buffers(c):
    n, slots = c.pick(4, 4, 6, 6, 8, 14), c.pick(2, 2, 3)
    driver = c.pick("grid", "grid", "two axes", "python", "loop", "fori", "while")
    on_grid = driver in ("grid", "two axes")
    count = c.pick("n", "n", "n" if on_grid or driver == "python" else "count")
    kept = c.pick("index", "index", "smem", "smem" if on_grid else "carry")
    ahead = c.risk(c.pick(1, slots - 1), slots)
    scratch = {"tiles": f"pltpu.VMEM(({slots}, 8, 128), jnp.float32)", "sems": f"pltpu.SemaphoreType.DMA(({slots},))"}
    wrap = c.pick("({}) % {}", "lax.rem(jnp.int32({}), {})").format
    helpers = [_fetch(c, c.pick(1, 1, 2, 4))]
    first = [f"start({k}, {k % slots})" for k in range(c.risk(ahead, 0, ahead - 1, ahead + 1))]
    slot = {"index": f"slot = {wrap('i', slots)}", "smem": "slot = state[0]", "carry": ""}[kept]
    later = c.risk(wrap(f"slot + {ahead}", slots), "slot", wrap(f"slot + {ahead + 1}", slots))
    bound = c.risk(f"i + {ahead} < {count}", f"i + {ahead} <= {count}", f"i < {count}", f"i + {ahead + 1} < {count}")
    prefetch = c.risk(when(bound, f"start(i + {ahead}, {later})"), "")
    other = wrap("slot + 1", slots)
    wait = c.risk("wait(i, slot)", "", f"wait(i, {other})", "wait(i, 0)")
    read = f"value = tiles[{c.risk('slot', other)}] * 2"
    order = c.risk(
        c.pick((prefetch, wait, read), (wait, prefetch, read), (wait, read, prefetch)), (prefetch, read, wait)
    )
    following = c.pick(other, f"jnp.where(slot == {slots - 1}, 0, slot + 1)", "1 - slot" if slots == 2 else other)
    advance = "" if kept == "index" else f"following = {c.risk(following, 'slot')}"
    if kept == "smem":
        scratch["state"] = "pltpu.SMEM((1,), jnp.int32)"
        first, advance = ["state[0] = 0", *first], lines(advance, "state[0] = following")
    output = c.pick("direct", "staged", "staged", "sum")
    use, last = "o_ref[i] = value", []
    if output == "staged":
        send, use, epilogue, more = _staged_output(c, count)
        helpers, last, scratch = [*helpers, send], [epilogue], scratch | more
    elif output == "sum":
        scratch["total"] = "pltpu.VMEM((8, 128), jnp.float32)"
        first.append(c.risk("total[...] = jnp.zeros_like(total)", ""))
        use = lines("total[...] += value", "o_ref[i] = total[...]")
    step = lines(slot, *order, use, advance)
    if on_grid:
        body = _drive(driver, count, lines(when("i == 0", *first), step, when("i == n - 1", *last) * any(last)), False)
    else:
        body = lines(*first, _drive(driver, count, step, kept == "carry"), *last)
    grid = {"grid": "(n,)", "two axes": "(n // 2, 2)"}.get(driver, "()")
    kernel = block(
        f"def kernel(extra_ref, x_hbm, o_ref, {', '.join(scratch)}):", "count = n + extra_ref[0]", *helpers, body
    )
    launch = (
        f"return pl.pallas_call(kernel, jax.ShapeDtypeStruct((n, 8, 128), jnp.float32), grid={grid},\n"
        "    in_specs=[pl.BlockSpec(memory_space=pltpu.SMEM), pl.BlockSpec(memory_space=pl.ANY)],\n"
        f"    out_specs=pl.BlockSpec(memory_space={'pl.ANY' if output == 'staged' else 'pltpu.VMEM'}),\n"
        f"    scratch_shapes=[{', '.join(scratch.values())}])(extra, x)"
    )
    size = c.pick(f"n = {n}", f"n = {n}", "n = x.shape[0]\nassert n % 2 == 0 and n >= 4")
    return block("def run(extra, x):", size, kernel, launch), f"run(i32[1], f32[{n}, 8, 128])", 1


def ring_of_devices(c):
    """An all-gather in which each step passes on what the step before it received."""
    devices = c.pick(2, 3, 3)
    signals = [f"pl.semaphore_signal(barrier, device_id=((me + {by}) % {devices},))" for by in (1, devices - 1)]
    meet = (
        c.risk(lines(*signals), signals[0]),
        c.risk("pl.semaphore_wait(barrier, 2)", "", "pl.semaphore_wait(barrier, 3)"),
    )
    copy = (
        "copy = pltpu.make_async_remote_copy(o_ref.at[i], o_ref.at[i + 1], send_sem, "
        f"recv_sems.at[i], device_id=((me + 1) % {devices},))"
    )
    start = c.risk("copy.start()", "", when("i > 0", "copy.start()"))
    wait = c.risk(c.pick("copy.wait()", "copy.wait_send()\ncopy.wait_recv()"), "copy.wait_send()", "copy.wait_recv()")
    add = "total[...] += o_ref[i + 1]"
    step = lines(copy, start, *c.risk((wait, add), (add, wait)))
    head = c.pick(f"for i in range({devices - 1}):", f"@pl.loop(0, {devices - 1})\ndef _(i):")
    setup = 'me = lax.axis_index("x")', "o_ref[0] = total[...] = x_ref[...]", "barrier = pltpu.get_barrier_semaphore()"
    kernel = block("def kernel(x_ref, o_ref, total, send_sem, recv_sems):", *setup, *meet, block(head, step))
    launch = (
        f"call = pl.pallas_call(kernel, [jax.ShapeDtypeStruct(({devices}, 8, 128), jnp.float32), "
        "jax.ShapeDtypeStruct((8, 128), jnp.float32)],\n"
        f"    scratch_shapes=[pltpu.SemaphoreType.DMA, pltpu.SemaphoreType.DMA(({devices - 1},))],\n"
        "    compiler_params=pltpu.CompilerParams(collective_id=0))\n"
        f'mesh = jax.make_mesh(({devices},), ("x",), (jax.sharding.AxisType.Auto,))\n'
        'return jax.shard_map(call, mesh=mesh, in_specs=jax.P("x"), out_specs=jax.P("x"), check_vma=False)(x)'
    )
    return block("def run(x):", kernel, launch), f"run(f32[{8 * devices}, 128])", devices
