"""A kernel has a barrier semaphore just when its launch has a `collective_id`."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import tpu_param
from pallas_lint.ir.ops import Call, Launched, runs_unknown_code
from pallas_lint.ir.traced import is_obj

_BARRIER = "pltpu.get_barrier_semaphore"


class CollectiveIdRule(Rule):
    def applies(self, op: Launched) -> bool:
        if op.owner.is_pipeline or not op.body.tensorcore or not op.body.finished:
            return False
        params = op.owner.get("compiler_params")
        return params is None or is_obj(params, "pltpu.CompilerParams")

    @property
    def ids_are_assigned(self) -> bool:
        text = self.context.source.text
        return "auto_assign_collective_ids" in text or "AUTO_ASSIGN_COLLECTIVE_IDS" in text


class BarrierWithoutCollectiveId(CollectiveIdRule):
    code = "PAL323"
    name = "barrier-without-collective-id"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        given = tpu_param(op.owner, "collective_id")
        if not self.applies(op) or (given is not None and given.value is not None):
            return
        calls = list(op.body.of_type(Call))
        barriers = [call for call in calls if call.name == _BARRIER]
        if not barriers or any(call.args.get("tag", 0) is not None for call in barriers) or self.ids_are_assigned:
            return
        # A semaphore that nothing signals or awaits is dropped.
        if any(arg.value is barrier.result for barrier in barriers for call in calls for arg in call.args):
            self.report(
                (given or op.owner.arg("compiler_params") or op).node,
                f"The kernel `{op.owner.name}` uses the barrier semaphore but the launch has no `collective_id`, so "
                "TPU lowering fails; pass `pltpu.CompilerParams(collective_id=...)` with an integer of its own",
                related=[(barriers[0].node, "the barrier semaphore")],
            )


class CollectiveIdWithoutBarrier(CollectiveIdRule):
    code = "PAL324"
    name = "collective-id-without-barrier"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        launch, body = op.owner, op.body
        given = tpu_param(launch, "collective_id")
        if given is None or type(given.value) is not int or not self.applies(op):
            return
        allowed = launch.param("allow_collective_id_without_custom_barrier")
        key = given.node, launch.node, launch.name
        if runs_unknown_code(body) or any(call.name == _BARRIER for call in body.of_type(Call)):
            self.refute(key)
        elif (allowed is None or allowed.value is False) and not self.ids_are_assigned:
            self.report(
                given.node,
                f"The launch has a `collective_id` but the kernel `{launch.name}` never calls `{_BARRIER}()`, so TPU "
                "lowering fails; remove the id, or add the barrier that it was meant for",
                on_all_paths=key,
            )
