"""Names of library modules as values, and calls of their functions."""

from __future__ import annotations

import dataclasses
import functools
import math

import libcst as cst

from pallas_lint.data.backends import SPARSECORE
from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.tracer import ATTRIBUTES, CALLABLES, LIBRARY, SUBSCRIPTS, PathEnds, Tracer, handles
from pallas_lint.ir import dtypes, ops
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import MODEL_FIELD, UNKNOWN_ITEMS, Arg, Args, Lib, Value, is_size
from pallas_lint.settings import MOSAIC_GPU, TPU, TRITON, show_version
from pallas_lint.symbolic.algebra import atoms
from pallas_lint.symbolic.symbols import SymExpr, symbol
from pallas_lint.syntax.blocks import REPORTS
from pallas_lint.syntax.names import PALLAS_MODULES, shorten

PALLAS = ("pl.", "pltpu.", "plsc.", "plgpu.", "pltriton.")
UNSEEN_LAUNCHER = "<launcher>"  # Code out of sight that is given `in_specs`, such as another package's wrapper.
MODELLED_PACKAGES = frozenset(
    "jax numpy math functools dataclasses typing itertools operator collections enum contextlib builtins pytest types "
    "copy abc importlib chex einops re".split()
)

# Older and longer spellings, as prefixes.
_SPELLINGS = {
    "pltpu.TPUMemorySpace.": "pltpu.",
    "pltpu.MemorySpace.": "pltpu.",
    "pltpu.GridDimensionSemantics.": "pltpu.",
    "plgpu.GPUMemorySpace.": "plgpu.",
    "plgpu.MemorySpace.": "plgpu.",
    "pl.MemorySpace.": "pl.",
    "jax.tree_util.tree_": "jax.tree.",
    "jax._src.dtypes.": "jax.dtypes.",
    "pl.gpu.": "pltriton.",
}
_SYNONYMS = {
    **{f"pl{tail}": short for tail, short in PALLAS_MODULES.items()},  # Reached as attributes of the package.
    "pltpu.ANY": "pl.ANY",
    "pl.dslice": "pl.ds",
    "pltpu.TPUCompilerParams": "pltpu.CompilerParams",
    "pltriton.TritonCompilerParams": "pltriton.CompilerParams",
    "plgpu.GPUCompilerParams": "plgpu.CompilerParams",
    "plgpu.GPUBlockSpec": "plgpu.BlockSpec",
    "plgpu.GPUMesh": "plgpu.Mesh",
    "plgpu.WGMMAAccumulatorRef": "plgpu.ACC",
    "pltpu.create_tensorcore_mesh": "pltpu.TensorCoreMesh",
    "pltpu.run_scoped": "pl.run_scoped",
    "pltpu.semaphore_signal": "pl.semaphore_signal",
    "pltpu.semaphore_wait": "pl.semaphore_wait",
    "pltpu.semaphore_read": "pl.semaphore_read",
    "jax.experimental.shard_map.shard_map": "jax.shard_map",
    "jax._src.shard_map.shard_map": "jax.shard_map",
    "jax._src.pallas.mosaic.pipeline.emit_pipeline": "pltpu.emit_pipeline",
    "jax._src.pallas.mosaic_gpu.pipeline.emit_pipeline": "plgpu.emit_pipeline",
    "jax._src.pallas.mosaic_gpu.pipeline.emit_pipeline_warp_specialized": "plgpu.emit_pipeline_warp_specialized",
    "jax._src.pallas.mosaic_gpu.interpret.params.InterpretGPUParams": "plgpu.InterpretGPUParams",
    "jax.experimental.pjit.pjit": "jax.jit",
    "jax.ref.new_ref": "jax.new_ref",
    "jax.tree_util.Partial": "functools.partial",
}
_CONSTANTS = {"inf": math.inf, "nan": math.nan, "pi": math.pi, "e": math.e, "newaxis": None}

