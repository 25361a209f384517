"""TMEM read or written with a subscript."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.ops import Load, Store


class TmemIndexedDirectly(Rule):
    code, name = "PAL426", "tmem-indexed-directly"
    stage = Stage.LOWERING

    def visit_Load(self, load: Load) -> None:
        if load.ref.buffer.space is Space.TMEM and load.is_lowered(load.result):
            self._report(load, "read", "plgpu.async_load_tmem, then plgpu.wait_load_tmem()")

    def visit_Store(self, store: Store) -> None:
        if store.ref.buffer.space is Space.TMEM:
            self._report(store, "written", "plgpu.async_store_tmem, then plgpu.commit_tmem()")

    def _report(self, access: Load | Store, done: str, instead: str) -> None:
        if access.trace.backend is not None:
            self.report(
                access.node,
                f"`{access.ref.name}` is in TMEM, which can only be {done} asynchronously, so lowering fails; "
                f"use {instead}",
                dedupe_key=(access.ref.buffer.origin.node, access.node),
            )
