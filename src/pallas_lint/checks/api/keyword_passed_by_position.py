"""An argument by position that the callable takes only by name, or not at all."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.api import wording
from pallas_lint.checks.api.rewrites.arguments import index_by_position, new_keyword
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.data import api
from pallas_lint.syntax.editor import Editor
from pallas_lint.versions.events import ApiPositional


class KeywordPassedByPosition(Rule):
    code = "PAL612"
    name = "keyword-passed-by-position"
    stage = Stage.TYPING

    def visit_ApiPositional(self, event: ApiPositional) -> None:
        version, callee = self.jax.number, event.callee
        names = [new_keyword(callee, name, version) or name for name in event.meant]
        if not all(api.keyword_status(callee, name, version).works for name in names):
            names = []
        signature = api.signature(callee, version)
        if signature and len(signature.positional) > len(event.allowed):
            taken = signature.positional[len(event.allowed)]
            message = f"`{callee}` takes this memory space for its `{taken}` in {self.jax}, which fails on the device"
        else:
            allowed = f"only {', '.join(f'`{name}`' for name in event.allowed)}" if event.allowed else "no argument"
            message = f"`{callee}` takes {allowed} by position, so this raises TypeError in {self.jax}"
        if names:
            advice = f"write {' and '.join(f'`{name}=`' for name in names)}"
        else:
            subject = f"{callee}({event.meant[0]}=)" if event.meant else ""
            advice = wording.advice(subject, version, "pass the rest by name")

        def fix(edit: Editor) -> None:
            call = edit.source.parent(event.node)
            if event.meant == ("idx",):
                index_by_position(edit, event.node)
            elif isinstance(call, cst.Call) and event.others is not None and event.others.isdisjoint(names):
                for argument, name in zip(call.args[call.args.index(event.node) :], names, strict=False):
                    edit.prefix(argument, f"{name}=")

        self.report(event.node, f"{message}; {advice}", fix=fix)
