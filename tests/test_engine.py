"""The public API: faults stay contained, files are read as people save them, and imports are followed."""

import subprocess
import sys

import pytest

from pallas_lint import Settings, SettingsError, check_source
from pallas_lint.checks.grids.program_id_axis_out_of_range import ProgramIdAxisOutOfRange
from pallas_lint.syntax import source

IMPORTS = "import jax\nfrom jax.experimental import pallas as pl\n"
KERNEL = "def kernel(x_ref, o_ref):\n    o_ref[...] = x_ref[...] + pl.program_id(1)\n"
LAUNCH = "def run(x):\n    return pl.pallas_call(kernel, out_shape=x, grid=(4,))(x)\n"
FLOAT_GRID = "def other(x):\n    return pl.pallas_call(unknown, out_shape=x, grid=(8 / 2,))(x)\n"
PROGRAM = IMPORTS + KERNEL + LAUNCH


def names(text, path=None):
    return [finding.name for finding in check_source(text, path)]


def test_a_finding_has_its_place_and_record():
    (finding,) = check_source(PROGRAM)
    assert (finding.code, finding.line, finding.column) == ("PAL208", 4, 30)
    assert finding.text.endswith("[pallas-lint explain program-id-axis-out-of-range]")


def test_a_wrong_setting_lists_the_valid_ones():
    with pytest.raises(SettingsError, match="tpu, mosaic-gpu, triton"):
        Settings(backend="gpu")


def test_a_rule_that_raises_costs_no_other_finding(monkeypatch):
    monkeypatch.setattr(ProgramIdAxisOutOfRange, "visit_ProgramId", lambda self, op: 1 / 0)
    fault, other = check_source(PROGRAM + FLOAT_GRID)
    assert fault.code == "PAL002" and "program-id-axis-out-of-range" in fault.message
    assert "ZeroDivisionError" in fault.message
    assert other.name == "float-grid"


def test_a_statement_that_libcst_refuses_costs_no_other_finding(monkeypatch):
    parse = source.cst.parse_module

    def refuse(text, *args, **kwargs):
        return parse("def (" if "def run" in text else text, *args, **kwargs)

    monkeypatch.setattr(source.cst, "parse_module", refuse)
    assert names(PROGRAM + FLOAT_GRID) == ["file-not-analysed", "float-grid"]


def test_the_checked_code_is_not_run(tmp_path):
    mark = tmp_path / "ran"
    (tmp_path / "helpers.py").write_text(f"open({str(mark)!r}, 'w')\n{IMPORTS}{KERNEL}")
    text = f"{IMPORTS}from helpers import kernel\nopen({str(mark)!r}, 'w')\n{LAUNCH}"
    assert names(text, tmp_path / "main.py") == ["program-id-axis-out-of-range"]
    assert not mark.exists()


@pytest.mark.parametrize(
    "statement",
    ["from .parts import kernel", "from package.parts import kernel", "from . import parts\nkernel = parts.kernel"],
)
def test_a_mistake_in_an_imported_kernel_is_reported_at_the_launch(tmp_path, statement):
    package = tmp_path / "package"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "parts.py").write_text(IMPORTS + KERNEL)
    text = f"{IMPORTS}{statement}\n{LAUNCH}"
    (finding,) = check_source(text, package / "main.py")
    assert finding.line == text.count("\n") and "parts.py, line 4" in finding.message


def test_an_edited_neighbour_is_read_again(tmp_path):
    text = f"{IMPORTS}from sizes import GRID\n{KERNEL}{LAUNCH.replace('(4,)', 'GRID')}"
    (tmp_path / "sizes.py").write_text("GRID = (4,)\n")
    assert names(text, tmp_path / "main.py") == ["program-id-axis-out-of-range"]
    (tmp_path / "sizes.py").write_text("GRID = (4, 4)\n")
    assert names(text, tmp_path / "main.py") == []


