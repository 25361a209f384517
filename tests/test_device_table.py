"""The devices and the defaults of each JAX release."""

import json
import subprocess

import pytest

import compiled
from cases import ROOT
from jax_envs import has_tpu_compiler, python_for
from pallas_lint.data import backends
from pallas_lint.data.devices import DEVICES, devices_of, tpu_refuses


def names(backend, device):
    return [each.name for each in devices_of(backend, device)]


def test_a_chosen_device_counts_only_for_its_own_backends():
    assert names("tpu", "v6e") == ["v6e"]
    assert names("triton", "a100") == ["a100"]
    assert names("mosaic-gpu", "a100") == names("mosaic-gpu", None) == ["h100", "h200", "b200"]
    assert {"v4", "v5e", "7x"} < set(names("tpu", "h100"))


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
    done = subprocess.run([python_for(), ROOT / "tools" / "measure_devices.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    said, tpus = json.loads(done.stdout), devices_of("tpu", None)
    assert {name: (each["smem"], each["vmem"], each["sublanes"]) for name, each in said.items()} == {
        each.name: (each.smem, each.vmem, each.sublanes) for each in tpus
    }
    listed = {each.name: [each.scoped_vmem, sorted(each.refuses)] for each in tpus if each.refuses is not None}
    if has_tpu_compiler():
        assert listed == {n: [e["scoped_vmem"], e["refuses"]] for n, e in said.items() if e["refuses"] is not None}
        compiled.record("the table of devices", json.dumps(listed))
    else:
        compiled.not_compiled.add("the table of devices")
        assert compiled.was_compiled(json.dumps(listed)), "only the TPU compiler can prove this change; install libtpu"


@pytest.mark.proof
def test_jax_knows_each_device_by_its_kind():
    script = (
        "import sys; from jax._src import gpu_info, tpu_info\n"
        "for kind in sys.argv[1:]:\n"
        "    print(tpu_info.chip_version_from_device_kind(kind) or gpu_info.gpu_version_from_device_kind(kind).name)"
    )
    kinds = [each.kind for each in DEVICES.values()]
    done = subprocess.run([python_for(), "-c", script, *kinds], capture_output=True, text=True)
    assert done.stdout.lower().split() == list(DEVICES), done.stderr
