"""What else a file holds costs no finding, and what was not reached is said."""

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.engine import analyse

HEAD = """\
import functools
import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
"""
SETTINGS = Settings(backend="tpu", jax_version="0.12.1")


def codes(text, path=None):
    return [finding.code for finding in check_source(HEAD + text, path, SETTINGS)]


def report(text):
    return analyse(HEAD + text, None, SETTINGS)


COPY = "def copy(x_ref, o_ref):\n    o_ref[...] = x_ref[...]\n"


def test_comments_do_not_hide_a_caller():
    text = f"""{COPY}
def run(x, rows):
    spec = pl.BlockSpec((rows, 128), lambda i: (i, 0))
    return pl.pallas_call(copy, x, grid=(x.shape[0] // rows,), in_specs=[spec], out_specs=spec)(x)
def main():
    return run(jnp.ones((60, 128)), 6)
"""
    assert codes(text) == codes(text + "# note\n" * 400) == ["PAL302"]


RACE = """
def kernel(x_hbm, o_ref, tile, sem, *, n):
    copy = pltpu.async_copy(x_hbm, tile, sem)
    {before}
    o_ref[...] = tile[...]
    copy.wait()
    {after}
def run(x, n):
    scratch = [pltpu.VMEM((8, 128), jnp.float32), pltpu.SemaphoreType.DMA]
    specs = [pl.BlockSpec(memory_space=pl.ANY)]
    return pl.pallas_call(functools.partial(kernel, n=n), [x], in_specs=specs, scratch_shapes=scratch)(x)
"""


def test_doubt_spoils_only_its_own_buffers_and_only_from_there_on():
    branch = "for i in range(n):\n        if i == 0:\n            o_ref[...] += 1"
    assert codes(RACE.format(before="pass", after=branch)) == ["PAL329"]
    assert codes(RACE.format(before="unseen(o_ref)", after="pass")) == ["PAL329"]
    assert codes(RACE.format(before="pass", after="unseen(sem, tile)")) == ["PAL329"]
    assert codes(RACE.format(before="unseen(sem)", after="pass")) == []


def chain(branches, last):
    arms = "".join(f"    elif mode == {n}:\n        a_ref[...] = x_ref[...] + {n}\n" for n in range(1, branches))
    return f"""
def kernel(x_ref, a_ref, b_ref, *, mode):
    if mode == 0:
        a_ref[...] = x_ref[...]
{arms}    else:
        a_ref[...] = {last}
def run(x, mode):
    return pl.pallas_call(functools.partial(kernel, mode=mode), [jax.ShapeDtypeStruct((8, 128), x.dtype)] * 2)(x)
"""


@pytest.mark.integration
def test_branches_that_do_not_touch_an_output_do_not_hide_that_it_is_never_written():
    assert codes(chain(30, "x_ref[...]")) == codes(chain(100, "x_ref[...]")) == ["PAL216"]
    assert codes(chain(30, "b_ref[...] = x_ref[...]")) == codes(chain(100, "b_ref[...] = x_ref[...]")) == []


def test_branches_past_the_budget_are_counted():
    assert report(chain(30, "x_ref[...]")).unchecked == []
    assert "budget" in report(chain(100, "x_ref[...]")).unchecked[0].reason


@pytest.mark.integration
def test_other_kernels_do_not_use_up_the_budget():
    other = "def other_{0}(o_ref, *, a, b):\n    o_ref[...] = pl.program_id(0) + (1 if a else 2) + (3 if b else 4)\n"
    wrong = "def wrong(o_ref, *, a):\n    if not a:\n        if pl.program_id(0) == 0:\n            o_ref[...] += 1\n"
    others = "".join(map(other.format, range(200)))
    assert codes(wrong + others) == codes(others + wrong) == ["PAL212"]


def test_the_name_of_a_flag_does_not_hide_a_launch():
    text = "def kernel(x_ref, o_ref):\n    o_ref[...] = jnp.sort(x_ref[...])\n"
    text += "def run(x, {0}):\n    if {0}:\n        return pl.pallas_call(kernel, x)(x)\n"
    assert codes(text.format("use_fast")) == codes(text.format("use_cpu_offload")) == ["PAL301"]


@pytest.mark.integration
def test_checks_of_arguments_do_not_use_up_the_paths():
    check = (
        "    if c.a{0} is not None:\n        if c.a{0} > 0:\n            if c.b:\n                raise ValueError\n"
    )
    launch = "    if mode == {0}:\n        return pl.pallas_call(copy, x, grid=(8 / {0},))(x)\n"
    text = f"{COPY}def run(x, c, mode):\n{''.join(map(check.format, range(80)))}"
    found = report(text + "".join(map(launch.format, range(1, 8))))
    assert (found.launches, len(found.findings), found.unchecked) == (7, 7, [])


def test_a_launch_that_no_path_reaches_is_counted():
    (place,) = report(f"{COPY}def run(x):\n    if False:\n        return pl.pallas_call(copy, x)(x)\n").unchecked
    assert place.line == 10 and "no path reaches this launch" in place.reason


def test_a_launch_is_reached_through_the_wrapper_of_an_imported_base_class(tmp_path):
    wrapper = (
        "class Base:\n    def pallas_call(self, *args, **kwargs):\n        return pl.pallas_call(*args, **kwargs)\n"
    )
    (tmp_path / "base.py").write_text(HEAD + wrapper)
    text = f"from base import Base\n{COPY}class Op(Base):\n    def run(self, x):\n"
    assert codes(text + "        return self.pallas_call(copy, [x])(x, x)\n", tmp_path / "op.py") == ["PAL202"]


def test_a_module_that_is_bound_lazily_is_what_the_type_checker_is_told():
    text = "import typing\nif typing.TYPE_CHECKING:\n    from jax.experimental import pallas as lazy\n"
    text += f"else:\n    lazy = load('pallas')\n{COPY}def run(x):\n    return lazy.pallas_call(copy, [x])(x, x)\n"
    assert codes(text) == ["PAL202"]


def test_one_wrong_block_gives_one_finding_and_another_mistake_its_own():
    text = """
def kernel(a_ref, b_ref, c_ref, o_ref, p_ref):
    o_ref[...] = a_ref[...] + b_ref[...] + c_ref[...]
def run():
    x, block = jnp.ones((256, 128)), (128,)
    specs = [pl.BlockSpec(block, lambda i: (i, 0)), pl.BlockSpec(block, lambda i: (i, 0))]
    call = pl.pallas_call(kernel, [x, x], grid=(2,), in_specs=[*specs, specs[0]], out_specs=[specs[1], pl.BlockSpec()])
    return call(x, x, x)
"""
    assert codes(text) == ["PAL216", "PAL206"]