def test_a_branch_that_earlier_tests_rule_out_is_reached():
    modes = "".join(f"    {word} mode == {n}:\n        size = {n}\n" for n, word in enumerate(["if", "elif", "elif"]))
    late = "    if wide:\n        if mode == 2:\n            return pl.pallas_call(unknown, x, grid=(8 / 2,))(x)\n"
    assert names(f"{IMPORTS}def run(x, mode, wide):\n{modes}{late}") == ["float-grid"]


SAVED = {
    "BOM": b"\xef\xbb\xbf" + PROGRAM.encode(),
    "CRLF": PROGRAM.replace("\n", "\r\n").encode(),
    "CR": PROGRAM.replace("\n", "\r").encode(),
    "tabs": PROGRAM.replace("    ", "\t").encode(),
    "form feeds": PROGRAM.replace("def ", "\f\n\fdef ").encode(),
    "a coding line": ("# coding: latin-1\n" + PROGRAM.replace("x_ref", "\xe9_ref")).encode("latin-1"),
    "non-ASCII names": PROGRAM.replace("x_ref", "入力_ref").replace("o_ref", "\U00020000").encode(),
    "no last newline": PROGRAM.rstrip().encode(),
}


@pytest.mark.integration
@pytest.mark.parametrize("command", [["flake8", "--select=PAL"], ["pallas_lint", "check", "--output-format=concise"]])
def test_files_as_people_save_them(tmp_path, command):
    expected = []
    for number, (name, data) in enumerate(SAVED.items()):
        (tmp_path / f"k{number}.py").write_bytes(data)
        lines = [line.decode("latin-1" if "coding" in name else "utf-8") for line in data.splitlines()]
        ((row, line),) = [(row, line) for row, line in enumerate(lines, 1) if "program_id" in line]
        expected.append(f"k{number}.py:{row}:{line.index('pl.program_id') + 1}: PAL208")
    run = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert [" ".join(line.removeprefix("./").split()[:2]) for line in run.stdout.splitlines()] == expected


def test_a_match_statement_inside_a_branch_is_traced():
    match = (
        "        match mode:\n            case 1:\n                x = pl.pallas_call(unknown, x, grid=(8 / 2,))(x)\n"
    )
    assert names(f"{IMPORTS}def run(x, mode):\n    if mode: pass\n    if not mode: pass\n    else:\n{match}") == [
        "float-grid"
    ]


GENERAL_HELPERS = """
import jax.numpy as jnp

def scale(x, kind):
    return x * jnp.array([1.0, 2.0]) if kind == "table" else x

def widened(x):
    if x.dtype == jnp.float16:
        pass
    elif x.dtype == jnp.bfloat16:
        pass
    return x.astype(jnp.int32 if is_exact(x.dtype) else jnp.float32)
"""


@pytest.mark.parametrize(
    ("value", "expected"),
    [("scale(x_ref[...], KIND)", 0), ("scale(x_ref[...], 'table')", 1), ("widened(x_ref[...])", 0)],
)
def test_another_files_branches_for_other_callers_are_no_mistake(tmp_path, value, expected):
    (tmp_path / "helpers.py").write_text(GENERAL_HELPERS)
    text = f"""{IMPORTS}from helpers import scale, widened
def run(x, KIND):
    def kernel(x_ref, o_ref):
        o_ref[...] = {value}
    return pl.pallas_call(kernel, jax.ShapeDtypeStruct(x.shape, x.dtype))(x)
"""
    assert len(check_source(text, tmp_path / "main.py", Settings(backend="tpu"))) == expected


