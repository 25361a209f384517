"""`pallas-lint inspect` says what was understood of each launch, and what was not."""

import json
import re
import textwrap
from pathlib import Path

import pytest
from samples import write

from cases import FIXTURES, ROOT
from pallas_lint.frontends.cli import main
from pallas_lint.frontends.inspection.gaps import NEEDED_BY
from pallas_lint.records import codes_by_name

IMPORTS = """\
import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
"""
MIB = 2**20
MATMUL = FIXTURES / "tpu" / "reduction-axis-marked-parallel" / "bad_2.py"
PLAIN = f"""{IMPORTS}
def kernel(x_ref, o_ref):
    o_ref[...] = x_ref[...]

def copy(x, rows):
    spec = pl.BlockSpec((rows, 128), lambda i: (i, 0))
    return pl.pallas_call(kernel, x, grid=(x.shape[0] // rows,), in_specs=[spec], out_specs=spec)(x)
"""


@pytest.fixture
def inspect(command):
    def run(source, *flags):
        text = source.read_text("utf-8") if isinstance(source, Path) else source
        outcome = command("inspect", "-", "--json", *flags, stdin=text)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return run


def silenced(launch):
    return {gap["what"]: gap["rules"] for gap in launch["gaps"]}


def test_the_example_in_the_docs_is_real_output(command):
    source, shown = re.findall(r"```(?:python|text)\n(.*?)```", (ROOT / "docs" / "inspect.md").read_text(), re.DOTALL)
    Path("scale.py").write_text(source)
    assert command("inspect", "scale.py", "--device=v5e", "--jax-version=0.12.1").out == shown


def test_a_launch_in_json(inspect):
    found = inspect(MATMUL, "--jax-version=0.11.1", "--device=v6e")
    (launch,) = found["launches"]
    assert (found["jax_version"], found["jax_assumed"], found["device"]) == ("0.11.1", False, "v6e")
    assert [launch[key] for key in ("kernel", "backend", "mode", "grid")] == ["kernel", "tpu", "TensorCore", [2, 8]]
    assert [ref["role"] for ref in launch["refs"]] == ["input", "input", "output", "scratch"]
    assert launch["refs"][2] == {
        "name": "o_ref",
        "role": "output",
        "block": [128, 128],
        "array": [256, 128],
        "dtype": "float32",
        "space": "vmem",
        "bytes": 2 * 128 * 128 * 4,
    }
    assert launch["memory"]["at_least"] == sum(ref["bytes"] for ref in launch["refs"])
    assert (launch["memory"]["limit"], launch["memory"]["uncounted"]) == (32 * MIB, 2)


def test_an_unknown_backend_names_the_rules_that_it_silences(inspect):
    (launch,) = inspect(PLAIN)["launches"]
    assert (launch["backend"], launch["memory"]) == (None, None)
    assert "vmem-exceeded" in silenced(launch)["the backend"]
    assert "kernel-arity-mismatch" not in silenced(launch)["the backend"]


def test_open_sizes_keep_their_names_and_silence_only_rules_of_the_backend(inspect):
    (launch,) = inspect(PLAIN, "--backend=tpu")["launches"]
    assert (launch["grid"], launch["refs"][0]["block"]) == (["x.shape[0] // rows"], ["rows", 128])
    assert "block-shape-not-tile-aligned" in silenced(launch)["the size of every Ref"]
    assert "size-not-power-of-two" not in silenced(launch)["the size of every Ref"]


def test_callers_and_paths_share_one_entry(inspect):
    callers = "\ndef main(x, small):\n    return copy(jnp.ones((64, 128)), 8 if small else 16)\n"
    (launch,) = inspect(PLAIN + callers, "--backend=tpu")["launches"]
    assert launch["variants"] > 1
    assert launch["refs"][0]["block"] == [16, 128]


def test_a_wrapper_has_an_entry_for_each_kernel(inspect):
    source = f"""{IMPORTS}
def launch(kernel, x):
    return pl.pallas_call(kernel, x)(x)
def one(x_ref, o_ref): o_ref[...] = x_ref[...]
def two(x_ref, o_ref): o_ref[...] = -x_ref[...]
def main(x): return launch(one, x), launch(two, x)
def orphan(o_ref): o_ref[0] = pl.program_id(0)
"""
    found = inspect(source)
    assert [launch["kernel"] for launch in found["launches"]] == ["one", "two"]
    assert found["unlaunched"] == [{"line": 10, "name": "orphan"}]


def test_a_pipeline_counts_towards_its_kernel(inspect):
    pipeline, kernel = inspect(FIXTURES / "tpu" / "vmem-exceeded" / "bad_11.py")["launches"]
    assert (pipeline["inside"], pipeline["memory"]) == ("kernel", None)
    assert (kernel["memory"]["at_least"], kernel["memory"]["limit"]) == (8 * MIB, 6 * MIB)


def test_shared_memory_on_a_gpu(command):
    out = command("inspect", FIXTURES / "gpu" / "smem-budget-exceeded" / "bad_1.py").out
    assert re.search(r"SMEM +at least 256\S* KiB, OVER the limit of 227 KiB", out)


def test_sparsecore_has_no_vmem_estimate(inspect):
    (launch,) = inspect(FIXTURES / "wiring" / "sparsecore-cumsum-and-sort" / "good_1.py")["launches"]
    assert (launch["mode"], launch["memory"]) == ("SparseCore", None)


def test_a_file_without_launches(command):
    assert "No launch was found." in command("inspect", "-", stdin="x = 1\n").out


def test_a_folder_shows_each_file_with_a_launch_and_goes_on_after_an_error(command):
    for name, text in {"a": PLAIN, "broken": IMPORTS + "def (", "idle": IMPORTS, "sub/b": PLAIN, "other": ""}.items():
        write(f"code/{name}.py", text)
    outcome = command("inspect", "code")
    assert (outcome.status, len(outcome.errors)) == (2, 1)
    assert re.findall(r"==> (.*) <==", outcome.out) == ["code/a.py", "code/sub/b.py"]
    files = json.loads(command("inspect", "code/sub", "code/a.py", "--json").out)["files"]
    assert files == [json.loads(command("inspect", name, "--json").out) for name in ("code/a.py", "code/sub/b.py")]


def test_code_past_a_limit_is_named_and_costs_no_launch(inspect):
    found = inspect(PLAIN + "\nhuge = pl.x" + " or pl.x" * 8000 + "\n")
    assert len(found["launches"]) == 1
    assert "line 12" in found["problems"][0]


def test_a_syntax_error_is_one_line(command):
    outcome = command("inspect", "-", stdin=IMPORTS + "def (:\n")
    assert (outcome.status, len(outcome.errors), outcome.out) == (2, 1, "")


def test_gaps_name_real_rules():
    assert {name for names in NEEDED_BY.values() for name in names.split()} <= set(codes_by_name())


def test_the_ir_and_the_finding_in_the_architecture_page_are_current(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
    source, ir, finding = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("sums.py").write_text(source)
    assert main(["inspect", "--ir", "--backend=tpu", "sums.py"]) == 0
    assert textwrap.indent(ir, "  ") in capsys.readouterr().out
    assert main(["check", "--quiet", "--backend=tpu", "--output-format=concise", "sums.py"]) == 1
    assert capsys.readouterr().out == finding
