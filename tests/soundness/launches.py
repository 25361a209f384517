"""The ways to launch a plan. Each gives code for the module, and the statements that bind `result`."""

import re

from soundness.choices import block, lines, tuple_of
from soundness.kernels import define_kernel


def _spec(c, buffer, indices, prefetch=False, module="pl"):
    if buffer.block is None:
        return f"pl.BlockSpec(memory_space={buffer.space})" if buffer.space else "pl.BlockSpec()"
    params = [*indices, *[c.pick("table", "*_", "table=None")] * prefetch]
    params = ", ".join(c.risk(params, params[:-1], [*indices, "extra", "more"], [*indices, "extra=0"]))
    shape, index = tuple_of(buffer.block), c.pick(tuple_of(buffer.index), f"[{', '.join(buffer.index)}]")
    return c.pick(
        f"{module}.BlockSpec({shape}, lambda {params}: {index})",
        f"{module}.BlockSpec(index_map=lambda {params}: {index}, block_shape={shape})",
        f"{module}.BlockSpec(list({shape}), functools.partial(lambda unused, {params}: {index}, None))",
    )


def _with_ids(c, plan, spell="pl.program_id({axis})"):
    used = [(axis, name) for axis, name in enumerate(plan.grid) if re.search(rf"\b{name}_id\b", plan.body)]
    ids = (f"{name}_id = {spell.format(axis=c.risk(axis, len(plan.grid)), name=name)}" for axis, name in used)
    return lines(*ids, plan.body)


def _refs(plan):
    return [f"{buffer.name}_ref" for buffer in (*plan.inputs, plan.output)]


def _out_shape(c, plan):
    shape, dtype = tuple_of(plan.output.shape), f"jnp.{plan.output.dtype}"
    right = [f"jax.ShapeDtypeStruct({shape}, {dtype})"] * 2
    if (plan.output.shape, plan.output.dtype) == (plan.inputs[0].shape, plan.inputs[0].dtype):
        right += ["x", "jax.ShapeDtypeStruct(x.shape, x.dtype)"]
    return c.risk(c.pick(*right), shape, f"jax.ShapeDtypeStruct({shape}, jnp.int32)")


def _keywords(arguments):
    return ", ".join(f"{key}={value}" for key, value in arguments.items())


