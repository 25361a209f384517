"""The analysis of copies on orders of events that no fixture has, and the fixes of its rules."""

import textwrap
from functools import partial

import pytest

from cases import bad_cases
from pallas_lint import check_source
from pallas_lint.checks.registry import rules_in
from pallas_lint.fixes import fix_text
from pallas_lint.settings import Settings

SETTINGS = Settings(jax_version="0.12.1")
IMPORTS = """\
import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from elsewhere import unseen
"""
TPU = """\
from jax.experimental.pallas import tpu as pltpu
def run(x, flags, n, m, flag):
    def kernel(x_hbm, flags_ref, o_hbm, buf, sems):
        step = pl.program_id(0)
        def load(slot):
            return pltpu.make_async_copy(x_hbm.at[0], buf.at[slot], sems.at[slot])
        def store(slot):
            return pltpu.make_async_copy(buf.at[slot], o_hbm.at[0], sems.at[slot])
        def remote(slot):
            return pltpu.make_async_remote_copy(buf.at[slot], buf.at[1], sems.at[0], sems.at[1], device_id=1)
        def read(slot):
            buf[3] = buf[slot]
        def write(slot):
            buf[slot] = jnp.zeros((8, 128), jnp.float32)
BODY
    hbm = pl.BlockSpec(memory_space=pl.ANY)
    return pl.pallas_call(
        kernel, jax.ShapeDtypeStruct(x.shape, x.dtype), grid=(n,), out_specs=hbm,
        in_specs=[hbm, pl.BlockSpec(memory_space=pltpu.SMEM)],
        scratch_shapes=[pltpu.VMEM((4, 8, 128), jnp.float32), pltpu.SemaphoreType.DMA((4,))],
    )(x, flags)
"""
GPU = """\
from jax.experimental.pallas import mosaic_gpu as plgpu
def run(x, flags, n, m, flag):
    def kernel(x_gmem, flags_ref, o_gmem, buf, bars):
        def load(slot, bar=None, **options):
            plgpu.copy_gmem_to_smem(x_gmem.at[0], buf.at[slot], bars.at[slot if bar is None else bar], **options)
        def store(slot, **options):
            plgpu.copy_smem_to_gmem(buf.at[slot], o_gmem.at[0], **options)
        def read(slot):
            o_gmem[1] = buf[slot]
        def write(slot):
            buf[slot] = x_gmem[0]
        def wait(slot):
            plgpu.barrier_wait(bars.at[slot])
        commit, drain = plgpu.commit_smem, plgpu.wait_smem_to_gmem
        THREAD
BODY
    scratch = [plgpu.SMEM((4, 128), jnp.float32), plgpu.Barrier(num_barriers=4)]
    return plgpu.kernel(kernel, out_type=jax.ShapeDtypeStruct(x.shape, x.dtype), scratch_types=scratch, MESH)(x, flags)
"""
ONE_THREAD = GPU.replace("THREAD", "").replace("MESH", "")
THREADS = GPU.replace("THREAD", "me = lax.axis_index('t')").replace("MESH", "num_threads=2, thread_name='t'")
CODES = {"PAL002", *(rule.code for rule in rules_in("sync"))}


def when(condition, *steps):
    return f"pl.when({condition})(lambda: ({', '.join(steps)}) and None)"


def loop(count, *steps, index="i"):
    return f"pl.loop(0, {count})(lambda {index}: ({', '.join(steps)}) and None)"


def codes(template, steps):
    source = IMPORTS + template.replace("BODY", textwrap.indent("\n".join(steps), " " * 8))
    return " ".join(sorted(CODES.intersection(finding.code for finding in check_source(source, settings=SETTINGS))))


