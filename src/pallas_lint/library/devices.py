"""What JAX says of the device that is set: `jax.devices()` and `pltpu.get_tpu_info()`."""

from __future__ import annotations

from pallas_lint.data.devices import DEVICES, LANES, Device
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import UNKNOWN_ITEMS, Args, Instance, Native, Value
from pallas_lint.library.operands import as_dtype
from pallas_lint.library.records import record
from pallas_lint.symbolic.conditions import less
from pallas_lint.symbolic.symbols import symbol

_WIDE_MXU_SINCE, _LARGE_TILES_SINCE = 6, 7
_COUNTS = ("num_cores", "num_subcores", "num_lanes")
_FEWEST_LANES = min(each.sparsecores.lanes for each in DEVICES.values() if each.sparsecores)


def _record(name: str, fields: dict[str, Value]) -> Instance:
    return record(name, symbol("name", name), **fields)


def _any_sparsecore(t: Tracer) -> Instance:
    counts = {name: symbol("name", f"SparseCoreInfo.{name}", kind="size") for name in _COUNTS}
    t.constraints.assume(less(counts["num_lanes"], _FEWEST_LANES), False)
    return _record("SparseCoreInfo", dict(counts))


def _info(t: Tracer, call: Call, device: Device, generation: int) -> Instance:
    def sublane_tiling(args: Args) -> Value:
        dtype = as_dtype(t, args.get("dtype", 0))
        if not isinstance(dtype, DType) or dtype.bits > 32:
            return t.fresh("int")
        return device.sublanes * (1 if dtype.bits == 16 and generation < _LARGE_TILES_SINCE else 32 // dtype.bits)

    cores = device.sparsecores
    sparse: dict[str, Value] = dict(zip(_COUNTS, cores or (), strict=False))
    fields: dict[str, Value] = {
        "generation": generation,
        "num_lanes": LANES,
        "num_sublanes": device.sublanes,
        "mxu_column_size": 256 if generation >= _WIDE_MXU_SINCE else 128,
        "vmem_capacity_bytes": device.vmem,
        "smem_capacity_bytes": device.smem,
        "sparse_core": cores and _record("SparseCoreInfo", sparse),
        "get_sublane_tiling": Native("method", call.node, sublane_tiling),
    }
    return _record("TpuInfo", fields)


@models("pltpu.get_tpu_info plsc.get_sparse_core_info")
def _get_info(t: Tracer, call: Call) -> Value:
    device = DEVICES.get(t.program.device or "")
    if device is None or device.generation is None:
        return _record("TpuInfo", {"num_lanes": LANES}) if "tpu_info" in call.name else _any_sparsecore(t)
    info = _info(t, call, device, device.generation)
    return info if "tpu_info" in call.name else info.attributes["sparse_core"] or _any_sparsecore(t)


@models("jax.devices jax.local_devices")
def _devices(t: Tracer, call: Call) -> Value:
    device = DEVICES.get(t.program.device or "")
    if device is None or any(call.args):
        return symbol("call", symbol("name", call.name), *(each for each in call.args.values if type(each) is str))
    fields: dict[str, Value] = {"platform": "tpu" if device.generation else "gpu"}
    if device.capability:  # Its `device_kind` goes on with the board's name.
        fields["compute_capability"] = f"{device.capability // 10}.{device.capability % 10}"
    else:
        fields["device_kind"] = device.kind
    return t.made([_record("Device", fields), UNKNOWN_ITEMS])
