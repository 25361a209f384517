"""Taking a traced file apart.

Syntax trees, scopes and events refer to each other in circles. Left to the garbage collector, they cost a fifth of the
time of a run; with the circles cut, reference counting frees them at a fraction of that.
"""

from __future__ import annotations

from pallas_lint.model import neighbours
from pallas_lint.model.events import Allocation, Call, Effect, Launched, Load, Store
from pallas_lint.model.program import Program
from pallas_lint.model.traced import Array


def release(program: Program) -> None:
    """Neither the program, its source nor anything traced from it can be used afterwards."""
    for scope in program.scopes:
        scope.names.clear()
        if scope.owner:
            scope.owner.member = None
        scope.owner = scope.forwarded = None
    for tracer in program.tracers:
        for trace in (*tracer.traces, tracer.imported):
            for event in trace.events:
                result = getattr(event, "result", None)
                if type(result) is Array:
                    result.event = None
                    result.parents.clear()
                if type(event) is Call:
                    event.result = None
                elif type(event) is Allocation:
                    vars(event.buffer).clear()
                elif type(event) is Effect or type(event) is Load or type(event) is Store:
                    vars(event.ref.buffer).clear()
                elif type(event) is Launched:
                    for buffer in event.owner.buffers:
                        vars(buffer).clear()
            vars(trace).clear()
        for module in tracer.modules.values():
            vars(module).clear()
        tracer.facts.answers.clear()
        vars(tracer).clear()
    program.source.release()
    vars(program).clear()
    neighbours.trim()