FIRST, NOT_LAST = when("step == 0", "load(0).start()"), when("step + 1 < n", "load((step + 1) % 2).start()")
TPU_KERNELS = {
    "prefetch": ("", FIRST, NOT_LAST, "load(step % 2).wait()", "read(step % 2)"),
    "prefetch past the end": ("PAL312", FIRST, "load((step + 1) % 2).start()", "load(step % 2).wait()"),
    "prefetch stops a step early": (
        "PAL380",
        "assert n > 2",
        FIRST,
        NOT_LAST.replace("step + 1 < n", "step + 2 < n"),
        "load(step % 2).wait()",
    ),
    "prefetch up to another bound": ("", FIRST, NOT_LAST.replace("< n", "< m"), "load(step % 2).wait()"),
    "read before the wait": ("PAL329", FIRST, NOT_LAST, "read(step % 2)", "load(step % 2).wait()"),
    "loaded slot": ("PAL329", "s = flags_ref[0]", "load(s).start()", "read(s)", "load(s).wait()"),
    "loaded slots differ": ("", "load(flags_ref[0]).start()", "read(flags_ref[1])", "load(flags_ref[0]).wait()"),
    "loaded slot on the next step": (
        "",
        "s = flags_ref[step]",
        "write(s)",
        when("step > 0", "store(flags_ref[step - 1]).wait()"),
        "store(s).start()",
        when("step == n - 1", "store(s).wait()"),
    ),
    "loaded flag may mean the last step": (
        "",
        "write(0)",
        when("flags_ref[step] > 0", "store(0).start()"),
        when("step == n - 1", "store(0).wait()"),
    ),
    "two loaded flags": (
        "",
        when("flags_ref[0] > 0", "load(0).start()"),
        when("flags_ref[1] > 0", "read(0)"),
        when("flags_ref[0] > 0", "load(0).wait()"),
    ),
    "wait under a loaded flag": ("", "load(0).start()", when("flags_ref[0] > 0", "load(0).wait()"), "read(0)"),
    "loop may be empty on the last step": (
        "",
        loop("flags_ref[step]", "load(0).wait()"),
        loop("flags_ref[step + 1]", "load(0).start()"),
    ),
    "Python loops": ("", "for i in range(m): load(i).start()", "for i in range(m): load(i).wait()", "read(0)"),
    "list of descriptors": ("", "cs = [load(i) for i in range(m)]", "for c in cs: c.start()", "for c in cs: c.wait()"),
    "descriptor escapes": ("", "c = load(0)", "c.start()", "unseen(c)", "read(0)"),
    "unstarted descriptor escapes": ("", "unseen([load(0)])"),
    "started under a flag": ("", "c = load(0)", "if flag: c.start(); c.wait()"),
    "wait not called": ("PAL312", "c = load(0)", "c.start()", "c.wait"),
    "start not called": ("PAL313", "c = load(0)", "c.start", "c.wait()"),
    "wait on the wrong element": ("PAL312", "load(0).start()", "load(1).wait()"),
    "both waits on one element": ("PAL380", "load(0).start()", "load(1).start()", "load(0).wait()", "load(0).wait()"),
    "split waits": ("", "remote(0).start()", "remote(0).wait_send()", "write(0)", "remote(2).wait_recv()", "read(1)"),
    "read before wait_recv": (
        "PAL329",
        "remote(0).start()",
        "remote(0).wait_send()",
        "read(1)",
        "remote(2).wait_recv()",
    ),
    "no wait_recv": ("PAL312", "remote(0).start()", "remote(0).wait_send()"),
    "remote source refilled": ("PAL328", "remote(0).start()", "write(0)", "remote(0).wait()"),
}
RING = "write(i % 3)", "commit()", "store(i % 3)"
GPU_KERNELS = {
    "three slots": ("", loop("n", "drain(2)", *RING), "drain(0)"),
    "three slots, three in flight": ("PAL404", loop("n", "drain(3)", *RING), "drain(0)"),
    "three slots, three turns": ("", loop(3, *RING), "drain(0)"),
    "long loop without a drain": ("PAL403", loop(1000, "drain(2)", *RING)),
    "unknown count": ("", loop("n", "drain(m)", *RING), "drain(m)"),
    "drain on the last turn": ("", loop("n", "drain(2)", *RING, when("i == n - 1", "drain(0)"))),
    "nested loops": ("PAL404", loop("n", loop("m", "write(0)", "commit()", "store(0)"), "drain(0)", index="j")),
    "later copies push it out": ("", "store(0)", "for i in range(n): store(1)", "drain(2)", "write(0)", "drain(0)"),
    "one group": ("", "store(0, commit_group=False)", "store(1)", "drain(0)", "write(0)"),
    "false predicate": ("", "write(0)", "store(0, predicate=False)"),
    "unseen code may commit and wait": ("", "write(0)", "unseen()", "store(0)", "unseen()"),
    "a pipeline waits for its outputs": (
        "",
        "store(0)",
        "plgpu.emit_pipeline(lambda i, o: o.set(0), grid=(2,), out_specs=[pl.BlockSpec((128,), lambda i: i)])(o_gmem)",
    ),
    "one without outputs does not": ("PAL403", "store(0)", "plgpu.emit_pipeline(lambda i: None, grid=(2,))()"),
    "written at the end of a turn": ("PAL401", loop("n", "store(0)", "drain(0)", "write(0)")),
    "another slot is written": ("", "write(0)", "commit()", "write(1)", "store(0)", "drain(0)"),
    "exclusive copies": ("", "c = flags_ref[0] > 0", when("c", "load(0)"), when("~c", "load(1, 0)"), "wait(0)"),
    "exclusive predicates": ("", "c = flags_ref[0] > 0", "load(0, predicate=c)", "load(1, 0, predicate=~c)", "wait(0)"),
    "copies in a loop": ("PAL405", loop("n", "load(i, 0)"), "wait(0)"),
    "barrier escapes": ("", "load(0)", "unseen(bars)", "read(0)"),
    "wrong barrier": ("PAL402", "load(0)", "load(1)", "wait(1)", "read(0)", "wait(0)"),
}
ARRIVE = "plgpu.barrier_arrive(bars.at[1])"
THREADED_KERNELS = {
    "reader first": ("", when("me == 1", "wait(0)", "read(0)"), when("me == 0", "load(0)")),
    "word from the waiter": ("", when("me == 1", "wait(0)", ARRIVE), when("me == 0", "load(0)", "wait(1)", "read(0)")),
    "writer commits": (
        "",
        when("me == 0", "wait(1)", "store(0)", "drain(0)"),
        when("me == 1", "write(0)", "commit()", ARRIVE),
    ),
    "copier commits": (
        "",
        when("me == 0", "wait(1)", "commit()", "store(0)", "drain(0)"),
        when("me == 1", "write(0)", ARRIVE),
    ),
    "the other thread drains": ("PAL403", when("me == 0", "store(0)"), when("me == 1", "drain(1)")),
    "a slot for each": ("PAL401", "write(me)", "store(me)", "drain(0)"),
}


