import ast
import json
import tracemalloc

import nbformat
import pytest
from samples import IMPORTS, KERNEL, LAUNCH, NEW_JAX, NEW_LINE, OLD_LINE, RETURN, notebook, write

from pallas_lint.findings import Edit, Fix, Span
from pallas_lint.fixes import apply_edits
from pallas_lint.frontends.notebooks.magics import as_python
from pallas_lint.frontends.reading import read_document

MENDED = KERNEL.replace(RETURN, "o_ref[...] = x_ref[...] * 2")


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("!pip install 'jax[tpu]'\nx = 1", "pass\nx = 1"),
        ("!echo it's (open\n%env A=1\nx = 1", "pass\npass\nx = 1"),
        ("pip install jax", "pass"),
        ("!pip install \\\n  jax \\\n  flax\nx = 1", "pass\n#\n#\nx = 1"),
        ("if x:\n    !ls\nelse:\n    %cd ..", "if x:\n    pass\nelse:\n    pass"),
        ("pl.when?\n??pl.when", "pass\npass"),
        ("files = !ls\na, b = %magic", "files = get_ipython()\na, b = get_ipython()"),
        ('d["k"] = %timeit -o f()', 'd["k"] = get_ipython()'),
        ("d['a=%d' % n][g(b=1)]=%timeit -o f(c=2)", "d['a=%d' % n][g(b=1)]= get_ipython()"),
        ('for n in ns: d[f"#{n}"] = !echo it\'s', 'for n in ns: d[f"#{n}"] = get_ipython()'),
        ("t: float = %timeit -o f()", "t: float = get_ipython()"),
        ("t = \\\n  %timeit -o f()", "t = \\\n  get_ipython()"),
        ("%env A=%b\nd[0]?", "pass\npass"),
        ("%time y = f(x)", "if 1: y = f(x)"),
        ("%timeit -n 10 f(x)", "if 1:         f(x)"),
        ("# title\n%%time\nx = 1", "# title\n#\nx = 1"),
        ("%%bash\nx=1", "#\n#"),
        ("%ls\nx = (a\n  % b\n  != c)", "pass\nx = (a\n  % b\n  != c)"),
        ("%ls\ns = '''\n!text\n'''", "pass\ns = '''\n!text\n'''"),
        ("await f()", "await f()"),
        ("  x = 1\n  y = 2", "  x = 1\n  y = 2"),
    ],
)
def test_ipython_becomes_python_line_for_line(cell, python):
    header, *lines = as_python("#", cell.split("\n"))
    assert "\n".join(lines) == python
    ast.parse(f"{header}\n{python}\n")


@pytest.mark.parametrize("line", ["x == !y", "x += %timeit f()", "x y  # a = %b", "x y 'a = %b'"])
def test_what_ipython_refuses_is_a_syntax_error(line):
    with pytest.raises(SyntaxError):
        as_python("#", [line])


def test_a_finding_names_its_cell_and_line(check, findings, command):
    path = write("n.ipynb", notebook("!pip install jax\n" + IMPORTS, "await start()", "%%time\n" + KERNEL, LAUNCH))
    assert check("n.ipynb").out.startswith("n.ipynb:cell 4:4:")
    (finding,) = findings()
    assert (finding["cell"], finding["line"], finding["end_line"]) == (4, 4, 4)
    assert f" 4 |         {RETURN}" in command("check").lines
    properties = dict(
        pair.split("=") for pair in command("check", "--output-format=github").out.split("::")[1].split(",")
    )
    assert RETURN in path.read_text().split("\n")[int(properties["line"]) - 1]


def test_a_later_cell_redefines_a_name(findings):
    launch = LAUNCH + "double(jax.numpy.ones((256, 128)))"
    write("n.ipynb", notebook(IMPORTS, MENDED, launch, KERNEL, launch))
    assert [finding["cell"] for finding in findings()] == [5]