REDEFINED = """
SHAPE = jax.ShapeDtypeStruct((8, 128), "float32")
def kernel(x_ref, o_ref):
    o_ref[...] = x_ref[...]
def run(x):
    return pl.pallas_call(kernel, SHAPE)(x)
call = pl.pallas_call(kernel, SHAPE)
seconds = timeit.timeit(lambda: call(X))

def kernel(x_ref, y_ref, o_ref):
    o_ref[...] = x_ref[...] + y_ref[...]
def run(x, y):
    return pl.pallas_call(kernel, SHAPE)(x, y)
call = pl.pallas_call(kernel, SHAPE)
seconds = timeit.timeit(lambda: call(X, Y))
"""
MAPPED_PIPELINE = """
from jax.experimental.pallas import tpu as pltpu
def body(x_ref, o_ref):
    o_ref[...] = x_ref[...]
def kernel(x_ref, o_ref):
    spec = pl.BlockSpec((8, 128), lambda i: (i, 0))
    jax.vmap(pltpu.emit_pipeline(body, grid=(2,), in_specs=[spec], out_specs=[spec]))(x_ref, o_ref)
def run():
    x, hbm = jax.numpy.ones((4, 16, 128)), pl.BlockSpec(memory_space=pl.ANY)
    return pl.pallas_call(kernel, x, in_specs=[hbm], out_specs=hbm)(x)
"""
SHARDED_NONE = """
def run(x, a, b):
    spec = pl.BlockSpec()
    call = pl.pallas_call(unknown, x, in_specs=[spec, None if a is None else spec, None if b is None else spec])
    def inner(x, a, b):
        return call(x, None if a is None else a + 1, None if b is None else b + 1)
    return jax.shard_map(inner)(x, a, b)
"""
CHECKED_IN_FORWARD = """
def kernel(o_ref):
    o_ref[pl.ds(pl.program_id(0) * 128, 128)] = jax.numpy.zeros(128)
def forward(x):
    assert x.shape[0] % 128 == 0
    return x, x
def backward(saved, g):
    n = saved.shape[0]
    return pl.pallas_call(kernel, jax.ShapeDtypeStruct((n,), g.dtype), grid=(pl.cdiv(n, 128),))()
f.defvjp(forward, backward)
"""
MAPPED_OVER_TREES = """
def run(cache, a, b):
    def update(x, u):
        return pl.pallas_call(unknown, x, in_specs=[pl.BlockSpec()] * 2)(x, u)
    return jax.tree.map(update, cache, (a, b))
"""
CHECKED_IN_WRAPPED_FORWARD = CHECKED_IN_FORWARD.replace(
    "f.defvjp(forward,", "@jax.custom_vjp\ndef f(x):\n    return x\nf.defvjp(lambda *args: forward(*args),"
).replace("))()\n", "))(),\n")
OPTIONAL_SIZE = """
def run(x, size=None):
    if size is not None:
        assert size % 8 == 0
    def kernel(x_ref, o_ref):
        o_ref[...] = x_ref[pl.ds(pl.program_id(0) * size, size), :]
    return pl.pallas_call(kernel, unknown, grid=(4,))(x)
"""
ONE_PADDED_BLOCK = """
def run(x):
    rows, columns = x.shape
    block = pl.cdiv(columns, 128) * 128
    spec = pl.BlockSpec((rows, block), lambda i: (0, i))
    return pl.pallas_call(unknown, x, grid=(pl.cdiv(columns, block),), in_specs=[spec], out_specs=spec)(x)
"""
TREE_CLASS_TESTED = """
import typing
class Pair(typing.NamedTuple):
    real: jax.Array
    imag: jax.Array
def run(x, y):
    spec = pl.BlockSpec((8, 128), lambda i: (0, 0))
    specs = [Pair(spec, spec) if isinstance(x, Pair) else spec] * 2
    return pl.pallas_call(unknown, x, grid=(1,), in_specs=specs)(x, Pair(y.real, y.imag))
"""
BUCKETS = """
def kernel(x_ref, o_ref):
    buckets = [[], []]
    for j, part in enumerate(unknown(x_ref[...])):
        buckets[j].append(part)
    o_ref[...] = jax.numpy.concatenate(buckets[0])
def run(x):
    return pl.pallas_call(kernel, x)(x)
"""
UNUSED_CONSTANT = """
def kernel(x_ref, o_ref):
    table = jax.numpy.array([1.0, 2.0])
    o_ref[...] = x_ref[...]
def run(x):
    return pl.pallas_call(kernel, x)(x)
"""
SKIPPED_ON_A_GPU = """
from jax._src import test_util as jtu
from jax.experimental.pallas import triton
def run(x, case, use_triton):
    if jtu.test_device_matches(["gpu"]) and use_triton:
        case.skipTest("no sorting")
    def kernel(x_ref, o_ref):
        o_ref[...] = jax.numpy.sort(x_ref[...])
    if jtu.test_device_matches(["cuda"]) and use_triton:
        return pl.pallas_call(kernel, x, compiler_params=triton.CompilerParams())(x)
"""
KEY_THROUGH_HBM = """
from jax.experimental.pallas import tpu as pltpu
def kernel(key_ref, o_ref):
    pltpu.emit_pipeline(unknown, grid=(), in_specs=[pl.BlockSpec(memory_space=pltpu.SMEM)])(key_ref)
    unknown(o_ref)
def run(x, key):
    return pl.pallas_call(kernel, x, in_specs=[pl.BlockSpec(memory_space=pltpu.HBM)])(pltpu.to_pallas_key(key))
"""
DERIVED_FLAG = """
from settings import Config
def run(x):
    rows, columns = x.shape
    config = Config(is_3d=x.ndim == 3)
    spec = pl.BlockSpec((8, 1, 128) if config.is_3d else (8, 128))
    return pl.pallas_call(unknown, x, in_specs=[spec])(x)
"""
TREE_OF_OPERANDS = """
def run(operands):
    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), operands)
    return pl.pallas_call(unknown, shapes, in_specs=[[pl.BlockSpec() for _ in operands]])(operands)
"""
TEST_OF_TYPE = """
from helpers import is_concrete
def kernel(n_ref, o_ref):
    n = n_ref[0]
    if type(n) == int and n > 2:
        return
    if is_concrete(n) and n > 3:
        return
    o_ref[0] = n
def run(n):
    return pl.pallas_call(kernel, n)(n)
"""
ONLY_THE_SHAPE = """
from jax.experimental.pallas import tpu as pltpu
def kernel(x_ref, o_ref):
    x = x_ref[...]
    o_ref[...] = jax.numpy.zeros_like(x) + jax.eval_shape(lambda: jax.numpy.sort(x)).ndim
def run(x):
    return pl.pallas_call(kernel, x)(x)
"""
OPTIONAL_REF = """
from jax.experimental.pallas import tpu as pltpu
def kernel(x_hbm, *others, has_signs):
    signs, o_hbm = (others[0], others[-1]) if has_signs else (None, others[-1])
    inputs = [x_hbm, signs] if signs is not None else [x_hbm]
    def body(x_ref, *refs):
        o_ref, p_ref = refs[1:] if has_signs else refs
        o_ref[...] = p_ref[...] = x_ref[...]
    spec = pl.BlockSpec()
    pltpu.emit_pipeline(body, grid=(1,), in_specs=[spec] * len(inputs), out_specs=[spec] * 2)(*inputs, o_hbm, o_hbm)
import functools
def run(operands, mesh, shape, has_signs):
    return pl.kernel(functools.partial(kernel, has_signs=has_signs), shape, mesh=mesh)(*operands)
"""
DUMMY_OUTPUT = """
def kernel(x_ref, _o_ref):
    pl.debug_print("{}", x_ref[0])
def run(x):
    return pl.pallas_call(kernel, jax.ShapeDtypeStruct((8,), x.dtype))(x.reshape(8))
"""
# The kernel works the flag out anew from its own shape. The other flags leave no steps to reverse each decision.
FLAG_WORKED_OUT_TWICE = f"""
from jax.experimental.pallas import tpu as pltpu
def kernel(x_ref, o_ref, acc_ref, *, flags):
    if x_ref.shape[0] > 8:
        o_ref[...] = acc_ref[0, 0, :]
    for turn in range(60):
        o_ref[...] = x_ref[...] + turn
{"".join(f"    if flags.f{n}: o_ref[...] = x_ref[...] + {n}{chr(10)}" for n in range(40))}
def run(x, flags):
    banks = () if x.shape[0] <= 8 else (2,)
    scratch = [pltpu.VMEM((*banks, 8, 128), x.dtype)]
    call = pl.pallas_call(lambda *refs: kernel(*refs, flags=flags), x, scratch_shapes=scratch)
    return jax.shard_map(call)(x.reshape(-1, 128))
"""


