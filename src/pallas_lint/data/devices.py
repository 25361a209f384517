"""The accelerators that `--device` can name, and their limits. `tools/tables/measure_devices.py` measures them."""

from __future__ import annotations

from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
SUBLANES, LANES = 8, 128  # The 32-bit elements of one vector register, on every chip that the compiler was run for.


class SparseCores(NamedTuple):
    """The SparseCores of a chip: how many, the vector subcores of each, and the 32-bit lanes of their registers."""

    cores: int
    subcores: int
    lanes: int


class Device(NamedTuple):
    """Sizes are in bytes: per TensorCore on a TPU, per thread block on a GPU. `None` means not known."""

    name: str
    kind: str  # JAX's `device_kind`.
    backends: tuple[str, ...]
    smem: int | None
    vmem: int | None = None
    scoped_vmem: int | None = None  # What a kernel may use without `vmem_limit_bytes`.
    refuses: frozenset[str] | None = None  # What the TPU compiler rejects; `None` if it was not run for this chip.
    sublanes: int = SUBLANES  # The rows of one vector register.
    generation: int | None = None  # Of a TPU.
    sparsecores: SparseCores | None = None
    capability: int | None = None  # A GPU's compute capability, times ten.


_TPU = ("tpu",)
_AMPERE = 80
_GPU_SMEM = {80: 163 * KIB, 86: 99 * KIB, 120: 99 * KIB, **dict.fromkeys((90, 100, 103, 107), 227 * KIB)}
_REFUSED = frozenset(
    {
        "float16-operand",
        "float16-cast",
        "unaligned-lane-index",
        "strided-lane-load",
        "highest-precision-on-bfloat16",
        "int32-matmul",
        "narrow-scalar-load",
        "gather-across-registers",
    }
)
_REFUSED_BEFORE_V5 = _REFUSED | {"int8-matmul"}


def _gpu(name: str, kind: str, capability: int) -> Device:
    backends = ("mosaic-gpu", "triton") if capability >= _AMPERE else ("triton",)
    return Device(name, kind, backends, _GPU_SMEM.get(capability), capability=capability)


DEVICES: dict[str, Device] = {
    device.name: device
    for device in (
        Device("v2", "TPU v2", _TPU, 16 * KIB, 16 * MIB, 16 * MIB, _REFUSED_BEFORE_V5, generation=2),
        Device("v3", "TPU v3", _TPU, 16 * KIB, 16 * MIB, 16 * MIB, _REFUSED_BEFORE_V5, generation=3),
        Device("v4", "TPU v4", _TPU, MIB, 16 * MIB, 16 * MIB, _REFUSED_BEFORE_V5, generation=4),
        Device("v4i", "TPU v4 lite", _TPU, MIB, 16 * MIB, generation=4),
        Device("v5e", "TPU v5 lite", _TPU, MIB, 128 * MIB, 16 * MIB, _REFUSED, generation=5),
        Device("v5p", "TPU v5", _TPU, MIB, 64 * MIB, 16 * MIB, _REFUSED, 8, 5, SparseCores(4, 16, 8)),
        Device("v6e", "TPU v6 lite", _TPU, MIB, 128 * MIB, 32 * MIB, _REFUSED, 8, 6, SparseCores(2, 16, 8)),
        Device("7", "TPU7", _TPU, MIB, 64 * MIB, generation=7, sparsecores=SparseCores(2, 16, 16)),
        Device("7x", "TPU7x", _TPU, MIB, 64 * MIB, 32 * MIB, _REFUSED, 8, 7, SparseCores(2, 16, 16)),
        Device("8i", "TPU8i", _TPU, MIB, 192 * MIB, generation=8, sparsecores=SparseCores(1, 4, 16)),
        Device("8t", "TPU8t", _TPU, MIB, 128 * MIB, sublanes=16, generation=8, sparsecores=SparseCores(2, 16, 16)),
        _gpu("t4", "Tesla T4", 75),
        _gpu("a100", "NVIDIA A100", 80),
        _gpu("a30", "NVIDIA A30", 80),
        _gpu("a10", "NVIDIA A10", 86),
        _gpu("l4", "NVIDIA L4", 89),
        _gpu("l40", "NVIDIA L40", 89),
        _gpu("rtx-4090", "NVIDIA GeForce RTX 4090", 89),
        _gpu("h100", "NVIDIA H100", 90),
        _gpu("h200", "NVIDIA H200", 90),
        _gpu("gh200", "NVIDIA GH200", 90),
        _gpu("b200", "NVIDIA B200", 100),
        _gpu("gb200", "NVIDIA GB200", 100),
        _gpu("b300", "NVIDIA B300", 103),
        _gpu("gb300", "NVIDIA GB300", 103),
        _gpu("vr200", "NVIDIA VR200", 107),
        _gpu("thor", "NVIDIA Thor", 110),
        _gpu("rtx-pro-4500", "NVIDIA RTX PRO 4500", 120),
        _gpu("rtx-pro-5000", "NVIDIA RTX PRO 5000", 120),
        _gpu("rtx-pro-6000", "NVIDIA RTX PRO 6000", 120),
        _gpu("gb10", "NVIDIA GB10", 121),
    )
}


def devices_of(backend: str, device: str | None) -> tuple[Device, ...]:
    """The devices that a finding must hold for: the chosen one if it runs this backend, else all that do."""
    able = tuple(each for each in DEVICES.values() if backend in each.backends)
    return tuple(each for each in able if each.name == device) or able


def roomiest_gpu(device: str | None) -> Device:
    """The GPU whose shared memory a Mosaic GPU kernel must fit: the chosen one if its size is known, else an H100."""
    chosen = DEVICES.get(device or "")
    return chosen if chosen and chosen.capability and chosen.smem else DEVICES["h100"]


def tpu_refuses(feature: str, device: str | None) -> bool:
    """Whether the TPU compiler rejects `feature` on the chosen chip, or else on every chip that it was run for."""
    measured = [each.refuses for each in devices_of("tpu", device) if each.refuses is not None]
    return bool(measured) and all(feature in refused for refused in measured)
