"""Print, as JSON, what real JAX and the TPU compiler say of each device in src/pallas_lint/data/devices.py.

Run it with a Python that has JAX. It compiles ahead of time and needs no accelerator; without libtpu it gives only the
capacities.
"""

from __future__ import annotations

import contextlib
import json
import os
import re

from tools import run_case  # Comes first: it sets the environment that keeps libtpu from looking for a cloud host.

# isort: split
import jax
import jax.numpy as jnp
from jax._src import tpu_info
from jax.experimental import pallas as pl
from jax.experimental import topologies

TOPOLOGIES = ("v2:2x2", "v3:2x2", "v4:2x2x1", "v5e:2x2", "v5p:2x2x1", "v6e:2x2", "tpu7x:2x2x1")
MIB = 1 << 20
F32, F16, BF16, I32, I8 = (jax.ShapeDtypeStruct((128, 128), t) for t in ("f4", "f2", jnp.bfloat16, "i4", "i1"))
WIDE, WIDE_INDICES = (jax.ShapeDtypeStruct((128, 256), t) for t in ("f4", "i4"))

# What a kernel computes from its Refs, the types of its inputs, and the type of its output.
FEATURES = {
    "float32-matmul": (lambda x: jnp.dot(x[...], x[...], precision="highest"), [F32], F32),
    "aligned-lane-index": (lambda x: x[:, pl.ds(pl.program_id(0) * 128, 128)], [WIDE], F32),
    "float16-operand": (lambda x, unread: x[...], [F32, F16], F32),
    "float16-cast": (lambda x: x[...].astype("f2").astype("f4"), [F32], F32),
    "unaligned-lane-index": (lambda x: x[:, pl.ds(pl.program_id(0) * 64, 128)], [WIDE], F32),
    "strided-lane-load": (lambda x: x[:, ::2], [WIDE], F32),
    "highest-precision-on-bfloat16": (
        lambda x: jnp.dot(x[...], x[...], precision="highest", preferred_element_type="f4"),
        [BF16],
        F32,
    ),
    "int32-matmul": (lambda x: x[...] @ x[...], [I32], I32),
    "int8-matmul": (lambda x: jnp.dot(x[...], x[...], preferred_element_type="i4"), [I8], I32),
    "narrow-scalar-load": (lambda x: jnp.full(x.shape, x[0, 0]), [BF16], BF16),
    "gather-across-registers": (lambda x, i: jnp.take_along_axis(x[...], i[...], 1), [WIDE, WIDE_INDICES], WIDE),
}


def compiler_error(device, compute, inputs, output, grid=(2,), **specs) -> str | None:
    def kernel(*refs):
        refs[-1][...] = compute(*refs[:-1])

    mesh = jax.sharding.Mesh([device], ("x",))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
    operands = [jax.ShapeDtypeStruct(each.shape, each.dtype, sharding=sharding) for each in inputs]
    with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
        function = jax.jit(pl.pallas_call(kernel, out_shape=output, grid=grid, **specs), out_shardings=sharding)
        lowered = function.trace(*operands).lower()
        try:
            lowered.compile()
        except Exception as error:
            return str(error)
    return None


def fits(device, size: int) -> bool:
    """Whether a copy compiles whose input and output windows, each buffered twice, take `size` bytes together."""
    rows = size // (4 * 1024 * 4)
    array = jax.ShapeDtypeStruct((64 * rows, 1024), "f4")
    spec = pl.BlockSpec((rows, 1024), lambda i: (i, 0))
    error = compiler_error(device, lambda x: x[...], [array], array, (64,), in_specs=[spec], out_specs=spec)
    if error and not re.search("RESOURCE_EXHAUSTED.*vmem", error, re.DOTALL):
        raise RuntimeError(error)
    return error is None


def scoped_vmem(device) -> int | None:
    return next((n * MIB for n in (16, 32, 64) if not fits(device, n * MIB + MIB // 8) and fits(device, n * MIB)), None)


def main() -> None:
    with contextlib.suppress(AttributeError, OSError):
        os.unshare(os.CLONE_NEWNET)  # Nothing here needs a network.
    facts = {}
    for chip in tpu_info.ChipVersion:
        info = tpu_info.get_tpu_info_for_chip(chip, 1)
        memory = {"smem": info.smem_capacity_bytes, "vmem": info.vmem_capacity_bytes, "sublanes": info.num_sublanes}
        sparse = info.sparse_core and [
            info.sparse_core.num_cores,
            info.sparse_core.num_subcores,
            info.sparse_core.num_lanes,
        ]
        cores = {"generation": info.generation, "sparsecores": sparse}
        facts[chip.value] = {**memory, **cores, "scoped_vmem": None, "refuses": None}
    for topology in TOPOLOGIES if run_case.HAS_TPU_COMPILER else ():
        device = topologies.get_topology_desc(topology, "tpu").devices[0]
        facts[tpu_info.chip_version_from_device_kind(device.device_kind).value] |= {
            "scoped_vmem": scoped_vmem(device),
            "refuses": sorted(name for name, probe in FEATURES.items() if compiler_error(device, *probe)),
        }
    print(json.dumps(facts, indent=1))


if __name__ == "__main__":
    main()
