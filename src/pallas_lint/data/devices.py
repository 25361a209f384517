"""The accelerators that `--device` can name, and their limits. `tools/measure_devices.py` measures them."""

from __future__ import annotations

from typing import NamedTuple

KIB = 1024
MIB = 1024 * KIB
SUBLANES, LANES = 8, 128  # The 32-bit elements of one vector register, on every chip that the compiler was run for.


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


_TPU = ("tpu",)
_GPU = ("mosaic-gpu", "triton")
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

DEVICES: dict[str, Device] = {
    device.name: device
    for device in (
        Device("v2", "TPU v2", _TPU, 16 * KIB, 16 * MIB, 16 * MIB, _REFUSED_BEFORE_V5),
        Device("v3", "TPU v3", _TPU, 16 * KIB, 16 * MIB, 16 * MIB, _REFUSED_BEFORE_V5),
        Device("v4", "TPU v4", _TPU, MIB, 16 * MIB, 16 * MIB, _REFUSED_BEFORE_V5),
        Device("v4i", "TPU v4 lite", _TPU, MIB, 16 * MIB),
        Device("v5e", "TPU v5 lite", _TPU, MIB, 128 * MIB, 16 * MIB, _REFUSED),
        Device("v5p", "TPU v5", _TPU, MIB, 64 * MIB, 16 * MIB, _REFUSED),
        Device("v6e", "TPU v6 lite", _TPU, MIB, 128 * MIB, 32 * MIB, _REFUSED),
        Device("7", "TPU7", _TPU, MIB, 64 * MIB),
        Device("7x", "TPU7x", _TPU, MIB, 64 * MIB, 32 * MIB, _REFUSED),
        Device("8i", "TPU8i", _TPU, MIB, 192 * MIB),
        Device("8t", "TPU8t", _TPU, MIB, 128 * MIB, sublanes=16),
        Device("a100", "NVIDIA A100", ("triton",), None),
        Device("h100", "NVIDIA H100", _GPU, 227 * KIB),
        Device("h200", "NVIDIA H200", _GPU, 227 * KIB),
        Device("b200", "NVIDIA B200", _GPU, 227 * KIB),
    )
}


def devices_of(backend: str, device: str | None) -> tuple[Device, ...]:
    """The devices that a finding must hold for: the chosen one if it runs this backend, else all that do."""
    able = tuple(each for each in DEVICES.values() if backend in each.backends)
    return tuple(each for each in able if each.name == device) or able


def tpu_refuses(feature: str, device: str | None) -> bool:
    """Whether the TPU compiler rejects `feature` on the chosen chip, or else on every chip that it was run for."""
    measured = [each.refuses for each in devices_of("tpu", device) if each.refuses is not None]
    return bool(measured) and all(feature in refused for refused in measured)
