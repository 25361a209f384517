"""Input that could crash, hang or exhaust a linter ends in findings, under a cap on memory and CPU time."""

import json
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.integration

HEADER = "import jax\nimport jax.numpy as jnp\nfrom jax.experimental import pallas as pl\n"
# Each program ends with this mistake, which must still be found.
MISTAKE = """
def returning_kernel(x_ref, o_ref):
    return x_ref[...]

def launch_it(x):
    return pl.pallas_call(returning_kernel, out_shape=x)(x)
"""


def in_a_kernel(*lines, before=""):
    body = "".join(f"    {line}\n" for line in lines)
    return f"{before}def kernel(x_ref, o_ref):\n    x = x_ref[...]\n{body}    o_ref[...] = x\n" + (
        "def run(x):\n    return pl.pallas_call(kernel, out_shape=x)(x)\n"
    )


def doubling(levels):
    functions = "".join(f"def f{n}(x):\n    return f{n + 1}(x) + f{n + 1}(x)\n" for n in range(levels))
    return f"{functions}def f{levels}(x):\n    return x\n"


PAST_A_LIMIT = {
    "8000 terms of or": in_a_kernel("flag = " + " or ".join(["a"] * 8000)),
    "2000 terms of +": in_a_kernel("x = " + " + ".join(["x"] * 2000)),
    "1000 chained comparisons": in_a_kernel("flag = " + " < ".join(["a"] * 1000)),
    "1000 calls in a chain": in_a_kernel("x = x" + ".sum()" * 1000),
    "500 elifs": in_a_kernel("if a == 0: pass", *(f"elif a == {n}: pass" for n in range(1, 500))),
    "calls that double at each level": in_a_kernel("x = f0(x)", before=doubling(30)),
    "a statement of half a million characters": in_a_kernel("table = [" + "123456789012345678, " * 25_000 + "]"),
}
WITHIN_THE_LIMITS = {
    "2000 adjacent strings": in_a_kernel("name = " + " ".join(["'a'"] * 2000)),
    "150 nested parentheses": in_a_kernel("x = " + "(" * 150 + "x" + ")" * 150),
    "150 nested lists": in_a_kernel("y = " + "[" * 150 + "x" + "]" * 150),
    "10**10**10": in_a_kernel("n = 10**10**10", "m = 1 << 10**12", "k = 2.0**10**10", "j = int(1e308) * 10**200"),
    "a huge literal": in_a_kernel("n = " + "9" * 4000, "m = 0x" + "f" * 50_000),
    "[0] * 10**12": in_a_kernel("a = [0] * 10**12", "b = 'x' * 10**12", "c = list(range(10**12))", "d = (0,) * 10**30"),
    "10**12 turns": in_a_kernel("for i in range(10**12):", "    x = x + i", "y = [i for i in range(10**30)]"),
    "an endless loop": in_a_kernel("while True:", "    x = x + 1"),
    "nested loops": in_a_kernel(*(f"{'    ' * n}for i{n} in range(60):" for n in range(12)), "    " * 12 + "x += 1"),
    "a number that squares": in_a_kernel("n = 3", *["n = n * n"] * 200),
    "a size that squares": in_a_kernel("n = x.shape[0] + x.shape[1]", *["n = n * n + n // 3"] * 200),
    "a list that doubles": in_a_kernel("a = [x]", *["a += a"] * 100, *["a = [*a, *a]"] * 100),
    "a tuple that doubles in depth": in_a_kernel("a = (x,)", *["a = (a, a)"] * 100, "unknown(a)"),
    "a string that doubles": in_a_kernel("s = 'ab'", *["s = s + s", "s = f'{s}{s}'"] * 100),
    "a list in itself": in_a_kernel("a = [x]", "a.append(a)", "unknown(a)", "b = jnp.array(a)"),
    "recursion": in_a_kernel("x = f(x)", before="def f(x):\n    return g(x) + f(x)\ndef g(x):\n    return f(x)\n"),
    "a kernel that launches itself": "def k(x, o):\n    o[...] = pl.pallas_call(k, out_shape=o)(x[...])\n",
    "globals in a long chain": "n0 = 8\n"
    + "".join(f"n{n + 1} = n{n} + 0\n" for n in range(3000))
    + in_a_kernel("x = x * n3000"),
    "200 flags": in_a_kernel(*(f"if FLAGS.a{n}: x = x + 1" for n in range(200))),
    "a grid of 10**9 steps": """
def kernel(o_ref):
    o_ref[pl.ds(pl.program_id(0) * 8, 8)] = jnp.zeros((8, 128))
def run():
    return pl.pallas_call(kernel, jax.ShapeDtypeStruct((8 * 10**9, 128), jnp.float32), grid=(10**9,))()
""",
    "a grid of 40 axes": """
def kernel(o_ref):
    o_ref[...] = jnp.zeros_like(o_ref)
def run():
    spec = pl.BlockSpec((1,) * 40, lambda *ids: ids)
    return pl.pallas_call(kernel, jax.ShapeDtypeStruct((7,) * 40, jnp.float32), grid=(7,) * 40, out_specs=spec)()
""",
    "an import cycle": "from first import a, b\n" + in_a_kernel("x = a(x) + b"),
}
NEIGHBOURS = {
    "first.py": "from second import a, c\nfrom third import *\nb = c + 1\n",
    "second.py": "from first import a, b\nfrom checked import kernel\nc = b + d\n",
    "third.py": "from first import *\nfrom second import *\n",
}

CHECK_ALL = """
import json, sys, pathlib, pallas_lint
for name, text in json.load(sys.stdin).items():
    findings = pallas_lint.check_source(text, pathlib.Path(sys.argv[1], "checked.py"))
    print(json.dumps([name, [[finding.code, finding.message] for finding in findings]]), flush=True)
"""


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard")
    for name, text in NEIGHBOURS.items():
        (folder / name).write_text(text)
    programs = {name: HEADER + text + MISTAKE for name, text in (WITHIN_THE_LIMITS | PAST_A_LIMIT).items()}
    programs["too long"] = HEADER + "# padding\n" * 600_000
    programs["too deep for Python"] = HEADER + "x = " + " + ".join(["pl"] * 100_000)
    command = [sys.executable, "-c", CHECK_ALL, str(folder)]
    run = subprocess.run(command, input=json.dumps(programs), capture_output=True, text=True, preexec_fn=cap)
    assert run.returncode == 0, run.stdout[-300:] + run.stderr[-2000:]
    return dict(map(json.loads, run.stdout.splitlines()))


@pytest.mark.parametrize("name", WITHIN_THE_LIMITS)
def test_extreme_values_are_simply_unknown(results, name):
    assert [code for code, _ in results[name]] == ["PAL201"], results[name]


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_code_past_a_limit_is_reported_and_the_rest_is_checked(results, name):
    assert [code for code, _ in results[name]] == ["PAL003", "PAL201"], results[name]


@pytest.mark.parametrize(("name", "cause"), [("too long", "longer than"), ("too deep for Python", "too deeply")])
def test_a_file_past_a_limit_names_the_cause(results, name, cause):
    ((code, message),) = results[name]
    assert code == "PAL003" and cause in message
