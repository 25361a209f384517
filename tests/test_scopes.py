"""Which bindings a read can see. Each binding that `use(x)` sees is marked `# <-`."""

import ast

import pytest

from pallas_lint.syntax.scopes import Scopes, in_force
from pallas_lint.syntax.source import Source

PROGRAMS = [
    "x = 1\nx = 2  # <-\nuse(x)\nx = 3",
    "x = 1  # <-\nif c:\n    x = 2  # <-\nuse(x)",
    "x = 1  # <-\nx = use(x)",
    "x = 1  # <-\nx += use(x)",
    "x = 1  # <-\n_, *x = use(x)",
    "x = 1  # <-\nfor _ in y:\n    use(x)\n    x = 2  # <-\nx = 3",
    "x = 1\nwhile c:\n    x = 2  # <-\n    use(x)\n    x = 3",
    "x = 1\nfor x in y:  # <-\n    use(x)",
    "x = 1  # <-\nfor x in y:  # <-\n    pass\nelse:\n    use(x)",
    "x = 1  # <-\ntry:\n    x = f()  # <-\nfinally:\n    use(x)",
    "x = 1\ntry:\n    f()\nexcept E as x:  # <-\n    use(x)",
    "x = 1  # <-\nwith quiet:\n    x = f()  # <-\nuse(x)",
    "x = 1\nwith f() as x:  # <-\n    use(x)",
    "x = 1  # <-\n[use(x) for y in z if (x := y)]  # <-",
    "x = 1\nx = 2  # <-\ndef f():\n    use(x)\nx = 3  # <-",
    "for _ in y:\n    x = 1  # <-\n    x = 2  # <-\n    f = lambda: use(x)",
    "x = 1  # <-\ndef f():\n    global x\n    x = 2  # <-\nuse(x)",
    "x = 1\ndef f(x):  # <-\n    def g():\n        nonlocal x\n        x = 2  # <-\n    use(x)",
    "x = 1  # <-\nclass C:\n    x = 2\n    def f(self):\n        use(x)",
    "x = 1  # <-\ndef f(y=use(x)):\n    x = 2",
    "x = 1  # <-\n[\n    x for x in use(x)]",
]


@pytest.mark.parametrize("text", PROGRAMS)
def test_a_read_sees_the_marked_bindings(text):
    uses = Scopes(ast.parse(text)).uses
    ((call, region),) = [(call, at) for call, at in uses.calls if getattr(call.func, "id", "") == "use"]
    marked = [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("# <-")]
    assert sorted(binding.target.lineno for binding in in_force(call.args[0], region)) == marked


def test_the_top_level_is_the_same_before_and_after_the_functions_are_walked():
    scopes = Scopes(ast.parse("import a.b\nif c:\n    d = 1\ndef f():\n    global g\n    g = 1"))
    assert [binding.name for binding in scopes.top_level] == ["a", "d", "f"]
    assert scopes.declared(ast.Global) == {"g"}
    assert [binding.name for binding in scopes.top_level] == ["a", "d", "f"]


def test_an_annotation_that_is_never_evaluated_counts_as_a_use_only_for_fixes():
    scopes = Scopes(ast.parse("from __future__ import annotations\nT = 1\ndef f(x: T): pass"))
    assert "T" not in scopes.uses.reads
    assert len(scopes.variable(scopes.top_level[1].target).reads) == 1


def test_a_chunk_has_the_names_that_it_binds_declares_or_changes():
    source = Source("a, (b, *c) = f()\nspecs.append(1)\n@d\nclass C:\n    size: int\n    def g(self):\n        h = 1\n")
    assert [chunk.names for chunk in source.all_chunks()] == [["a", "b", "c"], ["specs"], ["C"], ["size"], ["g"]]
