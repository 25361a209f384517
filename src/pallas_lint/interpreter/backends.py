"""Which backend a kernel is for, and what follows from that."""

from __future__ import annotations

from pallas_lint.data.backends import SPARSECORE, default_gpu_backend, default_lowering_semantics, drops_unused_values
from pallas_lint.data.limits import has_triton
from pallas_lint.interpreter.calls import backend_of
from pallas_lint.interpreter.program import Program
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import Core, Space
from pallas_lint.ir.launches import GPU_KERNEL, PALLAS_CALL, TPU_PIPELINE, Launch, Trace
from pallas_lint.ir.traced import Buffer, kind_of
from pallas_lint.settings import MOSAIC_GPU, TPU, TRITON
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.symbols import SymExpr

_KEYWORD = {"mosaic_tpu": TPU, "mosaic_gpu": MOSAIC_GPU, "triton": TRITON}
_CORES = {
    **dict.fromkeys(("pltpu.TensorCoreMesh", "TC"), Core.TENSOR),
    **dict.fromkeys(("plsc.ScalarSubcoreMesh", "SC_SCALAR_SUBCORE"), Core.SCALAR),
    **dict.fromkeys(("plsc.VectorSubcoreMesh", "SC_VECTOR_SUBCORE"), Core.VECTOR),
}
_LAST_DEFAULT = "the default on a GPU until JAX removed it"
_PLATFORM_WORDS = {
    TPU: ("tpu", "mosaic_tpu"),
    MOSAIC_GPU: ("gpu", "cuda", "mosaic_gpu"),
    TRITON: ("gpu", "cuda", "rocm", "triton"),
}


def _shown_by(launch: Launch | None) -> dict[str, str]:
    """The backends that a launch's own arguments show, each with the reason."""
    if launch is None:
        return {}
    shown = [(MOSAIC_GPU if launch.kind == GPU_KERNEL else None, launch.kind)]
    named = launch.args.keywords.get("backend")
    shown.append((_KEYWORD.get(named.value) if named and type(named.value) is str else None, "its `backend` argument"))
    parts = [launch.get("compiler_params"), launch.mesh, launch.grid_spec, launch.get("interpret")]
    for buffer in launch.buffers:
        spec = buffer.window.spec if buffer.window else None
        parts += [buffer.origin.value, spec, spec and spec.get("memory_space")]
    shown += [(backend_of(kind), kind) for kind in map(kind_of, parts)]
    return {backend: reason for backend, reason in reversed(shown) if backend}


def _is_ruled_out(trace: Trace, backend: str) -> bool:
    """Whether this path took a branch that is meant for another platform."""
    own = _PLATFORM_WORDS[backend]
    others = {"cpu", "interpret", *(word for words in _PLATFORM_WORDS.values() for word in words)} - set(own)
    words = trace.constraints.words
    return any(words.get(word) for word in others) or (False in map(words.get, own) and not any(map(words.get, own)))


def _is_interpreted(trace: Trace) -> bool:
    """Whether the kernel certainly runs in an interpreter on this path. For a project's call, whether it may."""
    interpret = trace.constraints.resolve(trace.launch.get("interpret")) if trace.launch else None
    if type(interpret) is SymExpr and trace.constraints.holds(as_condition(interpret)) in (
        True,
        None if trace.is_called else True,
    ):
        return True
    return trace.interpreted or interpret is True or "Interpret" in kind_of(interpret)


def _choose(trace: Trace, program: Program) -> tuple[str | None, str]:
    launch = trace.launch
    shown = dict.fromkeys(trace.shown, "a call in the kernel") | _shown_by(launch)
    if len(shown) > 1:
        return None, f"it shows several: {', '.join(sorted(shown))}"
    if shown:
        ((only, how),) = shown.items()
        return (None, f"this path is not for {only}") if _is_ruled_out(trace, only) else (only, f"shown by {how}")
    backend, reason = program.default_backend(launch.built_in if launch else None)
    if backend is None:
        return None, reason
    if _is_ruled_out(trace, backend):
        return None, f"this path is not for {backend}"
    if backend != TPU and launch and launch.kind == PALLAS_CALL and launch.get("compiler_params") is None:
        default = default_gpu_backend(program.jax.number)
        if default != backend and (program.jax.assumed or program.backend_setting is None):
            return None, f"a plain pallas_call goes to {default} in {program.jax}, not to {backend}"
        if default != backend:
            return default, f"the default on a GPU in {program.jax}" if has_triton(program.jax) else _LAST_DEFAULT
    return backend, reason


def _core(trace: Trace, program: Program) -> Core | None:
    """The mesh says what a TPU kernel runs on, or for a `pallas_call` its `kernel_type`."""
    launch = trace.launch
    if launch is not None and launch.kind != PALLAS_CALL:
        return _CORES.get(kind_of(launch.mesh))
    if launch and kind_of(launch.get("compiler_params")) and (kernel_type := launch.param("kernel_type")):
        return _CORES.get(kind_of(kernel_type.value).rpartition(".")[2])
    uses_sparsecore = any(call.name.startswith("plsc.") for call in trace.of_type(ops.Call))
    return None if uses_sparsecore or (launch is None and program.imports_sparsecore) else Core.TENSOR


def _default_space(buffer: Buffer, trace: Trace) -> Space | None:
    launch = buffer.launch
    if launch is None or trace.backend is None:
        return None
    if launch.is_pipeline and trace.backend == TPU:
        return Space.VMEM if launch.kind == TPU_PIPELINE and trace.core in (Core.TENSOR, Core.VECTOR) else None
    if launch.is_pipeline:
        return Space.SMEM
    if launch.kind != PALLAS_CALL:
        return Space.HBM if trace.backend == TPU else Space.GMEM
    return {TPU: Space.VMEM if trace.tensorcore else None, MOSAIC_GPU: Space.SMEM, TRITON: Space.GMEM}[trace.backend]


def settle(trace: Trace, program: Program) -> None:
    """Fill in a kernel's backend, now that all of it has been seen."""
    launch = trace.launch
    trace.interpreted = _is_interpreted(trace)
    if trace.is_kernel and not trace.is_index_map and not (trace.was_skipped and not _shown_by(launch)):
        trace.backend, trace.backend_reason = _choose(trace, program.home_of(launch))
        program.backends_met.update(filter(None, [trace.backend]))
    if trace.backend == TPU:
        trace.core = _core(trace, program)
        program.backends_met.update([SPARSECORE] * trace.sparsecore)
    if trace.backend == MOSAIC_GPU:
        chosen = launch.param("lowering_semantics") if launch else None
        if chosen is not None:
            name = kind_of(chosen.value)
            trace.semantics = name.rpartition(".")[2] if name.startswith("plgpu.LoweringSemantics.") else None
        elif launch is not None or not program.mentions("lowering_semantics"):
            trace.semantics, trace.semantics_assumed = (
                default_lowering_semantics(program.jax.number),
                program.jax.assumed,
            )
    trace.drops_unused = launch is None or (launch.kind == PALLAS_CALL and drops_unused_values(program.jax.number))
    for allocation in trace.of_type(ops.Allocation):
        buffer = allocation.buffer
        if buffer.space is Space.DEFAULT:
            buffer.space = _default_space(buffer, trace)
        elif buffer.space is Space.HBM and trace.backend in (MOSAIC_GPU, TRITON):
            buffer.space = Space.GMEM
        buffer.dims = trace.constraints.expand(buffer.dims)
