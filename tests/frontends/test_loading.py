"""What a front end loads, and that libcst still serves other plugins afterwards."""

import subprocess
import sys

import pytest

OTHER_PLUGIN = """
import dataclasses
original = dataclasses.dataclass
from pallas_lint.frontends.loading import load_checks
load_checks()
assert dataclasses.dataclass is original

import libcst as cst
from libcst import matchers

@dataclasses.dataclass(frozen=True)
class Tagged(cst.Name):
    tag: int = 0

module = cst.parse_module("x = f(x)  # comment\\n")
changed = matchers.replace(module, matchers.Name("x"), cst.Name("y"))
assert module.deep_equals(module.deep_clone()) and module != module.deep_clone()
assert "value='a'" in repr(cst.Name("a"))
print(changed.code, Tagged("z", tag=1).tag)
"""
LOADED_AREAS = """
import sys
from pallas_lint import check_source
check_source(sys.argv[1])
print(*(area for area in ("tpu", "gpu") if f"pallas_lint.checks.{area}" in sys.modules))
"""


def output_of(*arguments):
    return subprocess.run([sys.executable, "-c", *arguments], capture_output=True, text=True, check=True).stdout


def test_libcst_works_for_other_plugins():
    assert output_of(OTHER_PLUGIN) == "y = f(y)  # comment\n 1\n"


@pytest.mark.parametrize(("module", "areas"), [("tpu", "tpu"), ("mosaic_gpu", "gpu"), ("triton", "")])
def test_only_the_rules_of_the_files_backend_are_loaded(module, areas):
    text = f"from jax.experimental import pallas as pl\nimport jax.experimental.pallas.{module} as backend\n"
    text += "pl.pallas_call(kernel, shape, compiler_params=backend.CompilerParams())"
    assert output_of(LOADED_AREAS, text).strip() == areas
