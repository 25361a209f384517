"""Code that looks wrong and is not, each beside the nearest code that is."""

import pytest

from pallas_lint import Settings, check_source

HEAD = """\
import contextlib, functools
import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
"""


def findings(text, **settings):
    return check_source(HEAD + text, settings=Settings(jax_version="0.12.1", **settings))


def codes(text, **settings):
    return [finding.code for finding in findings(text, **settings)]


SORTS = """
def kernel(x_ref, o_ref):
    o_ref[...] = jnp.sort(x_ref[...])
    {more}
def run(x, flag):
    with {context}:
        return pl.pallas_call(kernel, out_shape=x, interpret={interpret})(x)
"""


@pytest.mark.parametrize(
    ("interpret", "context", "is_certain"),
    [
        ("True", "contextlib.nullcontext()", True),
        ("pltpu.InterpretParams(detect_races=True)", "contextlib.nullcontext()", True),
        ("False", "pltpu.force_tpu_interpret_mode()", True),
        ("flag", "contextlib.nullcontext()", False),
        ("pltpu.InterpretParams() if flag else False", "contextlib.nullcontext()", False),
        ("False", "contextlib.nullcontext()", False),
    ],
)
def test_an_interpreter_has_hardware_limits_only_in_strict_mode(interpret, context, is_certain):
    text = SORTS.format(interpret=interpret, context=context, more="pass")
    assert codes(text, backend="tpu") == ([] if is_certain else ["PAL301"])
    assert codes(text, backend="tpu", strict=True) == ["PAL301"]


def test_an_interpreter_excuses_no_other_mistake():
    text = SORTS.format(interpret="True", context="contextlib.nullcontext()", more="return 1")
    assert codes(text, backend="tpu") == ["PAL201"]


BRANCHES = """
def kernel(x_ref, o_ref):
    o_ref[...] = x_ref[...] if x_ref[0, 0] > 0 else -x_ref[...]
def run(x):
    return pl.pallas_call(kernel, out_shape=x)(x)
def lesson(x):
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("try:\n        run(x)\n    except jax.errors.TracerBoolConversionError as e:\n        print(e)", []),
        ("try:\n        run(x)\n    except (KeyError, TypeError):\n        pass", []),
        ("try:\n        run(x)\n    except Exception as e:\n        print(e)", []),
        ("with contextlib.suppress(TypeError):\n        run(x)", []),
        ("try:\n        run(x)\n    except KeyError:\n        pass", ["PAL212"]),
        ("try:\n        run(x)\n    except TypeError as e:\n        print(e)\n        raise", ["PAL212"]),
        ("try:\n        pass\n    except TypeError:\n        pass\n    else:\n        run(x)", ["PAL212"]),
        ("try:\n        run(x)\n    except TypeError:\n        pass\n    run(x)", ["PAL212"]),
        ("for n in (1, 2):\n        try:\n            run(x)\n        except Exception:\n            pass", ["PAL212"]),
    ],
)
def test_a_handler_of_the_very_error_excuses_it(body, expected):
    assert codes(f"{BRANCHES}    {body}\n") == expected


OPS = """
class Op:
    def kernel(self, x_ref, o_ref):
        {base}
    def __call__(self, x):
        return pl.pallas_call(self.kernel, out_shape=jax.ShapeDtypeStruct(x.shape, x.dtype))(x)
"""
ADD = "class Add(Op):\n    def kernel(self, x_ref, o_ref{more}):\n        o_ref[...] = x_ref[...] + 1\n"


def test_a_method_is_checked_with_the_kernel_of_each_subclass():
    assert codes(OPS.format(base="pass")) == []
    assert codes(OPS.format(base="x_ref[...]")) == ["PAL216"]
    assert codes(OPS.format(base="x_ref[...]") + ADD.format(more="")) == []
    assert codes(OPS.format(base="pass") + ADD.format(more=", extra_ref")) == ["PAL202"]


STEPS = """
def kernel(x_ref, y_ref, o_ref):
    o_ref[...] = x_ref[...] + y_ref[...]
def run(x):
    y = jnp.ones(({planes}, 8, 128))
    plane = pl.BlockSpec((1, 8, 128), lambda p: (p, 0, 0))
    far = pl.BlockSpec((1, 8, 128), lambda p: ({index}, 0, 0))
    return pl.pallas_call(kernel, x, grid=(x.shape[0],), in_specs=[plane, far], out_specs=plane)(x, y)
"""


def test_a_second_step_is_assumed_only_where_nothing_speaks_against_it_and_the_message_says_so():
    assert codes(STEPS.format(planes=1, index="p")) == []
    (finding,) = findings(STEPS.format(planes=2, index="p + p + p"))
    assert "if grid axis 0 has more than one step" in finding.message


PASSES = """
def kernel(x_ref, o_ref):
    o_ref[pl.ds(pl.program_id(0) * 8, 8)] = x_ref[pl.ds(pl.program_id(0) * 8, 8)]
@jax.custom_vjp
def copy(x):
    return x
def forward(x):
    {check}
    return x, x
def backward(x, g):
    n, d = x.shape
    return (pl.pallas_call(kernel, out_shape=x, grid=(pl.cdiv(n, 8),))(g),)
copy.defvjp(forward, backward)
"""


@pytest.mark.parametrize(
    ("check", "expected"), [("assert x.shape[0] % 8 == 0", []), ("assert x.shape[1] % 5 == 0", ["PAL106"])]
)
def test_a_backward_pass_relies_on_the_checks_of_its_forward_pass(check, expected):
    assert codes(PASSES.format(check=check)) == expected


def test_an_argument_from_code_out_of_sight_is_no_scalar():
    text = "def go(fuse):\n    ref = jax.new_ref(jnp.zeros((8, 8)))\n    pl.ds\n    @fuse\n    def f(x):\n"
    assert codes(text + "        ref[...] = x * 2.0\n") == []
    assert codes(text + "        ref[...] = 2.0\n") == ["PAL222"]


def test_a_class_pattern_is_a_test_of_the_type():
    kernel = "def kernel(o_ref):\n    match pl.program_id(0):\n        case {}() as i:\n            i or 2\n"
    assert codes(kernel.format("int")) == []
    assert codes(kernel.format("unseen.Number")) == []
    assert codes(kernel.format("jax.Array")) == ["PAL212"]


REFUSES = "def check():\n    if jax.__version_info__ >= {}:\n        raise OSError\ndef f():\n    check()\n    pl.load"
TRIES = "def setting():\n    try:\n        return {}\n    except Exception:\n        return None\n"
USES = "def f():\n    if not setting():\n        raise ValueError\n    return pl.load"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (REFUSES.format((0, 8)), []),
        (REFUSES.format((0, 20)), ["PAL601"]),
        (TRIES.format("pl.load") + USES, []),
        (TRIES.format("os.environ['A']") + USES, ["PAL601"]),
        (TRIES.format("jax.devices('tpu')") + USES, ["PAL601"]),
        ("from .compat import first\nf = first(lambda: pl.load)", []),
        ("def call(f):\n    return f()\nf = call(lambda: pl.load)", ["PAL601"]),
    ],
)
def test_only_a_helper_that_tests_jax_excuses_an_old_name(text, expected):
    assert codes(text) == expected