@pytest.mark.parametrize(
    ("template", "expected", "steps"),
    [
        pytest.param(template, expected, steps, id=name)
        for template, kernels in ((TPU, TPU_KERNELS), (ONE_THREAD, GPU_KERNELS), (THREADS, THREADED_KERNELS))
        for name, (expected, *steps) in kernels.items()
    ],
)
def test_order_of_events(template, expected, steps):
    assert codes(template, steps) == expected


FIXED_RULES = (
    "wrong-semaphore-type semaphore-array-not-indexed missing-commit-smem smem-to-gmem-copy-not-awaited "
    "smem-overwritten-during-copy"
)


@pytest.mark.parametrize("rule", FIXED_RULES.split())
def test_a_fix_leaves_nothing_to_report(rule):
    fixable = [case for case in bad_cases(rule) if any(finding.fix for finding in case.findings())]
    assert fixable
    for case in fixable:
        result = fix_text(case.source, partial(check_source, settings=case.settings()), unsafe=True)
        assert result.fixed and not result.remaining, case


def test_a_declaration_that_makes_two_semaphores_is_not_changed():
    source = next(case for case in bad_cases("wrong-semaphore-type") if case.path.stem == "bad_1").source
    source = source.replace("REGULAR]", "REGULAR] * 2").replace("o_ref, sem):", "o_ref, sem, other):")
    (finding,) = check_source(source, settings=SETTINGS)
    assert finding.name == "wrong-semaphore-type" and finding.fix is None


def test_a_loop_up_to_the_least_of_one_and_a_size_has_no_second_turn():
    source = """
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu

def run(x):
    def kernel(x_ref, o_ref, smem, barrier):
        @pl.loop(0, lax.min(STAGES, lax.axis_index("rows") + 1))
        def _(i):
            plgpu.copy_gmem_to_smem(x_ref.at[i], smem.at[i], barrier)
        plgpu.barrier_wait(barrier)
        o_ref[...] = smem[0]

    scratch = [plgpu.SMEM((2, 128), x.dtype), plgpu.Barrier()]
    return plgpu.kernel(kernel, out_type=x, scratch_types=scratch, grid=(4,), grid_names=("rows",))(x)
"""
    found = [[finding.code for finding in check_source(source.replace("STAGES", n))] for n in "12"]
    assert found == [[], ["PAL405"]]
