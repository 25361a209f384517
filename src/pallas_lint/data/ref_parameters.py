"""The parameters of Pallas's functions that take only a Ref, in order. `_` holds the place of another."""

from __future__ import annotations

_ATOMICS = " ".join(f"pltriton.atomic_{op}" for op in "add max min and or xor xchg cas".split())
_BY_NAMES = {
    "pltpu.make_async_copy pltpu.async_copy": "src_ref dst_ref sem",
    "pltpu.make_async_remote_copy pltpu.async_remote_copy": "src_ref dst_ref send_sem recv_sem",
    "pltpu.sync_copy": "src_ref dst_ref",
    "pl.semaphore_signal pl.semaphore_wait pl.semaphore_read": "sem_or_view",
    f"pl.load pl.store pl.swap {_ATOMICS}": "x_ref_or_view",
    "pltpu.load pltpu.store pltriton.load pltriton.store plgpu.async_store_tmem": "ref",
    "plsc.load_gather plsc.store_scatter": "ref",
    "plgpu.load plgpu.async_load_tmem": "src",
    "plgpu.copy_gmem_to_smem": "src dst barrier",
    "plgpu.copy_smem_to_gmem": "src dst",
    "plgpu.barrier_wait plgpu.barrier_arrive plgpu.tcgen05_commit_arrive": "barrier",
    "plgpu.wgmma": "acc _ b",
    "plgpu.tcgen05_mma": "acc a b barrier",
}
REF_PARAMETERS = {name: parameters.split() for names, parameters in _BY_NAMES.items() for name in names.split()}
