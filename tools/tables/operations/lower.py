"""Lower probes in the JAX that runs this file. Reads `[target, probe]` pairs as JSON; prints a cell for each."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import inspect
import json
import os
import re
import sys
import warnings

os.environ["JAX_TRACEBACK_FILTERING"] = "off"

from tools import run_case  # noqa: F401  # Comes first: it sets the environment in which JAX may run.

# isort: split
import jax
import jax.numpy as jnp
import jax.scipy.stats
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu

from tools.tables.operations.probes import Probe

HAS_TRITON = importlib.util.find_spec("jax.experimental.pallas.triton") is not None
SQUARE = (64, 64)
DTYPES = {"int": "int32", "bool": "bool"}
SHAPES = {"unit": (128, 1), "vector": (128,), "scalar": ()}
MISSING = re.compile(r"Unimplemented primitive in [^:]*: ([\w-]+)|Resource estimation does not support ([\w-]+)")


class Operands(dict):
    """The names of a call, each loaded only if the call uses it."""

    def __init__(self, refs, shape, dtype, load):
        super().__init__(jax=jax, jnp=jnp, lax=lax, pl=pl)
        self.refs, self.shape, self.dtype, self.load = refs, shape, dtype, load

    def __missing__(self, name):
        x_ref, y_ref, i_ref = self.refs
        if name in ("s", "key"):
            scalar = i_ref[(0,) * len(i_ref.shape)]
            return scalar if name == "s" else jnp.full((2,), scalar.astype(jnp.uint32))
        ref = {"x": x_ref, "y": y_ref, "i": i_ref}[name]
        value = self.load(ref) if self.shape else ref[0, 0]
        return value > 0 if self.dtype == "bool" and name != "i" else value


def storable(result):
    """The first result, in a type that every backend can store."""
    value = jax.tree.leaves(result)[0]
    if jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
        value = jax.random.key_data(value)
    if value.dtype == jnp.bool_:
        value = value.astype(jnp.int32)
    return jnp.real(value) if value.shape else jnp.full(SQUARE, value)


def launch(target, kernel, out):
    if target == "tpu":
        return pl.pallas_call(kernel, out_shape=out)
    if target == "triton":
        from jax.experimental.pallas import triton as pltriton

        return pl.pallas_call(kernel, out_shape=out, compiler_params=pltriton.CompilerParams())
    params = plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics[target])
    keyword = "out_type" if "out_type" in inspect.signature(plgpu.kernel).parameters else "out_shape"
    return plgpu.kernel(kernel, compiler_params=params, **{keyword: out})


def on_device(target):
    if not hasattr(jax.sharding, "AbstractDevice"):
        return contextlib.nullcontext()
    tpu = target == "tpu"
    fields = {"device_kind": "TPU v5 lite" if tpu else "NVIDIA H100 80GB HBM3", "num_cores": 1 if tpu else None}
    if "platform" in {field.name for field in dataclasses.fields(jax.sharding.AbstractDevice)}:
        fields["platform"] = "tpu" if tpu else "cuda"
    mesh = jax.sharding.AbstractMesh((), (), abstract_device=jax.sharding.AbstractDevice(**fields))
    return jax.sharding.use_abstract_mesh(mesh)


def whole(ref):
    return ref[...]


def tiled(ref):
    return plgpu.layout_cast(ref[...], plgpu.Layout.WGMMA)


def outcome(target, call, refusal, dtype="float32", shape=SQUARE, load=whole) -> str:
    stored = "int32" if dtype == "bool" else dtype
    inputs = [jax.ShapeDtypeStruct(shape or SQUARE, each) for each in (stored, stored, "int32")]

    def compute(refs, load):
        return storable(eval(call, {}, Operands(refs, shape, dtype, load)))

    def kernel(*refs):
        refs[-1][...] = compute(refs[:-1], load)

    try:
        out = jax.eval_shape(lambda *arrays: compute(arrays, whole), *inputs)
    except Exception:
        return "-"
    try:
        with on_device(target):
            function = launch(target, kernel, jax.ShapeDtypeStruct(out.shape, out.dtype))
            jax.jit(function).trace(*inputs).lower(lowering_platforms=("tpu" if target == "tpu" else "cuda",))
    except Exception as error:
        if missing := MISSING.search(str(error)):
            return f"missing:{missing[1] or missing[2]}"
        return "refused" if refusal and re.search(refusal, str(error)) else "other"
    return "ok"


def certain(result: str) -> bool:
    return result.startswith(("missing", "refused"))


def cell(target: str, probe: Probe) -> str:
    """The outcome, then after a `/` the variants of a failing call that do not fail for certain."""

    def attempt(call=probe.call, dtype=probe.dtype or "float32", shape=SQUARE):
        result = outcome(target, call, probe.refusal, dtype, shape)
        if result == "other" and target in ("Lane", "Warpgroup") and shape == SQUARE:
            return outcome(target, call, probe.refusal, dtype, shape, tiled)
        return result

    if target == "triton" and not HAS_TRITON:
        return "-"
    result = attempt()
    if not certain(result):
        return result
    variants = {}
    if re.search(r"\b[xy]\b", probe.call):
        variants |= {} if probe.dtype else {name: attempt(dtype=dtype) for name, dtype in DTYPES.items()}
        variants |= {name: attempt(shape=shape) for name, shape in SHAPES.items()}
    if probe.noop:
        variants["noop"] = attempt(probe.noop)
    spared = [name for name, each in variants.items() if each != "-" and not certain(each)]
    return "/".join([result, *spared])


def main() -> None:
    warnings.simplefilter("ignore")
    for target, probe in json.load(sys.stdin):
        with contextlib.redirect_stdout(sys.stderr):
            result = cell(target, Probe(*probe))
        print(result, flush=True)


if __name__ == "__main__":
    main()
