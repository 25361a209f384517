"""The project's own calls give a kernel its sizes."""

import json
import subprocess
import sys

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.engine import analyse
from pallas_lint.project import index
from sizes.projects import FILE, HEAD, IMPORTS, KERNELS, RIGHT, TEST, write

CALL = "def test_it():\n    scores(X, X, 256)\n"


@pytest.fixture
def check(tmp_path):
    def check(files, name=FILE, **settings):
        write(tmp_path, files)
        path = tmp_path / name
        return check_source(path.read_text(), path, Settings(jax_version="0.12.1", backend="tpu", **settings))

    return check


@pytest.fixture
def codes(check):
    return lambda *args, **settings: [finding.code for finding in check(*args, **settings)]


def test_without_a_caller_nothing_is_known(codes):
    assert codes({}) == []


def test_the_message_names_operands_sizes_and_call(check):
    (finding,) = check({TEST: IMPORTS + CALL})
    assert (finding.code, finding.line) == ("PAL245", 8)
    assert "`q_ref[...]` is f32[block=256, depth=128]" in finding.message
    assert "called from tests/test_attention.py, line 9" in finding.message
    assert "`k_ref[...].T`" in finding.message
    assert 16 in {related.span.line for related in finding.related}


CALLERS = {
    "plain": CALL,
    "script": "if __name__ == '__main__':\n    scores(X, X, 256)\n",
    "numpy": "def test_it():\n    x = np.zeros((512, 128), np.float32)\n    scores(x, x, 256)\n",
    "random": "def test_it():\n    x = jax.random.normal(jax.random.key(0), (512, 128))\n    scores(x, x, 256)\n",
    "eval_shape": (
        "def test_it():\n    x = jax.ShapeDtypeStruct((512, 128), jnp.float32)\n"
        "    jax.eval_shape(functools.partial(scores, block=256), x, x)\n"
    ),
    "eval_shape of a jit": (
        "def test_it():\n    x = jax.ShapeDtypeStruct((512, 128), jnp.float32)\n"
        "    jax.eval_shape(jax.jit(scores, static_argnames='block'), x, x, block=256)\n"
    ),
    "patches something else": "@mock.patch('jax.devices', return_value=[])\n" + CALL,
    "assigns something else": "import lib.attention\nlib.attention.DEBUG = True\n" + CALL,
    "sets a variable": "def test_it(monkeypatch):\n    monkeypatch.setenv('A', 'b')\n    scores(X, X, 256)\n",
    "parametrize": "@pytest.mark.parametrize('b', [128, 256])\ndef test_it(b):\n    scores(X, X, b)\n",
    "many cases": (
        "@pytest.mark.parametrize('n', range(1, 40))\n@pytest.mark.parametrize('b', [128, 256])\n"
        "def test_it(n, b):\n    x = jnp.ones((256 * n, 128))\n    scores(x, x, b)\n"
    ),
    "fixture": "@pytest.fixture(params=[128, 256])\ndef b(request):\n    return request.param\n"
    "def test_it(b):\n    scores(X, X, b)\n",
    "absl product": (
        "class T(parameterized.TestCase):\n    @parameterized.product(b=[128, 256])\n"
        "    def test_it(self, b):\n        scores(X, X, b)\n"
    ),
    "absl named": (
        "class T(parameterized.TestCase):\n    @parameterized.named_parameters(('a', 128), ('b', 256))\n"
        "    def test_it(self, b):\n        scores(X, X, b)\n"
    ),
    "setUp": (
        "class T(unittest.TestCase):\n    def setUp(self):\n        self.b = 256\n"
        "    def test_it(self):\n        scores(X, X, self.b)\n"
    ),
    "jit": "def test_it():\n    jax.jit(scores, static_argnums=2)(X, X, 256)\n",
    "vmap": "def test_it():\n    x = jnp.ones((3, 512, 128))\n    jax.vmap(lambda a: scores(a, a, 256))(x)\n",
    "forward pass": (
        "@jax.custom_vjp\ndef f(x):\n    return x\n"
        "f.defvjp(lambda x: (scores(x, x, 256) @ x, x), lambda x, g: (g,))\n"
        "def test_it():\n    jax.grad(lambda a: f(a).sum())(X)\n"
    ),
    "shard_map": (
        "def test_it():\n    mesh, spec = jax.make_mesh((2,), ('x',)), jax.P(None, 'x')\n"
        "    f = lambda a: scores(a, a, 128)\n"
        "    jax.shard_map(f, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False)(jnp.ones((512, 512)))\n"
    ),
    "backward pass": (
        "@jax.custom_vjp\ndef f(x):\n    return x\n"
        "f.defvjp(lambda x: (x, x), lambda x, g: (scores(x, g, 256) @ x,))\n"
        "def test_it():\n    jax.grad(lambda a: f(a).sum())(X)\n"
    ),
}


