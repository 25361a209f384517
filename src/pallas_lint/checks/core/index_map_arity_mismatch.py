"""An index map whose parameters do not match the grid's axes and the scalar-prefetch operands."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.wording import between, counted
from pallas_lint.model.events import Arity
from pallas_lint.syntax.editor import Editor


class IndexMapArityMismatch(Rule):
    code, name = "PAL203", "index-map-arity-mismatch"

    def visit_Arity(self, call: Arity) -> None:
        launch, function = call.owner, call.function
        if call.caller != "index_map" or launch is None or launch.grid is None or call.fits:
            return
        rank = len(launch.grid)
        passed = counted(rank, "grid index", "grid indices")
        if call.given > rank:
            passed += f" and {counted(call.given - rank, 'scalar-prefetch Ref')}"
        lacks_only_refs = call.least == call.most == rank < call.given and not function.node.params.kwonly_params

        def fix(edit: Editor) -> None:
            parameters = function.node.params
            if lacks_only_refs and parameters.params and all(p.name.value != "_" for p in parameters.params):
                edit.add_parameter(function.node, "*_")

        subject = "The index map" if function.name == "<lambda>" else f"Index map `{function.name}`"
        advice = "end its parameters with `*_`" if lacks_only_refs else "give it one parameter for each"
        self.report(
            call.node,
            f"{subject} takes {between(call.least, call.most, 'argument')} but gets {passed}, so tracing raises "
            f"TypeError; {advice}",
            fix=fix,
        )
