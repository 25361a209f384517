#!/usr/bin/env python3
"""Run Pallas cases through real JAX on a CPU and check each one's header.

    python run_case.py [-v] FILE_OR_FOLDER...

Run it with a Python that has JAX; `prove.py` picks one for each case and uses all cores.

A case is ordinary user code under a comment header:

    # target: tpu
    # call: add_one(f32[256, 128], block=64)
    # expect: error must return None

target  tpu            trace and lower for a TPU v5e
        tpu-compile    the same, then the real Mosaic compiler, if libtpu is installed
        tpu-interpret  execute in the TPU interpreter (bounds checks, NaN-filled memory)
        mosaic-gpu     trace and lower for an H100
        gpu-interpret  execute in the Mosaic GPU interpreter (race detection, NaN-filled memory)
        triton         trace and lower for an H100
call    a call of something that the file defines; f32[8, 128] stands for an array
expect  ok | error REGEX | nan (unwritten memory reached the result)
        | differs-from FUNCTION | same-as FUNCTION (a plain JAX reference in the file)
device  optional: another device kind, such as "TPU v6 lite" or "NVIDIA B200" (tpu-compile: see TOPOLOGIES)
flag    optional: a JAX config flag to switch on, such as jax_use_emit_pipeline_primitive
races   optional: a number of devices. The TPU interpreter then starts each copy at once, and raises for a race, or for
        a semaphore that is not zero at the end
without optional: checks of an interpreter to switch off, so that a later outcome shows. `revisits`: that no output
        block is visited twice. `phases`: that no thread misses a phase of a barrier. `races`: the GPU
        interpreter's race detection
jax     optional: the one JAX version that the header speaks of; any other skips the case
tier    optional: `strict` if the linter finds the mistake only with that setting

Exit status 1 if any case does something other than what its header says.
"""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import gc
import importlib.util
import io
import json
import multiprocessing
import os
import re
import runpy
import sys
import threading
import time
import traceback
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

# libtpu must never look for a cloud host, and JAX must never look for a device.
os.environ.update(
    JAX_PLATFORMS="cpu",
    TPU_SKIP_MDS_QUERY="1",
    TPU_WORKER_HOSTNAMES="localhost",
    TPU_ACCELERATOR_TYPE="v5litepod-4",
    ENABLE_RUNTIME_UPTIME_TELEMETRY="0",
    ALLOW_MULTIPLE_LIBTPU_LOAD="1",
    TPU_LOG_DIR="disabled",
)

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.pallas import tpu as pltpu

from tools.proofs.case_header import HeaderError, agrees, find_cases, read_header, shorten

SECONDS_PER_CASE = 120
IDLE_SECONDS = 2  # An interpreter that waits for so long, with nothing running, hangs.
HAS_TPU_COMPILER = importlib.util.find_spec("libtpu") is not None
TOPOLOGIES = {
    "TPU v4": "v4:2x2x1",
    "TPU v5 lite": "v5e:2x2",
    "TPU v5": "v5p:2x2x1",
    "TPU v6 lite": "v6e:2x2",
    "TPU7x": "tpu7x:2x2x1",
}
DTYPES = {
    "f32": jnp.float32, "f16": jnp.float16, "bf16": jnp.bfloat16, "f8": jnp.float8_e4m3fn,
    "i32": jnp.int32, "i16": jnp.int16, "i8": jnp.int8,
    "u32": jnp.uint32, "u8": jnp.uint8, "b1": jnp.bool_,
}  # fmt: skip


@dataclasses.dataclass
class ArrayMaker:
    dtype: object

    def __getitem__(self, shape):
        shape = shape if isinstance(shape, tuple) else (shape,)
        if jnp.issubdtype(self.dtype, jnp.floating):
            return np.random.default_rng(0).uniform(0.5, 1.5, shape).astype(self.dtype)
        return np.zeros(shape, self.dtype)


def bind(call: str, scope: dict, other: str | None = None):
    """Split `f(arrays and constants)` into a function of the arrays, and the arrays."""
    callee, arguments = re.fullmatch(r"(.*)\(((?:[^()]|\([^()]*\))*)\)", call).groups()
    names = {**scope, **{name: ArrayMaker(dtype) for name, dtype in DTYPES.items()}}
    args, kwargs = eval(f"(lambda *a, **k: (a, k))({arguments})", names)
    function = eval(other or callee, names)
    slots = [i for i, arg in enumerate(args) if isinstance(arg, np.ndarray)]

    def of_arrays(*arrays):
        filled = list(args)
        for slot, array in zip(slots, arrays, strict=True):
            filled[slot] = array
        return function(*filled, **kwargs)

    return of_arrays, [args[i] for i in slots]