def pallas_call(c, plan, sizes):
    is_tpu = plan.backend == "tpu"
    prefetch = is_tpu and c.chance(0.25)
    refs, body, scratch = _refs(plan), _with_ids(c, plan), plan.scratch
    if scratch and c.chance(0.3) and not plan.scratch_outlives_a_step:
        scoped = block(f"def scoped({', '.join(scratch)}):", body)
        body, scratch = lines(scoped, f"pl.run_scoped(scoped, {', '.join(scratch.values())})"), {}
    refs += scratch
    specs = [_spec(c, buffer, plan.grid, prefetch) for buffer in plan.inputs]
    setup = [f"operands = [{', '.join(buffer.name for buffer in plan.inputs)}]"]
    setup.append(f"specs = [{', '.join(c.risk(specs, specs * 2, specs[1:]))}]")
    optional, count = c.pick(None, None, None, "appended", "none"), len(plan.inputs)
    if optional == "appended":
        setup.append(block("if flag:", "operands.append(x)", f"specs.append({specs[0]})"))
        unpack = f"{', '.join(refs[count:])}, = others[1:] if flag else others"
        refs, body, sizes = [*refs[:count], "*others"], lines(unpack, body), [*sizes, "flag"]
    elif optional == "none":
        setup += ["operands += [x if flag else None]", f"specs += [{specs[0]} if flag else None]"]
        refs.insert(count, "bias_ref")
        body = lines(block("if bias_ref is not None:", "assert bias_ref.shape == x_ref.shape"), body)
    if prefetch:
        setup.append("operands.insert(0, jnp.zeros(4, jnp.int32))")
        read = c.risk(c.pick("", "offset = table_ref[0]"), "offset = table_ref[...]\npl.debug_print('{}', offset[0])")
        refs, body = ["table_ref", *refs], lines(read, body)
    kernel = define_kernel(c, refs, body, sizes)

    out_shape, out_spec = _out_shape(c, plan), _spec(c, plan.output, plan.grid, prefetch)
    listed = c.chance(0.25)
    layout = {"grid": tuple_of(plan.grid.values()), "in_specs": c.pick("specs", "tuple(specs)")}
    layout["out_specs"] = f"({out_spec},)" if c.risk(listed, not listed) else out_spec
    if scratch:
        layout["scratch_shapes"] = f"[{', '.join(scratch.values())}]"
    arguments = {"out_shape": f"[{out_shape}]" if listed else out_shape}
    if prefetch:
        arguments["grid_spec"] = f"pltpu.PrefetchScalarGridSpec(num_scalar_prefetch=1, {_keywords(layout)})"
    elif is_tpu and c.chance(0.3):
        arguments["grid_spec"] = f"pltpu.PrefetchScalarGridSpec(0, {_keywords(layout)})"
        arguments |= c.risk({}, {"grid": layout["grid"]}, {"grid": "()"})
    else:
        arguments |= layout
    if is_tpu and plan.semantics:
        arguments["compiler_params"] = f"pltpu.CompilerParams(dimension_semantics={plan.semantics})"
    elif not is_tpu and c.chance(0.5):
        arguments["compiler_params"] = "plt.CompilerParams(num_warps=4)"
    arguments |= c.risk({}, *({"input_output_aliases": pairs} for pairs in ({1: 0}, {0: 1}, {2: 0})))

    given, launched = _keywords(arguments), kernel.expression
    wrapper = block("def launch(body, *operands, **options):", "return pl.pallas_call(body, **options)(*operands)")
    outer, call = c.pick(
        ("", f"result = pl.pallas_call({launched}, {given})(*operands)"),
        ("", f"call = pl.pallas_call({launched}, {given})\nresult = jax.jit(call)(*operands)"),
        ("", f"options = dict({given})\nresult = pl.pallas_call({launched}, **options)(*operands)"),
        ("", f"build = functools.partial(pl.pallas_call, {given})\nresult = build({launched})(*operands)"),
        (wrapper, f"result = launch({launched}, *operands, {given})"),
    )
    return lines(kernel.outer, outer), lines(kernel.inner, *setup, call)


def pipeline(c, plan, sizes):
    """The plan's blocks come from `emit_pipeline`, inside a kernel that has the whole arrays."""
    is_tpu = plan.backend == "tpu"
    refs = _refs(plan) if is_tpu else ["indices", *_refs(plan)]
    step = define_kernel(c, refs, _with_ids(c, plan), sizes)
    x, o = (_spec(c, buffer, plan.grid, module="pl" if is_tpu else "plgpu") for buffer in (*plan.inputs, plan.output))
    layout = f"grid={tuple_of(plan.grid.values())}, in_specs=[{x}], out_specs=[{o}]"
    run = f"{'pltpu' if is_tpu else 'plgpu'}.emit_pipeline({step.expression}, {layout})(x_hbm, o_hbm)"
    out, hbm = _out_shape(c, plan), "pl.BlockSpec(memory_space=pl.ANY)"
    on_tpu = c.pick(
        f"pl.pallas_call(outer, {out}, in_specs=[{hbm}], out_specs={hbm})",
        f'pl.kernel(outer, out_type={out}, mesh=pltpu.TensorCoreMesh(axis_name="core", num_cores=1))',
    )
    call = on_tpu if is_tpu else f"plgpu.kernel(outer, out_type={out})"
    return step.outer, lines(step.inner, block("def outer(x_hbm, o_hbm):", run), f"result = {call}(x)")


def gpu_kernel(c, plan, sizes):
    body = _with_ids(c, plan, c.pick("pl.program_id({axis})", 'lax.axis_index("{name}")'))
    kernel = define_kernel(c, [*_refs(plan), *plan.scratch], body, sizes)
    arguments = {"out_type": _out_shape(c, plan), "scratch_types": f"[{', '.join(plan.scratch.values())}]"}
    if plan.grid:
        names = tuple(plan.grid)
        arguments |= {"grid": tuple_of(plan.grid.values()), "grid_names": c.risk(names, ("other",), (*names, "z"))}
    return kernel.outer, lines(kernel.inner, f"result = plgpu.kernel({kernel.expression}, {_keywords(arguments)})(x)")
