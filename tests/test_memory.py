"""What a check lets go of, and that nothing is lost by it."""

import ast
import gc
import threading

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.engine.cached import analyse_and_keep
from pallas_lint.engine.runner import run
from pallas_lint.frontends.inspection import notes
from pallas_lint.interpreter.watching import watching
from pallas_lint.ir.launches import Trace
from pallas_lint.project import neighbours, snapshots
from pallas_lint.syntax.source import Source
from sizes.projects import write

SETTINGS = Settings(jax_version="0.12.1", backend="tpu")
LAYOUTS = """\
import os; import sys
a = (1,
     2); b = 3
c = 4; \\
d = 5
@decorate(
    1)
class Outer(Base):
    x = 1; y = 2
    @property
    def size(self): return 1
    class Inner: z = 3
class Short: w = 1
async def later(): pass
"""
HEADER = "import jax\nfrom jax.experimental import pallas as pl\n"
WRAPPER = """
def {name}(x, a, b, c):
    def kernel(x_ref, o_ref):
        pl.program_id(3)
        if a: o_ref[...] = x_ref[...]
        if b: o_ref[...] = x_ref[...] + 1
        if c: o_ref[...] = x_ref[...] + 2
    return pl.pallas_call(kernel, out_shape=x, grid=(2,))(x)
"""


def described(source):
    dumped = ([ast.dump(each, include_attributes=True) for each in chunk.statements] for chunk in source.all_chunks())
    return [(chunk.names, statements) for chunk, statements in zip(source.all_chunks(), dumped, strict=True)]


def test_chunks_are_the_same_after_their_tree_is_dropped():
    source = Source(LAYOUTS)
    assert [each for chunk in source.chunks for each in chunk.statements] == source.tree.body
    source.drop_tree()
    assert described(source) == described(Source(LAYOUTS))


def test_a_statement_is_still_refused_as_too_deep_without_parsing_again(monkeypatch):
    source = Source("ok = 1\ndeep = " + " or ".join("a" * 300))
    source.drop_tree()
    monkeypatch.delattr("pallas_lint.syntax.source.parse_ast")
    ok, deep = source.chunks
    assert ok.nodes and not deep.nodes
    assert deep.failure.line == 2


def test_an_imported_file_is_kept_without_its_tree(tmp_path):
    (tmp_path / "sizes.py").write_text("def size():\n    return 8\n")
    text = HEADER + "from sizes import size\nspec = pl.BlockSpec((size(),), lambda: 0)\n"
    check_source(text, tmp_path / "kernels.py", SETTINGS)
    source = neighbours.load(tmp_path / "sizes.py").source
    assert source.parsed
    assert "tree" not in vars(source)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("mistake", ["pl.program_id(3)", "x_ref[...][0] = 1"])
def test_the_paths_that_repeat_a_mistake_end_with_their_entry_point(strict, mistake):
    paths, alive = [], []

    def observe(explorer, runs):
        gc.collect()
        paths.append(len(runs))
        kernels = (each.launch for each in gc.get_objects() if type(each) is Trace and each.launch)
        alive.append(sum(launch.node in explorer.program.built for launch in kernels))

    text = HEADER + WRAPPER.format(name="first") + WRAPPER.format(name="second")
    text = text.replace("pl.program_id(3)", mistake)
    report = run(text, None, Settings(jax_version="0.12.1", backend="tpu", strict=strict), None, observe)
    assert report.findings
    assert paths == [8, 8]
    assert alive[1] <= paths[1] + 3  # Also the finding's own, and the latest that the rules have seen.


def notes_on(text):
    taker = notes.Notes(None)
    with watching(threading.Event()):
        run(text, None, SETTINGS, None, taker)
    return taker.finish()


def test_notes_are_the_same_when_they_are_taken_on_the_way(monkeypatch):
    calls = "".join(f"# pallas-lint: call first(f32[{rows}, 128], True, False, False)\n" for rows in (8, 32, 16))
    text = HEADER + calls + WRAPPER.format(name="first").replace("pl.program_id(3)", "y = x_ref[...]")
    at_the_end = notes_on(text)
    monkeypatch.setattr(notes, "MAX_WAITING_STEPS", 0)
    assert notes_on(text) == at_the_end
    launch, main = at_the_end[0].launch, next(each for each in at_the_end[2:] if each.is_declaration).forms[0]
    assert launch.refs[0].block == main.shape == (32, 128)


def test_a_failing_observer_costs_no_finding():
    text = HEADER + WRAPPER.format(name="first") + WRAPPER.format(name="second")
    report = run(text, None, SETTINGS, None, lambda *_: 1 / 0)
    assert [finding.code for finding in report.findings] == ["PAL002", "PAL208", "PAL208"]


def test_a_run_forgets_one_project_when_it_turns_to_the_next(tmp_path):
    text = HEADER + "from sizes import size\nspec = pl.BlockSpec((size(),), lambda: 0)\n"
    with snapshots.using():
        for name in ("one", "two"):
            write(tmp_path / name, {"pyproject.toml": "", "sizes.py": "def size():\n    return 8\n"})
            analyse_and_keep(text, tmp_path / name / "kernels.py", SETTINGS, None)
    assert list(neighbours._kept) == [tmp_path / "two" / "sizes.py"]