# Only code that runs inside a kernel calls these.
KERNEL_ONLY = frozenset(
    "pl.program_id pl.num_programs pl.when pl.loop pl.run_scoped pl.semaphore_signal pl.semaphore_wait pl.debug_print "
    "pltpu.make_async_copy pltpu.async_copy pltpu.sync_copy pltpu.make_async_remote_copy pltpu.async_remote_copy "
    "pltpu.emit_pipeline pltpu.get_barrier_semaphore pltpu.roll pltpu.prng_seed pltpu.prng_random_bits pltpu.load "
    "pltpu.store plgpu.emit_pipeline plgpu.emit_pipeline_warp_specialized plgpu.copy_gmem_to_smem plgpu.barrier_wait "
    "plgpu.copy_smem_to_gmem plgpu.wait_smem_to_gmem plgpu.commit_smem plgpu.barrier_arrive plgpu.wgmma plgpu.load "
    "plgpu.layout_cast plgpu.tcgen05_mma plgpu.broadcasted_iota plgpu.async_load_tmem plgpu.async_store_tmem "
    "pltriton.load pltriton.store pltriton.atomic_add plsc.parallel_loop plsc.load_gather plsc.store_scatter".split()
)
_BACKEND_OF = {"pltpu": TPU, "plsc": TPU, "plgpu": MOSAIC_GPU, "pltriton": TRITON}


def backend_of(name: str) -> str | None:
    return _BACKEND_OF.get(name.partition(".")[0])


@functools.lru_cache(maxsize=4096)
def lib(dotted: str) -> Value:
    """The value of a library's name: a Lib, or the dtype or number that it stands for."""
    name = shorten(dotted)
    for prefix, short in _SPELLINGS.items():
        if name.startswith(prefix):
            name = short + name[len(prefix) :]
    name = _SYNONYMS.get(name, name)
    module, _, last = name.rpartition(".")
    if module in ("jnp", "np", "math") and last in _CONSTANTS:
        return _CONSTANTS[last]
    if module in ("jnp", "np", "jax.dtypes") and (dtype := dtypes.named(last)):
        return dataclasses.replace(dtype, module=module)
    return False if name == "typing.TYPE_CHECKING" else Lib(name)


def as_unknown(value: Lib) -> SymExpr:
    return symbol("name", value.name)


@handles(ATTRIBUTES, Lib)
def _attribute(t: Tracer, owner: Lib, name: str, node: cst.CSTNode) -> Value:
    if owner.name == "jax" and name in ("__version__", "__version_info__"):
        jax = t.program.jax
        if jax.assumed:
            return symbol("name", name)
        return show_version(jax.number) if name == "__version__" else jax.number
    if name.startswith("__") and name != "__setattr__":
        return symbol("name", f"{owner.name}.{name}")
    return lib(f"{owner.name}.{name}")


@handles(SUBSCRIPTS, Lib)
def _subscript(t: Tracer, owner: Lib, index: Arg, node: cst.CSTNode) -> Value:
    if owner.name in ("np.s_", "jnp.s_"):
        return index.value
    return owner if owner.name == "typing.Generic" else t.unknown(index.value)


def call_library(t: Tracer, name: str, args: Args, spelling: Spelling = Spelling.CALL) -> Value:
    if t.eager and name.startswith(("jnp.", "lax.")):
        return t.unknown([arg.value for arg in args])
    call = t.emit(ops.Call(args.node, name, args, spelling))
    if name.startswith(PALLAS):
        if name in KERNEL_ONLY and not t.trace.launches:
            t.trace.is_kernel = True
        if backend := backend_of(name):
            t.program.backends_met.update([backend, SPARSECORE] if name.startswith("plsc.") else [backend])
            if t.trace.is_kernel and "tpu_" not in name and "_info" not in name:
                t.trace.shown.setdefault(backend, args.node)
    model = LIBRARY.get(name) or LIBRARY.get(name.partition(".")[0] + ".*")
    result = model(t, call) if model else unknown_call(t, symbol("name", name), args, known=True)
    call.result = tuple(result) if type(result) is list else result  # The program may go on to change a list.
    return result


