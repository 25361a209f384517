"""Loops of any length cost the analysis of synchronisation few steps, and one lost semaphore hides no other."""

import json

import pytest

from pallas_lint import check_source
from pallas_lint.analyses.sync import verdicts
from pallas_lint.frontends.cli import main
from test_copies import FIRST, IMPORTS, NOT_LAST, ONE_THREAD, RING, SETTINGS, THREADS, TPU, codes, loop, when

HUGE = 10**9
LONG_GRID = TPU.replace("    def kernel", f"    n = {HUGE}\n    def kernel")
WAIT, READ = "load(step % 2).wait()", "read(step % 2)"
PRODUCER = when("me == 0", loop(HUGE, when("i > 0", "wait(1)"), "load(0)"))
RELEASE = "plgpu.barrier_arrive(bars.at[1])"
KERNELS = {
    "prefetch": (LONG_GRID, "", FIRST, NOT_LAST, WAIT, READ),
    "a start too many at the last step": (LONG_GRID, "PAL312", FIRST, NOT_LAST.replace("< n", "<= n"), WAIT, READ),
    "a start too few at the last step": (LONG_GRID, "PAL380", FIRST, NOT_LAST.replace("< n", "< n - 1"), WAIT, READ),
    "a race at one step in the middle": (LONG_GRID, "PAL329", FIRST, NOT_LAST, when("step == 123456789", READ), WAIT),
    "a ring": (ONE_THREAD, "", loop(HUGE, "drain(2)", *RING), "drain(0)"),
    "a ring that is never drained": (ONE_THREAD, "PAL403", loop(HUGE, "drain(2)", *RING)),
    "threads": (THREADS, "", PRODUCER, when("me == 1", loop(HUGE, "wait(0)", "read(0)", "commit()", RELEASE))),
    "threads that race": (THREADS, "PAL483", PRODUCER, when("me == 1", loop(HUGE, "wait(0)", RELEASE, "read(0)"))),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_billion_turns_are_judged_in_few_steps(name, monkeypatch):
    template, expected, *steps = KERNELS[name]
    spent, judged = [], verdicts._judged
    monkeypatch.setattr(verdicts, "_judged", lambda run, ended: spent.append(run.ledger.time) or judged(run, ended))
    assert codes(template, steps) == expected
    assert spent and max(spent) < 2000


def test_a_semaphore_that_is_given_up_on_is_explained_and_hides_no_other(tmp_path, capsys):
    body = [
        "def scoped(many):",
        "    pltpu.make_async_copy(x_hbm.at[0], buf.at[2], many.at[flags_ref[0]]).start()",
        "    pltpu.make_async_copy(x_hbm.at[0], buf.at[2], many.at[flags_ref[1]]).wait()",
        "pl.run_scoped(scoped, pltpu.SemaphoreType.DMA((64,)))",
        "load(0).start(); read(0); load(0).wait()",
    ]
    source = IMPORTS + TPU.replace("BODY", "\n".join(" " * 8 + line for line in body))
    assert "PAL329" in [finding.code for finding in check_source(source, settings=SETTINGS)]
    (tmp_path / "kernel.py").write_text(source)
    assert main(["inspect", "--json", str(tmp_path / "kernel.py")]) == 0
    (launch,) = json.loads(capsys.readouterr().out)["launches"]
    given_up = [gap["what"] for gap in launch["gaps"] if "wait-never-satisfied" in gap["rules"]]
    assert given_up == ["the signals and waits on many, as it is not known which of them is meant"]