@pytest.mark.parametrize("caller", CALLERS.values(), ids=CALLERS)
def test_a_caller_gives_sizes(codes, caller):
    assert codes({TEST: IMPORTS + caller}) == ["PAL245"]
    assert codes({TEST: IMPORTS + caller, FILE: RIGHT}) == []


NO_CALLS = {
    "skip": "@pytest.mark.skip\n" + CALL,
    "xfail": "@pytest.mark.xfail(reason='known')\n" + CALL,
    "skipif": "@pytest.mark.skipif(True, reason='no')\n" + CALL,
    "unittest.skip": "class T(unittest.TestCase):\n    @unittest.skip('no')\n"
    "    def test_it(self):\n        scores(X, X, 256)\n",
    "whole module": "pytestmark = pytest.mark.skip\n" + CALL,
    "one case": "@pytest.mark.parametrize('b', [128, pytest.param(256, marks=pytest.mark.skip)])\n"
    "def test_it(b):\n    scores(X, X, b)\n",
    "in the body": "@pytest.mark.parametrize('b', [128, 256])\n"
    "def test_it(b):\n    if b != 128:\n        pytest.skip()\n    scores(X, X, b)\n",
    "skipTest": "class T(parameterized.TestCase):\n    @parameterized.parameters(128, 256)\n"
    "    def test_it(self, b):\n        if b > 128:\n            self.skipTest('no')\n        scores(X, X, b)\n",
    "expected to raise": "def test_it():\n    with pytest.raises(TypeError):\n        scores(X, X, 256)\n",
    "patched": "def test_it(monkeypatch):\n    monkeypatch.setattr('lib.attention.kernel', print)\n"
    "    scores(X, X, 256)\n",
    "patched by a decorator": "@mock.patch.object(lib.attention, 'kernel')\n" + CALL,
    "patched in JAX": "@mock.patch('jax.numpy.dot')\n" + CALL,
    "patched with others": "@mock.patch.multiple('lib.attention', kernel=print)\n" + CALL,
    "patched by a fixture": "@pytest.fixture\ndef fake(mocker):\n    mocker.patch(f'{NAME}.kernel')\n"
    + CALL.replace("()", "(fake)"),
    "patched by a helper": "def fake():\n    return mock.patch('lib.attention.kernel')\n"
    "def test_it():\n    with fake():\n        scores(X, X, 256)\n",
    "patched under a computed name": "@mock.patch(NAME)\n" + CALL,
    "patched out of sight": "def test_it(monkeypatch):\n    fake(monkeypatch)\n    scores(X, X, 256)\n",
    "assigned": "import lib.attention\nlib.attention.kernel = print\n" + CALL,
}


@pytest.mark.parametrize("caller", NO_CALLS.values(), ids=NO_CALLS)
def test_a_call_that_does_not_run_or_pass_gives_no_finding(codes, caller):
    assert codes({TEST: IMPORTS + caller}) == []


@pytest.mark.parametrize(
    ("init", "caller"),
    [
        ("from .attention import scores", "from lib import scores"),
        ("from .attention import scores as s", "import lib\nscores = lib.s"),
        ("from .attention import *", "from lib import *"),
        ("from . import attention\ndef go(*a):\n    return attention.scores(*a)", "from lib import go as scores"),
    ],
)
def test_callers_are_found_through_other_modules(codes, init, caller):
    test = IMPORTS.replace("from lib.attention import scores", caller) + CALL
    assert codes({"lib/__init__.py": init, "benchmarks/speed.py": test + "test_it()\n"}) == ["PAL245"]