@handles(CALLABLES, Lib)
def _call(t: Tracer, callee: Lib, args: Args) -> Value:
    name = callee.name
    if name.startswith(("builtins.", "functools.")) and name != "builtins.print" and name in LIBRARY:
        return LIBRARY[name](t, ops.Call(args.node, name, args))  # No rule looks at these.
    return call_library(t, name, args)


_PLAIN = (int, float, str, bool, type(None), SymExpr, Lib, dtypes.DType, tuple)


@handles(CALLABLES, SymExpr)
def unknown_call(t: Tracer, callee: Value, args: Args, known: bool = False) -> Value:
    """Call code that the model cannot follow. With plain arguments, the same call gives the same unknown value.

    `known` says that it is a library's function, which changes no list and does nothing to a kernel by itself.
    """
    values = [arg.value for arg in args]
    method = callee.atom.args[1] if type(callee) is SymExpr and callee.atom and callee.op == "." else ""
    if method.startswith("assertRaises") and len(args.positional) > 1:
        with t.mute():
            start = next((i for i, value in enumerate(args.values) if type(value) is Closure), len(values))
            t.escape(*values[start:])
    name = callee.atom.args[0] if type(callee) is SymExpr and callee.atom and callee.op == "name" else method
    if name == "skipTest" or (t.is_sized and type(name) is str and _may_skip(name, values)):
        raise PathEnds
    if type(name) is str and "assert" in name:
        _note_divisors(t, values, "divisible" in name)
    if method == "is_integer":
        t.constraints.vetted.update(atom.args[1] for atom in atoms(callee) if atom.op == "/")
    if "in_specs" in args.keywords and not known:
        LIBRARY[UNSEEN_LAUNCHER](t, ops.Call(args.node, UNSEEN_LAUNCHER, args))
    reason = ops.Reason.UNKNOWN_CALL if t.trace.is_kernel and not known else ops.Reason.LOST
    traced = t.escape(callee, *values, reason=reason, node=args.node)
    if not known and method not in REPORTS:
        for value in values:
            forget_contents(t, value)
    if traced or type(callee) is not SymExpr or not args.has_known_length or any(type(v) not in _PLAIN for v in values):
        result = t.fresh(may_be_traced=traced or None)
        if Array in map(type, values):
            t.from_tracers.add(result)
        return (
            t.keep_lost(result, dropped=values)
            if type(name) is str and name.rpartition(".")[2][:1].isupper()
            else result
        )
    return symbol("call", callee, *values, *args.keywords, may_be_traced=t.in_launch)


def _may_skip(name: str, values: list[Value]) -> bool:
    """Whether a test may end here for just these values."""
    return "skip" in name.rpartition(".")[2].lower() and any(type(v) is not str for v in values)


def _note_divisors(t: Tracer, values: list[Value], takes_divisor: bool) -> None:
    """A library's assertion is handed a remainder, or a size and its divisor."""
    sizes = [value for value in values if is_size(value)]
    t.constraints.vetted.update(atom.args[1] for atom in atoms(*sizes) if atom.op == "%")
    t.constraints.vetted.update(sizes[1:] if takes_divisor else ())


def forget_contents(t: Tracer, container: Value) -> None:
    """Unknown code may have changed a list or a dict."""
    if isinstance(container, list):
        t.keep_lost(container, dropped=container)
        container[:] = [UNKNOWN_ITEMS]
    elif type(container) is dict:
        kept = {MODEL_FIELD: container[MODEL_FIELD]} if MODEL_FIELD in container else {}
        container.clear()
        container[UNKNOWN_ITEMS] = UNKNOWN_ITEMS
        container.update(kept.items())
