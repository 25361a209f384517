"""Sizes from the kernel's own file: annotations, assertions, defaults and written calls."""

import subprocess
import sys

import pytest

from pallas_lint import Settings, check_source
from sizes.projects import KERNELS, RIGHT

SIGNATURE = "def scores(q, k, block, interpret=False):\n"


def check(text, **settings):
    return check_source(text, None, Settings(jax_version="0.12.1", **settings))


DECLARATIONS = {
    "jaxtyping": "from jaxtyping import Array, Float32\n"
    "def scores(q: Float32[Array, 'm 128'], k: Float32[Array, 'n 128'], interpret=False):\n    block = 256\n",
    "chex": "import chex\ndef scores(q, k, interpret=False):\n    block = 256\n    chex.assert_shape(q, (None, 128))\n",
    "default": "def scores(q, k, block=256, interpret=False):\n    assert q.shape[1] == 128\n",
    "config": "@dataclasses.dataclass\nclass Config:\n    block: int = 256\n"
    "def scores(q, k, config: Config, interpret=False):\n    block = config.block\n    assert q.shape[1] == 128\n",
    "written call": "# pallas-lint: call scores(f32[1024, 128], f32[512, 128], block=256)\n" + SIGNATURE,
}


@pytest.mark.parametrize("head", DECLARATIONS.values(), ids=DECLARATIONS)
def test_a_declaration_gives_sizes(head):
    assert [finding.code for finding in check(KERNELS.replace(SIGNATURE, head))] == ["PAL245"]
    assert check(RIGHT.replace(SIGNATURE, head)) == []


def test_sizes_that_nothing_ties_together_are_strict():
    assert check(KERNELS) == []
    assert "PAL245" in [finding.code for finding in check(KERNELS, strict=True)]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("scores(bf16[", "it is no Python expression"),
        ("scores", "it is no call"),
        ("score(f32[8])", "the file does not define `score`"),
        ("scores(f31[8], f32[8], 8)", "`f31` is no dtype"),
        ("scores(f32[-1], f32[8], 8)", "a size is no known integer of 0 or more"),
        ("scores(f32[8, 128])", "`k`"),
        (f"scores({'1, ' * 400})", "longer than 1,000 characters"),
    ],
)
def test_a_wrong_call_gets_its_cause(call, cause):
    (finding,) = check(RIGHT.replace(SIGNATURE, f"# pallas-lint: call {call}\n{SIGNATURE}"))
    assert (finding.code, finding.line) == ("PAL004", 10)
    assert cause in finding.message


def test_inspect_takes_a_call():
    call = "scores(bf16[1024, 128], bf16[512, 128], block=256)"
    line = [sys.executable, "-m", "pallas_lint", "inspect", "-", "--call", call]
    shown = subprocess.run(line, input=RIGHT, capture_output=True, text=True, check=True).stdout
    assert "(4, 2)" in shown
    assert "bfloat16" in shown
