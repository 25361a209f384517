"""Entry points with real sizes: written calls, and the tests, scripts and benchmarks that reach the file."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterator

import libcst as cst

from pallas_lint.interpreter.callers import bypasses
from pallas_lint.interpreter.callers.bypasses import Bypass
from pallas_lint.interpreter.callers.parameters import MAX_CASES
from pallas_lint.interpreter.callers.tests import hides_hardware, is_test, patched_for, run_test
from pallas_lint.interpreter.callers.written_calls import run_call
from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.exploration.entries import Entry, own_module
from pallas_lint.interpreter.exploration.explorer import Exploration, Explorer
from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.python.functions import enter, make_function, required_arguments
from pallas_lint.interpreter.python.modules import Module, open_module
from pallas_lint.interpreter.routes import Met
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.project import snapshots, ways
from pallas_lint.syntax.call_graph import CallGraph, call_graph_of
from pallas_lint.syntax.collector import collect_paths
from pallas_lint.syntax.launch_sites import may_launch
from pallas_lint.syntax.source import Chunk, Source

STEPS_FOR_CALLERS = 200_000  # For all that reach one file.
MAX_IDLE_CASES = 2  # A test is left after so many cases in a row that showed no kernel anything new.

_MAKE_ARRAYS = frozenset(
    "zeros ones full empty arange eye linspace normal uniform randint randn rand ShapeDtypeStruct".split()
)


def _in_module(
    chunk: Chunk, run: Callable[[Tracer, Module], object], patched: frozenset[str] = frozenset()
) -> Callable[[Tracer], None]:
    """A caller that patches anything may be standing in for the hardware, so it shows no limit of that."""

    def start(t: Tracer) -> None:
        t.patched = patched
        module: Module | None = own_module(t)
        if chunk.source is not t.program.source:
            module = open_module(t, chunk.source.path) if chunk.source.path else None
        if module:
            module.is_main = t.trace.launches = True
            with t.using(forces_interpreter=bool(patched) or hides_hardware(chunk, t.program.device is not None)):
                run(t, module)

    return start


def _script(chunk: Chunk, t: Tracer, module: Module) -> None:
    node = chunk.nodes[0] if chunk.nodes else None
    if type(node) is cst.FunctionDef:
        args = required_arguments(
            t, node.name, (*node.params.posonly_params, *node.params.params), node.params.kwonly_params
        )
        t.escape(enter(t, make_function(t, node, Environment(None, module, chunk)), args, False))
    elif node is not None:
        module.run(chunk.source.chunks.index(chunk))


def _starts(program: Program, source: Source, chunks: set[Chunk]) -> Iterator[Chunk]:
    """The code that nothing else leads to, and that has sizes to give or, in another file, a launch."""
    graph, is_own = call_graph_of(source), source is program.source
    for chunk in (each for each in source.all_chunks() if each in chunks and not each.members):
        is_called = chunk.kind is ast.FunctionDef and not chunks.isdisjoint(graph.callers(chunk))
        if is_test(chunk):
            yield chunk
        elif chunk.owner or (is_own and program.is_relevant(chunk)) or "fixture" in chunk.words:
            continue
        elif may_launch(chunk) or (not is_called and _makes_arrays(graph, chunk)):
            yield chunk


def _makes_arrays(graph: CallGraph, chunk: Chunk) -> bool:
    return any(not _MAKE_ARRAYS.isdisjoint(each.words) for each in graph.with_callees([chunk]))


def _all_starts(program: Program) -> Iterator[Chunk]:
    source, leading = program.source, program.routes.to_launches(program.source)
    yield from _starts(program, source, leading)
    used = [chunk for chunk in program.call_graph.chunks if program.imports_pallas or chunk in leading]
    names = {name for chunk in used if not chunk.owner for name in chunk.names}
    for path, neighbour, chunks in program.routes.callers(() if source.path and ways.is_test(source.path) else names):
        program.others[path] = neighbour
        yield from _starts(program, neighbour.source, chunks)


def written_call(chunk: Chunk, node: cst.Call, line: int) -> Entry:
    start = _in_module(chunk, lambda t, module: run_call(t, module, chunk, node))
    return Entry(chunk, start, is_repeat=True, is_sized=True, written_at=line)


def caller_entry(chunk: Chunk, case: int, counts: dict[Chunk, int]) -> Entry:
    """A script, or one case of a test. Running that says in `counts` how many cases there are."""
    if is_test(chunk) and chunk.nodes:
        run = functools.partial(run_test, chunk=chunk, number=case, counts=counts)
    else:
        run = functools.partial(_script, chunk)
    start = _in_module(chunk, run, patched_for(chunk) or frozenset())
    return Entry(chunk, start, is_repeat=True, is_sized=True, case=case)


def _explored(program: Program, chunk: Chunk, case: int, counts: dict[Chunk, int]) -> Exploration | None:
    """None if it lies in another file and never reaches this one."""
    routes, is_elsewhere = program.routes, chunk.source is not program.source
    if is_elsewhere and (bypass := bypasses.recall(program, chunk, case)):
        routes.steps += bypass.steps
        counts[chunk] = bypass.cases
        return None
    explorer = Explorer(program, caller_entry(chunk, case, counts))
    routes.met = met = Met(set(), set(), set())
    with snapshots.recording() as asked:
        runs = explorer.explore()
    routes.met = Met(set(), set(), set())
    routes.steps += explorer.budget.steps
    if not is_elsewhere or routes.is_among(met) or runs[-1].failure:
        return explorer, runs
    bypasses.keep(program, chunk, case, Bypass(explorer.budget.steps, counts.get(chunk, 1), met), asked)
    return None


def sized_explorations(program: Program) -> Iterator[Exploration]:
    """Each test gets its first case before any gets a second."""
    routes = program.routes
    counts: dict[Chunk, int] = {}
    idle = {chunk: 0 for chunk in _all_starts(program) if patched_for(chunk) is not None}
    for case in range(MAX_CASES):
        for chunk in (each for each in idle if case < counts.get(each, 1) and idle[each] < MAX_IDLE_CASES):
            if routes.steps > STEPS_FOR_CALLERS:
                routes.left_out = "the budget ended before all callers were followed"
                return
            before = routes.signatures
            if exploration := _explored(program, chunk, case, counts):
                yield exploration
                del exploration
            idle[chunk] = 0 if routes.signatures > before else idle[chunk] + 1
            collect_paths()
