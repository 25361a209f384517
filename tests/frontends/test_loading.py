"""What a front end loads, and that it changes nothing for other plugins."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.integration

GUEST = """
import dataclasses, gc, sys
import libcst

def state():
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return dataclasses.dataclass, libcst.CSTNode.__post_init__, collector

before, limit = state(), sys.getrecursionlimit()
from flake8.main.cli import main
main(["--select=PAL", "--jobs=1", "--format=%(code)s", sys.argv[1]])
assert state() == before and sys.getrecursionlimit() == limit
"""
LOADED_AREAS = """
import sys
from pallas_lint import check_source
check_source(sys.argv[1])
print(*(area for area in ("tpu", "gpu") if f"pallas_lint.checks.{area}" in sys.modules))
"""


def output_of(*arguments):
    return subprocess.run([sys.executable, "-c", *arguments], capture_output=True, text=True, check=True).stdout


def test_the_plugin_leaves_flake8s_process_as_it_was(tmp_path):
    (tmp_path / "k.py").write_text("from jax.experimental import pallas as pl\npl.pallas_call(k,s, grid=(4 / 2,))()\n")
    assert output_of(GUEST, str(tmp_path / "k.py")) == "PAL211\n"


@pytest.mark.parametrize(("module", "areas"), [("tpu", "tpu"), ("mosaic_gpu", "gpu"), ("triton", "")])
def test_only_the_rules_of_the_files_backend_are_loaded(module, areas):
    text = f"from jax.experimental import pallas as pl\nimport jax.experimental.pallas.{module} as backend\n"
    text += "pl.pallas_call(kernel, shape, compiler_params=backend.CompilerParams())"
    assert output_of(LOADED_AREAS, text).strip() == areas
