"""Whole programs, and the Hypothesis strategy that draws them."""

import random
import re
from dataclasses import dataclass

import hypothesis
from hypothesis import strategies as st

from soundness import blocked, gpu_pipelines, idioms, launches, sliced, tpu_pipelines
from soundness.choices import Choices, block, lines, tuple_of

_FAMILIES = [
    *[(blocked.elementwise, "tpu")] * 4,
    *[(blocked.reduction, "tpu"), (sliced.slices, "tpu"), (sliced.tpu_copies, "tpu")] * 3,
    *[(blocked.elementwise, "triton")] * 2,
    *[(idioms.double_buffering, "tpu"), (idioms.running_maximum, "tpu"), (idioms.pieces, "tpu")] * 2,
    (idioms.masked_tail, "triton"),
    (sliced.slices, "triton"),
    (blocked.elementwise, "mosaic-gpu"),
    (sliced.gpu_copies, "mosaic-gpu"),
]
_PIPELINES = [
    *[(tpu_pipelines.ring_of_buffers, "tpu")] * 6,
    (tpu_pipelines.ring_of_devices, "tpu"),
    *[(gpu_pipelines.ring_of_buffers, "mosaic-gpu")] * 2,
    *[(gpu_pipelines.producer_and_consumers, "mosaic-gpu")] * 3,
]
PIPELINE = "pipeline-"  # The names of hand-written pipelines begin so.
_IMPORTS = {
    "dataclasses": "import dataclasses",
    "functools": "import functools",
    "math": "import math",
    "jax": "import jax",
    "jnp": "import jax.numpy as jnp",
    "np": "import numpy as np",
    "lax": "from jax import lax",
    "pl": "from jax.experimental import pallas as pl",
    "pltpu": "from jax.experimental.pallas import tpu as pltpu",
    "plgpu": "from jax.experimental.pallas import mosaic_gpu as plgpu",
    "plt": "from jax.experimental.pallas import triton as plt",
}
_SHORT = {"float32": "f32", "bfloat16": "bf16"}


@dataclass(frozen=True)
class Program:
    """`calls` has the sizes that it was made for and each value of its flag; `resized`, other sizes that it allows."""

    backend: str
    source: str
    calls: tuple[str, ...]
    resized: tuple[str, ...]
    devices: int = 0  # For a pipeline: how many it runs on in the interpreter.


@dataclass(frozen=True)
class Sample:
    """`reference` is the same program with no risk taken, and `plain` the same without needless computations."""

    name: str
    program: Program
    reference: Program
    plain: Program


def _with_imports(source):
    imports = lines(*(line for name, line in _IMPORTS.items() if re.search(rf"\b{name}\.", source)))
    return f"{imports}\n\n{source}\n"


def _build(c):
    family, backend = c.pick(*_FAMILIES)
    plan = family(c, backend)
    style = c.pick("literals", "constants", "locals", "shapes", "shapes", "arguments")
    is_symbolic = style in ("shapes", "arguments")
    if plan.may_be_pipelined and (backend == "mosaic-gpu" or (backend == "tpu" and c.chance(0.3))):
        launch = launches.pipeline
    else:
        launch = launches.gpu_kernel if backend == "mosaic-gpu" else launches.pallas_call
    outer, inner = launch(c, plan, [] if style in ("literals", "constants") else list(plan.sizes))

    shapes = lines(*(f"{', '.join(each.shape)} = {each.name}.shape" for each in plan.inputs))
    open_sizes = {name for each in plan.inputs for name in each.shape} if is_symbolic else set()
    for name in open_sizes:  # The linter takes an axis of unknown length to have a second step.
        if plan.sizes[name] <= plan.sizes.get(f"b{name}", 0):
            plan.sizes[name] += plan.sizes[f"b{name}"]
    passed = [name for name in plan.sizes if name.startswith("b")] if style == "arguments" else []
    known = lines(*(f"{name} = {size}" for name, size in plan.sizes.items() if name not in {*open_sizes, *passed}))
    pinned = c.pick("", f"x = x.reshape{tuple_of(plan.inputs[0].shape)}", f"x = x.astype(jnp.{plan.inputs[0].dtype})")
    static = ["flag", *passed]
    jit = c.pick("", "", f"@functools.partial(jax.jit, static_argnames={static})")
    head = f"def run({', '.join([*(each.name for each in plan.inputs), '*', *static])}):"
    local = lines(shapes if is_symbolic else "", "" if style in ("literals", "constants") else known)
    source = lines(
        known if style == "constants" else "", outer, jit, block(head, local, pinned, inner, "return result")
    )
    if style == "literals":
        source = re.sub(rf"\b({'|'.join(plan.sizes)})\b(?!=)", lambda name: str(plan.sizes[name[0]]), source)
    flags = c.pick([True, False], [False, True])[: 1 + ("if flag" in inner)]

    def call(sizes, flag):
        arrays = (f"{_SHORT[each.dtype]}[{', '.join(str(sizes[n]) for n in each.shape)}]" for each in plan.inputs)
        return f"run({', '.join([*arrays, f'flag={flag}', *(f'{name}={sizes[name]}' for name in passed)])})"

    divisible = {name: 2 * plan.sizes[f"b{name}"] for name in open_sizes if f"b{name}" in plan.sizes}
    ragged = {name: size + 4 for name, size in divisible.items()}
    calls = tuple(call(plan.sizes, flag) for flag in flags)
    resized = tuple(call(plan.sizes | sizes, flags[0]) for sizes in (divisible, ragged) if sizes)
    return Program(backend, _with_imports(source), calls, resized)


def _build_pipeline(c):
    family, backend = c.pick(*_PIPELINES)
    source, call, devices = family(c)
    return Program(backend, _with_imports(source), (call,), (), devices)


def sample_named(name):
    """One program in four takes no risk."""
    choices, dice = Choices(name), random.Random(f"{name} place")
    build = _build_pipeline if name.startswith(PIPELINE) else _build
    reference = build(choices)
    (taken,) = dice.choices(range(len(choices.weights)), choices.weights)
    taken = taken if dice.random() < 0.75 else None
    return Sample(name, build(Choices(name, taken)), reference, build(Choices(name, taken, is_plain=True)))


def samples(prefix):
    return st.binary(min_size=6, max_size=6).map(lambda seed: sample_named(prefix + seed.hex()))


def draw_samples(count, seed, prefix=""):
    """Distinct programs. They are drawn first and judged together, since JAX runs in other processes."""
    drawn = {}

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count + count // (3 if prefix else 10) + 5,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(samples(prefix))
    def collect(sample):
        drawn.setdefault(sample.program, sample)

    collect()
    return list(drawn.values())[:count]