@pytest.mark.parametrize(("interpret", "expected"), [(False, ["PAL302"]), (True, [])])
def test_a_call_in_an_interpreter_shows_no_limit_of_the_hardware(codes, interpret, expected):
    test = IMPORTS + f"def test_it():\n    scores(X, X, 64, interpret={interpret})\n"
    assert codes({TEST: test, FILE: RIGHT}) == expected


@pytest.mark.parametrize(
    ("line", "is_wrong"),
    [
        ("assert block % 512 == 0", True),
        ("assert block % 128 == 0", False),
        ("batch, _, _ = (q + k).shape if block > 128 else (1, 2, 3)", True),
        ("bias = None if block > 128 else q\n    bias.shape", True),
    ],
)
def test_what_python_certainly_raises_on_the_way_is_a_finding(codes, line, is_wrong):
    kernels = RIGHT.replace("    rows, depth", f"    {line}\n    rows, depth")
    assert codes({TEST: IMPORTS + CALL, FILE: kernels}) == ["PAL257"] * is_wrong


@pytest.mark.parametrize("device", ["v5e", "v6e"])
def test_tpu_info_is_that_of_the_device(codes, device):
    line = "    block = 256 if pltpu.get_tpu_info().generation == 6 else 128\n"
    kernels = KERNELS.replace("    rows, depth", line + "    rows, depth")
    assert codes({TEST: IMPORTS + CALL, FILE: kernels}, device=device) == ["PAL245"] * (device == "v6e")


def test_a_wrong_shape_that_is_refused_twice_is_one_finding(codes):
    body = "    a = q_ref[...] + k_ref[...].T\n    b = q_ref[...] * k_ref[...].T\n    o_ref[...] = a + b\n"
    kernels = KERNELS.replace("    o_ref[...] = jnp.dot(q_ref[...], k_ref[...])\n", body)
    assert codes({TEST: IMPORTS + CALL, FILE: kernels}) == ["PAL244"]


@pytest.mark.parametrize("broken", ["def (:\n", "x = " + "(" * 300 + ")" * 300 + "\n", "while True:\n    pass\n", "\0"])
def test_a_caller_that_cannot_be_followed_costs_no_finding(codes, broken):
    assert codes({"tests/test_a.py": IMPORTS + broken + CALL, TEST: IMPORTS + CALL}) == ["PAL245"]


def test_an_ignored_caller_is_not_read(codes):
    assert codes({TEST: IMPORTS + CALL, ".git/HEAD": "", ".gitignore": "tests/\n"}) == []


def test_a_project_past_the_limit_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MAX_FILES", 5)
    write(tmp_path, {f"other/m{number}.py": "" for number in range(10)})
    (unchecked,) = analyse(KERNELS, tmp_path / FILE, Settings(jax_version="0.12.1")).unchecked
    assert unchecked.reason == "only 5 files of the project were searched for callers"


def command(folder, *args, stdin=None):
    line = [sys.executable, "-m", "pallas_lint", "check", "--jax-version=0.12.1", "--output-format=json", *args]
    done = subprocess.run(line, cwd=folder, input=stdin, capture_output=True, text=True)
    return [(each["path"], each["line"], each["code"]) for each in json.loads(done.stdout)["findings"]]


@pytest.mark.integration
def test_the_command_reports_a_mistake_once_where_it_must_be_edited(tmp_path):
    write(tmp_path, {TEST: IMPORTS + CALL, "tests/test_more.py": IMPORTS + CALL.replace("256", "512")})
    assert command(tmp_path) == [(FILE, 8, "PAL245")]
    assert command(tmp_path, "-", "--stdin-filename", FILE, stdin=KERNELS) == [(FILE, 8, "PAL245")]
    assert command(tmp_path, TEST) == [(TEST, 9, "PAL245")]
    assert command(tmp_path, FILE, "--exclude", "tests/") == []
    (tmp_path / FILE).write_text(KERNELS.replace("k_ref[...])", "k_ref[...])  # noqa: PAL245"))
    assert command(tmp_path) == command(tmp_path, TEST) == []