def abstract_device(kind: str, platform: str):
    if not hasattr(jax.sharding, "AbstractDevice"):  # Before 0.7.2, lowering does not ask for the device.
        return contextlib.nullcontext()
    fields = {"device_kind": kind, "num_cores": 1 if platform == "tpu" else None}
    if "platform" in {f.name for f in dataclasses.fields(jax.sharding.AbstractDevice)}:
        fields["platform"] = platform
    mesh = jax.sharding.AbstractMesh((), (), abstract_device=jax.sharding.AbstractDevice(**fields))
    return jax.sharding.use_abstract_mesh(mesh)


@contextlib.contextmanager
def detecting_races(devices: int):
    """The interpreter only prints what a TPU halts for, so that is raised here."""
    jax.config.update("jax_num_cpu_devices", devices)
    params = pltpu.InterpretParams(detect_races=True, dma_execution_mode="eager", vector_clock_size=512)
    with pltpu.force_tpu_interpret_mode(params), contextlib.redirect_stdout(io.StringIO()) as printed:
        yield
        jax.effects_barrier()
    if "non-zero count" in printed.getvalue():
        raise RuntimeError(printed.getvalue())


def allow_revisits() -> None:
    from jax._src.pallas.mosaic.interpret import interpret_pallas_call

    interpret_pallas_call._check_for_revisiting = lambda token, *_: token


def allow_unobserved_phases() -> None:
    """Make a barrier a plain counter of phases: a thread's nth wait returns once n phases have completed."""
    from jax._src.pallas.mosaic_gpu.interpret.shared_memory import Barrier

    class Unlisted(dict):
        def __len__(self):
            return 1

        def items(self):
            return ()

    def create(barrier, *args, original=Barrier.__init__, **kwargs):
        original(barrier, *args, **kwargs)
        barrier.last_observed_phase_by_thread = Unlisted()

    def wait(barrier, thread, *args, original=Barrier._wait, **kwargs):
        with barrier.cv:
            seen = barrier.last_observed_phase_by_thread.get(thread, 0)
            if seen < barrier.phase - 1:
                barrier.last_observed_phase_by_thread[thread] = seen + 1
                return None
            return original(barrier, thread, *args, **kwargs)

    Barrier.__init__, Barrier._wait = create, wait


def run(path: Path, header: dict[str, str]) -> str:
    target = header["target"]
    platform = "tpu" if target.startswith("tpu") else "cuda"
    kind = header.get("device", "TPU v5 lite" if platform == "tpu" else "NVIDIA H100 80GB HBM3")
    unchecked = set(header.get("without", "").split())
    for check in unchecked - {"races"}:
        {"revisits": allow_revisits, "phases": allow_unobserved_phases}[check]()
    if "flag" in header:
        jax.config.update(header["flag"], True)
    with contextlib.ExitStack() as stack:
        stack.enter_context(abstract_device(kind, platform))
        if target == "tpu-interpret" and "races" in header:
            stack.close()
            stack.enter_context(detecting_races(int(header["races"])))
        elif target == "tpu-interpret":
            stack.enter_context(pltpu.force_tpu_interpret_mode(pltpu.InterpretParams()))
        if target == "gpu-interpret":
            from jax.experimental.pallas import mosaic_gpu as plgpu

            params = plgpu.InterpretGPUParams(detect_races="races" not in unchecked)
            stack.enter_context(plgpu.force_gpu_interpret_mode(params))
        scope = runpy.run_path(str(path), run_name="case")
        function, arrays = bind(header["call"], scope)
        if target.endswith("-interpret"):
            return execute(function, arrays, header, scope)
        if target == "tpu-compile" and HAS_TPU_COMPILER:
            stack.close()
            compile_for_tpu(function, arrays, kind)
        else:
            jax.jit(function).trace(*arrays).lower(lowering_platforms=(platform,))
    return "ok"


def compile_for_tpu(function, arrays, kind: str) -> None:
    from jax.experimental import topologies

    device = topologies.get_topology_desc(TOPOLOGIES[kind], "tpu").devices[0]
    mesh = jax.sharding.Mesh([device], ("x",))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    shapes = [jax.ShapeDtypeStruct(a.shape, a.dtype, sharding=sharding) for a in arrays]
    with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
        jax.jit(function, out_shardings=sharding).trace(*shapes).lower().compile()


