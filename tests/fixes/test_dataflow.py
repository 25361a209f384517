"""What the syntax alone settles about an expression's value, and about where a value goes."""

import ast
import textwrap

import pytest

from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.kinds import Certainty
from pallas_lint.syntax.source import Source

HEAD = "import functools, jax\nimport jax.numpy as jnp\nfrom jax.experimental import pallas as pl\n"
KERNEL = "def kernel(x_ref, *rest, flag):\n{}\npl.pallas_call(functools.partial(kernel, flag=True))\n"


def marked(text):
    """The file's index, and the argument of its call of `HERE`."""
    code = CodeIndex(Source(HEAD + text))
    calls = (node for node in ast.walk(code.source.tree) if isinstance(node, ast.Call))
    return code, next(call for call in calls if getattr(call.func, "id", "") == "HERE").args[0]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("HERE(x_ref[...] * flag)", Certainty.TRACED),
        ("HERE(x_ref.shape[0] * flag)", Certainty.UNKNOWN),
        ("HERE(pl.num_programs(0) * flag)", Certainty.UNKNOWN),
        ("HERE(x_ref is None)", Certainty.UNKNOWN),
        ("a, *b = rest; HERE(a.at[0])", Certainty.TRACED),
        ("i, n = pl.program_id(0), 3; HERE(n)", Certainty.FIXED),
        ("HERE([jax.ShapeDtypeStruct(flag, flag)])", Certainty.FIXED),
        ("HERE([flag])", Certainty.CONTAINER),
        ("a = [1]; a.append(flag); HERE(a)", Certainty.UNKNOWN),
        ("x = flag\nx = x_ref[...]\nx = HERE(x)\nx = 1", Certainty.TRACED),
        ("x = flag\nif flag: x = x_ref\nHERE(x)", Certainty.UNKNOWN),
        ("x = flag\nif flag:\n  x = x_ref\n  HERE(x)", Certainty.TRACED),
        ("while flag:\n  HERE(x_ref)\n  x_ref = 1", Certainty.UNKNOWN),
        ("for x_ref in flag: HERE(x_ref)", Certainty.UNKNOWN),
        ("with flag as x_ref: HERE(x_ref)", Certainty.UNKNOWN),
        ("if x_ref := flag: HERE(x_ref)", Certainty.UNKNOWN),
        ("[HERE(x_ref) for x_ref in flag]", Certainty.UNKNOWN),
        ("f = lambda: HERE(x_ref)\nx_ref = 1", Certainty.UNKNOWN),
        ("def f():\n  nonlocal x_ref\n  x_ref = 1\nx_ref = rest[0]\nf()\nHERE(x_ref)", Certainty.UNKNOWN),
        ("@pl.loop(0, 2)\ndef _(i): HERE(i)", Certainty.TRACED),
        ("@flag\ndef _(i): HERE(i)", Certainty.UNKNOWN),
        ("def f(i, k=1): HERE(k)\njax.lax.fori_loop(0, 2, f)", Certainty.UNKNOWN),
        ("def f(x): HERE(x)\nf(x_ref); f(x=rest[0])", Certainty.TRACED),
        ("def f(x): HERE(x)\nf(x_ref); flag(f)", Certainty.UNKNOWN),
        ("def f(x): return f(HERE(x))\nf(x_ref)", Certainty.UNKNOWN),
        ("x = x_ref\n" + "x = x + 1\n" * 500 + "HERE(x)", Certainty.UNKNOWN),
    ],
    ids=lambda value: str(value)[:50],
)
def test_kind(body, kind):
    code, node = marked(KERNEL.format(textwrap.indent(body, "  ")))
    assert code.kinds.of(node) is kind


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("grid = (n,) + rest; pl.pallas_call(k, grid=grid)", 1),
        ("a, b = n, 2; pl.pallas_call(k, grid_spec=pl.GridSpec((a, b))); print(b)", 1),
        ("pl.pallas_call(k, **dict(grid=(n,)))", 1),
        ("pl.pallas_call(k, grid=(n,), name=n)", 2),
        ("pl.pallas_call(k, grid=(n,)); n = 1; print(n)", 1),
        ("pl.pallas_call(k, grid=(n + 1,))", None),
        ("self.n = n", None),
        ("return n", None),
        ("n += 1", None),
        ("global m; m = n; pl.pallas_call(k, grid=m)", None),
        ("pl.pallas_call(lambda: n, grid=(n,))", None),
        ("def g(**o): pl.pallas_call(k, **o)\ng(grid=n)", 1),
        ("def g(**o): pl.pallas_call(k, **o); o.get('grid')\ng(grid=n)", None),
        ("g = (n,)\nwhile k: g = g + (1,)\npl.pallas_call(k, grid=g)", None),
    ],
)
def test_arrivals(body, count):
    code, node = marked(f"def f(self, k, rest):\n  n = HERE(0)\n{textwrap.indent(body, '  ')}\n")

    def is_launch(user):
        return code.flow.library(user) == "pl.pallas_call()"

    found = code.flow.arrivals(code.tree.parents[node], is_launch)
    assert (found and len(found)) == count