def test_flake8_finds_callers(tmp_path):
    write(tmp_path, {TEST: IMPORTS + CALL})
    line = [sys.executable, "-m", "flake8", "--select=PAL", "--pallas-jax-version=0.12.1", "--format=%(path)s %(code)s"]
    for paths in (["lib", "tests"], [FILE]):
        assert subprocess.run(line + paths, cwd=tmp_path, capture_output=True, text=True).stdout == f"{FILE} PAL245\n"


def test_a_list_that_grows_by_what_an_array_holds_has_no_known_length(codes):
    test = (
        "def test_it():\n    rows = []\n    for at in range(8):\n        if X[at, 0] > 0:\n"
        "            rows.append(X[at])\n    scores(X, X, 128)\n    jnp.stack(rows) + X[:6]\n"
    )
    assert codes({FILE: RIGHT + "X = jnp.ones((1024, 128))\n" + test}) == []


TIED_FLAGS = """
@pytest.mark.parametrize("rows, is_short", [{}])
def test_it(rows, is_short):
    def kernel(x_ref, o_ref):
        o_ref[...] = x_ref[...] + jnp.ones((4 if is_short else 8, 128))
    x = jnp.ones((8, 128))
    pl.pallas_call(kernel, out_shape=x)(x)
"""


@pytest.mark.parametrize(
    ("cases", "expected"), [("(8, False), (16, False)", []), ("(8, False), (4, True)", ["PAL244"])]
)
def test_a_test_that_holds_its_kernel_has_just_its_listed_cases(codes, cases, expected):
    assert codes({TEST: HEAD + "import pytest\n" + TIED_FLAGS.format(cases)}, TEST) == expected


def test_a_wrong_buffer_is_one_mistake_with_a_call_and_without(codes):
    summed = RIGHT.replace("o_ref):", "o_ref, acc_ref):\n    acc_ref[...] = q_ref[...]\n    o_ref[...] = acc_ref[...]")
    flat = summed.replace("interpret=interpret", "scratch_shapes=[pltpu.VMEM((depth,), jnp.float32)]")
    assert codes({FILE: flat}) == ["PAL220"]
    assert codes({FILE: flat, TEST: IMPORTS + CALL}) == ["PAL220"]


def test_a_wrong_buffer_is_one_mistake_on_two_branches(codes):
    branches = (
        "o_ref, acc_ref):\n    if FLAG:\n        acc_ref[...] = q_ref[...]\n    else:\n        acc_ref[0, 0] = 1.0"
    )
    flat = RIGHT.replace("o_ref):", branches).replace("interpret=interpret", "scratch_shapes=[pltpu.VMEM((8,), float)]")
    assert len(codes({FILE: flat})) == 1


def test_two_wrong_buffers_are_two_mistakes(codes):
    stores = RIGHT.replace("o_ref):", "o_ref, a_ref, b_ref):\n    a_ref[...] = q_ref[...]\n    b_ref[...] = k_ref[...]")
    flat = stores.replace("interpret=interpret", "scratch_shapes=[pltpu.VMEM((8,), float), pltpu.VMEM((4,), float)]")
    assert codes({FILE: flat}) == codes({FILE: flat, TEST: IMPORTS + CALL}) == ["PAL220", "PAL220"]


def test_a_call_shows_that_two_findings_are_one_mistake(codes):
    exchanged = RIGHT.replace("q_ref, k_ref, o_ref):", "q_ref, o_ref, k_ref):")
    assert "PAL216" in codes({FILE: exchanged})
    assert "PAL216" not in codes({FILE: exchanged, TEST: IMPORTS + CALL})


def test_the_result_of_a_wrong_launch_gives_no_further_finding(codes):
    flat = RIGHT.replace("(rows, k.shape[0])", "(rows,)").replace(")(q, k)", ")(q, k)[:, :8]")
    assert codes({FILE: flat, TEST: IMPORTS + CALL}) == ["PAL206"]