def execute(function, arrays, header: dict[str, str], scope: dict) -> str:
    def leaves(f):
        return [np.asarray(x, np.float32) for x in jax.tree.leaves(jax.jit(f)(*arrays))]

    results = leaves(function)
    if any(np.isnan(x).any() for x in results):
        return "nan"
    word, _, reference = header["expect"].partition(" ")
    if word not in ("same-as", "differs-from"):
        return "ok"
    wanted = leaves(bind(header["call"], scope, reference)[0])
    same = all(np.allclose(a, b, rtol=2e-2) for a, b in zip(results, wanted, strict=True))
    return f"{'same-as' if same else 'differs-from'} {reference}"


def report_a_hang(pipe) -> None:
    """An interpreter's thread sits in a semaphore's or a barrier's wait, and the process has stopped computing."""
    idle, spent = 0, time.process_time()
    while idle < 4:
        time.sleep(IDLE_SECONDS / 4)
        calls = (call for frame in sys._current_frames().values() for call, _ in traceback.walk_stack(frame))
        waits = any(call.f_code.co_name == "wait" and "shared_memory" in call.f_code.co_filename for call in calls)
        before, spent = spent, time.process_time()
        idle = idle + 1 if waits and spent - before < IDLE_SECONDS / 200 else 0
    pipe.send("error Hang: a wait never returns")
    os._exit(0)


def child(path: Path, header: dict[str, str], pipe) -> None:
    warnings.simplefilter("ignore")
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    with contextlib.suppress(AttributeError, OSError):
        os.unshare(os.CLONE_NEWNET)  # No case needs a network.
    threading.Thread(target=report_a_hang, args=(pipe,), daemon=True).start()
    try:
        pipe.send(run(path, header))
    except BaseException as error:
        pipe.send(f"error {type(error).__name__}: {error}")
    os._exit(0)


def outcome(path: Path, header: dict[str, str]) -> str:
    """Each case gets a process: a failed kernel can crash, hang or poison JAX."""
    if header["target"] == "tpu-compile" and header.get("device", "TPU v5 lite") not in TOPOLOGIES:
        raise HeaderError(f"{path}: cannot compile for {header['device']!r}; choose from {', '.join(TOPOLOGIES)}")
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=child, args=(path, header, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(SECONDS_PER_CASE) else "error Hang: no answer"
    except EOFError:
        return "error Crash: the process died"
    finally:
        process.kill()
        process.join()


def preload() -> None:
    """Import once, before any fork, the largest part of what most cases would import. It holds no Pallas name."""
    with contextlib.suppress(ImportError):
        importlib.import_module("jax.experimental.mosaic.gpu")
    gc.freeze()


def serve() -> int:
    """For each line of input, a path in JSON, write a line of JSON that holds the `outcome` or a header `fault`."""
    for line in sys.stdin:
        path = Path(json.loads(line))
        try:
            answer = {"outcome": outcome(path, read_header(path))}
        except HeaderError as error:
            answer = {"fault": str(error)}
        print(json.dumps(answer), flush=True)
    return 0


def check(places: list[Path], verbose: bool) -> int:
    headers = {path: read_header(path) for path in find_cases(places)}
    ours = {path: header for path, header in headers.items() if header.get("jax", jax.__version__) == jax.__version__}
    wrong = 0
    lowered_only = [path for path, header in ours.items() if header["target"] == "tpu-compile" and not HAS_TPU_COMPILER]
    for path, header in ours.items():
        got = outcome(path, header)
        good = agrees(header["expect"], got, lowered_only=path in lowered_only)
        wrong += not good
        if verbose or not good:
            print(f"{'agrees ' if good else 'DIFFERS'} {path}: {shorten(got)}", flush=True)
    print(f"jax {jax.__version__}: {len(ours) - wrong} of {len(ours)} cases do what their header says")
    if lowered_only:
        print(f"{len(lowered_only)} were traced and lowered but not compiled, because libtpu is not installed")
    return int(bool(wrong) or not ours)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run Pallas cases through this Python's JAX.")
    parser.add_argument("places", nargs="*", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("-v", "--verbose", action="store_true", help="also show the cases that agree")
    parser.add_argument("--serve", action="store_true", help="take paths from standard input, for prove.py")
    args = parser.parse_args()
    preload()
    try:
        return serve() if args.serve else check(args.places, args.verbose)
    except (OSError, HeaderError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main())
