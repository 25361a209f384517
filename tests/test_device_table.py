"""The devices and the defaults of each JAX release."""

import json
import subprocess

import pytest

from cases import ROOT
from pallas_lint.data import backends
from pallas_lint.data.devices import DEVICES, devices_of, roomiest_gpu, tpu_refuses
from tools.proofs import compiled
from tools.proofs.jax_envs import has_tpu_compiler, python_for


def names(backend, device):
    return [each.name for each in devices_of(backend, device)]


def test_a_chosen_device_counts_only_for_its_own_backends():
    assert names("tpu", "v6e") == ["v6e"]
    assert names("triton", "a100") == ["a100"]
    assert names("mosaic-gpu", "t4") == names("mosaic-gpu", None) == names("triton", None)[1:]
    assert {"v4", "v5e", "7x"} < set(names("tpu", "h100"))


@pytest.mark.parametrize(
    ("device", "kib"), [(None, 227), ("v6e", 227), ("l4", 227), ("a100", 163), ("rtx-pro-6000", 99)]
)
def test_shared_memory_is_that_of_the_chosen_gpu_if_it_is_known(device, kib):
    assert roomiest_gpu(device).smem == kib * 1024


@pytest.mark.parametrize(
    ("feature", "device", "refused"),
    [
        ("float16-cast", None, True),
        ("float16-cast", "h100", True),
        ("float16-cast", "8i", False),
        ("int8-matmul", "v4", True),
        ("int8-matmul", "v5e", False),
        ("int8-matmul", None, False),
    ],
)
def test_a_refusal_must_hold_for_every_measured_chip_in_question(feature, device, refused):
    assert tpu_refuses(feature, device) is refused


@pytest.mark.parametrize(
    ("default", "before", "old", "since", "new"),
    [
        (backends.default_gpu_backend, (0, 8, 3), "triton", (0, 9, 0), "mosaic-gpu"),
        (backends.default_gpu_backend, (0, 11, 1), "mosaic-gpu", (0, 11, 2), "triton"),
        (backends.default_lowering_semantics, (0, 10, 2), "Lane", (0, 11, 0), "Warpgroup"),
        (backends.gpu_pipeline_gives_indices, (0, 5, 3), False, (0, 6, 0), True),
        (backends.drops_unused_values, (0, 9, 0, 1), False, (0, 9, 1), True),
    ],
)
def test_a_default_changes_at_its_release(default, before, old, since, new):
    assert (default(before), default(since)) == (old, new)


@pytest.mark.proof
def test_the_tpus_are_as_jax_and_its_compiler_say():
    done = subprocess.run(
        [python_for(), "-m", "tools.tables.measure_devices"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    said, tpus = json.loads(done.stdout), devices_of("tpu", None)
    for field in ("smem", "vmem", "sublanes", "generation", "sparsecores"):
        ours = json.loads(json.dumps({each.name: getattr(each, field) for each in tpus}))
        assert {name: each[field] for name, each in said.items()} == ours
    listed = {each.name: [each.scoped_vmem, sorted(each.refuses)] for each in tpus if each.refuses is not None}
    if has_tpu_compiler():
        assert listed == {n: [e["scoped_vmem"], e["refuses"]] for n, e in said.items() if e["refuses"] is not None}
        compiled.record("the table of devices", json.dumps(listed))
    else:
        compiled.not_compiled.add("the table of devices")
        assert compiled.was_compiled(json.dumps(listed)), "only the TPU compiler can prove this change; install libtpu"


def ask(version, script):
    """What a script prints as JSON, in the environment of the proofs."""
    command = [
        python_for(version),
        "-c",
        f"import tools.run_case, json\nfrom jax._src import gpu_info, tpu_info\n{script}",
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.proof
def test_jax_knows_each_tpu_by_its_kind():
    tpus = devices_of("tpu", None)
    script = f"print(json.dumps([str(tpu_info.chip_version_from_device_kind(k)) for k in {[t.kind for t in tpus]}]))"
    assert ask("0.12.1", script) == [each.name for each in tpus]


@pytest.mark.proof
def test_the_gpus_are_those_of_jax():
    gpus = [each for each in DEVICES.values() if each.capability]
    capabilities = "{v.value: gpu_info.get_gpu_info_from_version(v).compute_capability for v in gpu_info.GpuVersion}"
    assert ask("0.12.1", f"print(json.dumps({capabilities}))") == {each.kind: each.capability for each in gpus}
    sizes = "[[i.compute_capability, i.smem_capacity_bytes] for i in gpu_info._specs_by_device_kind().values()]"
    smem = dict(ask("0.12.2", f"print(json.dumps({sizes}))"))
    assert [each.smem for each in gpus] == [smem.get(each.capability) for each in gpus]
