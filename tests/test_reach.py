"""However a launch is written, an index map with a parameter too many is found.

Each program in reach.txt has `<extra>` where that parameter goes. `other` is a package that is out of sight.
"""

from pathlib import Path

import pytest

from pallas_lint import Settings, check_source

HEAD = """\
import dataclasses, functools, logging, math, os, typing
import jax, other, pytest
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
def copy(x_ref, o_ref):
    o_ref[...] = x_ref[...]
def add(x_ref, y_ref, o_ref):
    o_ref[...] = x_ref[...] + y_ref[...]
"""
PROGRAMS = dict(part.split("\n", 1) for part in Path(__file__).with_name("reach.txt").read_text().split("## ")[1:])


def findings(text, path=None):
    found = check_source(HEAD + text, path, Settings(jax_version="0.12.1"))
    return [(finding.code, finding.line - HEAD.count("\n")) for finding in found]


def codes(text, path=None):
    return [code for code, _ in findings(text, path)]


@pytest.mark.parametrize("text", PROGRAMS.values(), ids=PROGRAMS)
def test_an_extra_parameter_is_found(text):
    line = text.count("\n", 0, text.index("<extra>")) + 1
    assert findings(text.replace("<extra>", "")) == []
    assert findings(text.replace("<extra>", ", extra")) == [("PAL203", line)]


def test_a_kernel_that_raises_on_the_likeliest_paths_of_a_backward_pass_is_still_traced():
    text = """
def kernel(x_ref, a_ref, b_ref, o_ref, *, mask):
    assert a_ref is None or b_ref is None
    assert (b_ref is None) != (mask is None)
    o_ref[...] = x_ref[...] + pl.program_id(3)
@functools.partial(jax.custom_vjp, nondiff_argnums=(1,))
def f(x, c):
    return x
def _backward(c, x, g):
    for _ in range(60):
        g = jnp.exp(jnp.exp(jnp.exp(jnp.exp(jnp.exp(jnp.exp(jnp.exp(jnp.exp(jnp.exp(g)))))))))
    a = jnp.ones(3) if c.a is not None else None
    b = jnp.ones(3) if c.b is not None else None
    return (pl.pallas_call(functools.partial(kernel, mask=1 if c.mask else None), x, grid=(2,))(x, a, b),)
f.defvjp(lambda x, c: (x, x), _backward)
def run(x: jax.Array, c):
    return f(x, c)
"""
    assert codes(text) == ["PAL208"]


def test_a_branch_that_a_helper_has_settled_is_entered():
    text = """
def _bounds(rows):
    return None if rows is None else rows[0]
def run(x, rows):
    is_dynamic, first = rows is not None, _bounds(rows)
    if is_dynamic:
        return first
    else:
        return pl.pallas_call(copy, [x])(x, x)
"""
    assert codes(text) == ["PAL202"]


def test_each_branch_of_a_function_that_only_unseen_code_calls_is_traced():
    text = """
def run(x, fast):
    @other.wrap
    def inner(x):
        if fast:
            return x
        return pl.pallas_call(copy, [x])(x, x)
    return inner(x)
"""
    assert codes(text) == ["PAL202"]


def test_a_kernel_is_seen_through_named_call():
    text = "@functools.partial(jax.named_call, name='k')\ndef kernel(a, b, c):\n    c[...] = a[...] + b[...]\n"
    assert codes(text + "def run(x):\n    return pl.pallas_call(kernel, [x])(x)\n") == ["PAL202"]


def test_a_path_into_an_interpreter_does_not_excuse_the_path_to_the_device(tmp_path):
    (tmp_path / "setting.py").write_text("import os\ndef wanted():\n    return True if os.getenv('SLOW') else False\n")
    text = "import setting\ndef kernel(x_ref, o_ref):\n    o_ref[...] = jnp.sort(x_ref[...])\n"
    text += "def run(x):\n    return pl.pallas_call(kernel, x, interpret=not setting.wanted())(x)\n"
    assert codes(text, tmp_path / "op.py") == ["PAL301"]


def test_a_size_that_is_compared_with_a_word_stays_a_size():
    text = """
def kernel(x_ref, o_ref, *, rows):
    if rows == "all":
        o_ref[pl.ds(0, 8)] = x_ref[...][1:9]
    else:
        o_ref[...] = x_ref[...]
def run(x, rows):
    spec = pl.BlockSpec((rows, 128), lambda i: (i, 0))
    call = pl.pallas_call(functools.partial(kernel, rows=rows), x, grid=(x.n,), in_specs=[spec], out_specs=spec)
    return call(x)
"""
    assert codes(text) == []