def test_a_broken_cell_is_named_and_the_others_are_checked(check):
    write("n.ipynb", notebook(IMPORTS, "x = 1\ny = (", KERNEL, LAUNCH))
    outcome = check("n.ipynb")
    (error,) = outcome.errors
    assert (outcome.status, outcome.codes) == (2, ["PAL101"])
    assert error.startswith("n.ipynb:cell 3:2: cell skipped, syntax error: ")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        '{"worksheets": []}',
        '{"cells": [1]}',
        '{"cells": [{"cell_type": "code", "source": [1]}]}',
        "[" * 10**5,
    ],
    ids=range(6),
)
def test_a_broken_notebook_gets_one_line(check, content):
    write("n.ipynb", content)
    (error,) = check("n.ipynb").errors
    assert error.startswith("n.ipynb: not a valid notebook: ")


def test_a_notebook_in_another_language_is_passed_over(check):
    write("n.ipynb", notebook("pallas <- c(1, 2) %>% f").replace('"python"', '"R"'))
    assert check().status == 0


LAYOUTS = {
    "jupyter": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "escaped on one line": lambda text: json.dumps(json.loads(text)),
    "source as one string": lambda text: json.dumps(nbformat.reads(text, 4), indent=2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fix_changes_only_the_source(check, layout):
    def content(kernel, line):
        return LAYOUTS[layout](notebook(IMPORTS, f"%%time\n{kernel}", LAUNCH, f"!ls\n{line}%time {OLD_LINE}")).encode()

    path = write("n.ipynb", content(KERNEL, OLD_LINE))
    outcome = check(NEW_JAX, "--fix", "--unsafe-fixes")
    assert path.read_bytes() == content(MENDED, NEW_LINE)
    assert [line.split(":")[1:3] for line in outcome.lines] == [["cell 5", "3"]]
    nbformat.validate(json.loads(path.read_bytes()))


@pytest.mark.parametrize(
    ("span", "text", "cells"),
    [
        (Span(3, 0, 3, 0), "import b\n", ["import pallas\nimport b\n!ls", "%%bash\nls", "x = 1"]),
        (Span(8, 0, 8, 0), "y = 1\n", ["import pallas\n!ls", "%%bash\nls", "y = 1\nx = 1"]),
        (Span(8, 0, 9, 0), "", ["import pallas\n!ls", "%%bash\nls", ""]),
        (Span(1, 0, 1, 0), "import b\n", None),
        (Span(6, 0, 6, 0), "import b\n", None),
        (Span(3, 0, 3, 4), "x = 2", None),
        (Span(2, 0, 8, 1), "y", None),
    ],
)
def test_an_edit_lands_in_its_cell_or_is_refused(span, text, cells):
    document = read_document("n.ipynb", notebook("import pallas\n!ls", "%%bash\nls", "x = 1").encode())
    fix = Fix((Edit(span, text),), safe=True)
    assert document.accepts(fix, document.text) == (cells is not None)
    if cells:
        assert document.content_for(apply_edits(document.text, fix.edits)) == notebook(*cells)


def test_a_line_that_a_message_names_is_counted_in_its_cell():
    document = read_document("n.ipynb", notebook("import pallas", "x = 1\ny = 2").encode())
    assert document.reworded("started on line 5") == "started on line 2 of cell 3"


def test_outputs_are_neither_widened_by_an_emoji_nor_kept(check):
    content = json.loads(notebook(f"{IMPORTS}# 😀", OLD_LINE))
    content["cells"][0]["outputs"] = [{"data": {"image/png": "A" * 10**7}}]
    for name in "abcd":
        write(f"{name}.ipynb", json.dumps(content, ensure_ascii=False))
    expected = check(NEW_JAX, "a.ipynb").codes
    tracemalloc.start()
    try:
        assert check(NEW_JAX).codes == expected * 4 != []
        assert tracemalloc.get_traced_memory()[1] < 5 * 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("source", "is_valid"), [("\\\\é", True), ("\\é", False)])
def test_a_backslash_before_a_letter_with_an_accent_is_judged_as_json_does(check, source, is_valid):
    write("n.ipynb", f'\ufeff{{"cells": [{{"cell_type": "code", "source": "# {source}"}}]}}')
    assert check().status == (0 if is_valid else 2)