@pytest.mark.parametrize(
    ("text", "old", "new", "name"),
    [
        (REDEFINED, "call(X))", "call(X, Y))", "kernel-arity-mismatch"),
        (REDEFINED, "SHAPE)(x)", "SHAPE)(x, x)", "kernel-arity-mismatch"),
        (MAPPED_PIPELINE, "jax.vmap", "", "block-rank-mismatch"),
        (SHARDED_NONE, "call(x, ", "call(x, x, ", "spec-count-mismatch"),
        (CHECKED_IN_FORWARD, "assert x.shape[0] % 128 == 0", "pass", "grid-rounds-up"),
        (CHECKED_IN_WRAPPED_FORWARD, "assert x.shape[0] % 128 == 0", "pass", "grid-rounds-up"),
        (OPTIONAL_SIZE, "* size, size)", "* 8)", "traced-slice-size"),
        (ONE_PADDED_BLOCK, "pl.cdiv(columns, block),", "2,", "grid-overruns-array"),
        (TREE_CLASS_TESTED, "Pair(spec, spec) if isinstance(x, Pair) else spec", "spec", "spec-count-mismatch"),
        (BUCKETS, "buckets[j].append", "unknown", "concatenate-shape-mismatch"),
        (UNUSED_CONSTANT, "= x_ref[...]", "= x_ref[...] * table[1]", "kernel-captures-array"),
        (KEY_THROUGH_HBM, "pltpu.HBM", "pltpu.VMEM", "prng-misuse"),
        (MAPPED_OVER_TREES, "jax.tree.map(update, ", "update(", "spec-count-mismatch"),
        (DERIVED_FLAG, "config.is_3d", "IS_3D", "block-rank-mismatch"),
        (TREE_OF_OPERANDS, "    shapes =", "    operands.shape; shapes =", "spec-count-mismatch"),
        (TEST_OF_TYPE, "type(n) == int and ", "", "python-branch-on-traced-value"),
        (TEST_OF_TYPE, "is_concrete(n) and ", "", "python-branch-on-traced-value"),
        (ONLY_THE_SHAPE, "jax.eval_shape", "unknown", "operation-not-lowered-on-tpu"),
        (OPTIONAL_REF, "o_ref, p_ref =", "o_ref, p_ref, _ =", "kernel-arity-mismatch"),
        (DUMMY_OUTPUT, "_o_ref", "o_ref", "output-never-written"),
        (FLAG_WORKED_OUT_TWICE, "x_ref.shape[0] > 8", "True", "too-many-indices"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_correct_wiring_is_silent_and_its_wrong_twin_is_not(text, old, new, name):
    assert names(IMPORTS + text) == []
    assert set(names(IMPORTS + text.replace(old, new))) == {name}


@pytest.mark.parametrize(("skipped", "is_found"), [("gpu", False), ("cpu", True)])
def test_a_launch_on_a_platform_that_the_test_skips_is_not_reached(skipped, is_found):
    text = IMPORTS + SKIPPED_ON_A_GPU.replace('"gpu"', f'"{skipped}"')
    assert ("op-unsupported-on-triton" in names(text)) is is_found
