"""Edits of libcst nodes keep the text around them, and give text that parses."""

import libcst as cst
import pytest

from pallas_lint.fixes import apply_edits
from pallas_lint.settings import JaxVersion
from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.source import Source, parse_ast
from pallas_lint.syntax.walk import walk

JAX = JaxVersion((0, 12, 1), "a test")
PL = "from jax.experimental import pallas as pl\n"


def edited(text, action):
    """Calls `action` with an editor and the name `HERE`."""
    source = Source(text)
    nodes = (node for chunk in source.all_chunks() for top in chunk.nodes for node in walk(top))
    here = next(node for node in nodes if isinstance(node, cst.Name) and node.value == "HERE")
    edit = Editor(CodeIndex(source), JAX, here)
    action(edit, here)
    if edit.result() is None:
        return None
    new = apply_edits(text, edit.result().edits)
    parse_ast(new)
    return new


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("x = HERE * 2", "a + b", "x = (a + b) * 2"),
        ("x = (HERE) * 2", "a + b", "x = (a + b) * 2"),
        ("x = HERE + 2", "a * b", "x = a * b + 2"),
        ("x = HERE.T", "-a", "x = (-a).T"),
        ("f(HERE)", "a, b", "f((a, b))"),
        ("x = HERE", "a +\nb", "x = (a +\nb)"),
        ("é = 'é' + HERE  # é", "f(a)", "é = 'é' + f(a)  # é"),
    ],
)
def test_replace(old, text, new):
    assert edited(old, lambda edit, here: edit.replace(here, text)) == new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("f(HERE)", "f()"),
        ("f(HERE, b)", "f(b)"),
        ("f(a, k=(HERE))", "f(a)"),
        ("f(\n    a,  # Kept.\n    HERE,\n)", "f(\n    a,  # Kept.\n)"),
        ("f(a, HERE,\n  b)", "f(a,\n  b)"),
        ("x = (a, HERE)", "x = (a,)"),
        ("x = HERE, b", "x = b,"),
        ("from m import a, HERE", "from m import a"),
        ("from m import HERE\nx = 1\n", "x = 1\n"),
        ("a; HERE; b", "a; b"),
        ("HERE; b", "b"),
        ("if a: HERE", "if a: pass"),
        ("def f():\n    HERE  # Kept.\n", "def f():\n    pass  # Kept.\n"),
        ("class A:\n    HERE\n", "class A:\n    pass\n"),
        ("def f():\n    a\n    HERE\n", "def f():\n    a\n"),
        ("@HERE\ndef f(): pass\n", "def f(): pass\n"),
    ],
)
def test_remove(old, new):
    assert edited(old, Editor.remove) == new


@pytest.mark.parametrize(
    ("old", "before", "after"),
    [
        ("if a:\n\tf(HERE)  # c\n", "if a:\n\tnew\n\tf(HERE)  # c\n", "if a:\n\tf(HERE)  # c\n\tnew\n"),
        ("if a: HERE", "if a: new; HERE", "if a: HERE; new"),
        ("a; HERE; b", "a; new; HERE; b", "a; HERE; new; b"),
        ("@d\ndef HERE():\n  pass", "new\n@d\ndef HERE():\n  pass", "@d\ndef HERE():\n  pass\nnew"),
        ("f = lambda: HERE", None, None),
    ],
)
def test_insert(old, before, after):
    assert edited(old, lambda edit, here: edit.insert_before(here, "new")) == before
    assert edited(old, lambda edit, here: edit.insert_after(here, "new")) == after


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("HERE()", "HERE(k=1)"),
        ("HERE(a, (b))", "HERE(a, (b), k=1)"),
        ("HERE(\n    a,  # c\n)", "HERE(\n    a,  # c\n    k=1,\n)"),
        ("HERE(x for x in y)", None),
    ],
)
def test_add_argument(old, new):
    assert edited(old, lambda edit, here: edit.add_argument(edit.source.parent(here), "k=1")) == new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def HERE(): pass", "def HERE(o): pass"),
        ("def HERE(a: int, b=1): pass", "def HERE(a: int, o, b=1): pass"),
        ("def HERE(*, k): pass", "def HERE(o, *, k): pass"),
        ("lambda: HERE", "lambda o: HERE"),
        ("lambda i: HERE", "lambda i, o: HERE"),
        ("def HERE(*, o): pass", None),
    ],
)
def test_add_parameter(old, new):
    assert edited(old, lambda edit, here: edit.add_parameter(edit.source.parent(here), "o")) == new


@pytest.mark.parametrize(
    ("old", "short", "new"),
    [
        ("import jax.pallas.tpu as t\nHERE", "pltpu.VMEM", "import jax.pallas.tpu as t\nt.VMEM"),
        ("from jax.numpy import dot as d\nHERE", "jnp.dot", "from jax.numpy import dot as d\nd"),
        ("import jax\nHERE", "lax.add", "import jax\njax.lax.add"),
        ('"""Doc."""\nHERE', "jnp.dot", '"""Doc."""\nimport jax.numpy as jnp\njnp.dot'),
        ("# coding: utf-8\nHERE", "functools.partial", "# coding: utf-8\nimport functools\nfunctools.partial"),
        (
            "from jax import pallas\nHERE",
            "pltpu.VMEM",
            "from jax import pallas\nfrom jax.pallas import tpu as pltpu\npltpu.VMEM",
        ),
        (PL + "def f(pl): HERE", "pl.ds", PL + PL.replace("as pl", "as pl2") + "def f(pl): pl2.ds"),
        (PL + "def f(pl): pass\nHERE", "pl.ds", PL + "def f(pl): pass\npl.ds"),
        (f"def f():\n  {PL}  HERE", "jnp.dot", f"def f():\n  {PL}  import jax.numpy as jnp\n  jnp.dot"),
        (f"def f():\n  {PL}HERE", "pl.ds", f"{PL}def f():\n  {PL}pl.ds"),
    ],
)
def test_name(old, short, new):
    assert edited(old, lambda edit, here: edit.replace(here, edit.name(short))) == new


def test_no_fix_without_an_edit_or_for_a_node_of_another_file():
    assert edited("HERE", lambda edit, here: edit.name("jnp.dot")) is None
    assert edited("HERE", lambda edit, here: (edit.replace(here, "a"), edit.replace(cst.Name("x"), "b"))) is None
