"""Imports lead where Python's do, and Pallas is seen through the project's own modules."""

import pytest

from pallas_lint import Settings, check_source

PL = "from jax.experimental import pallas as pl\n"
KERNEL = "def double(x_ref, o_ref):\n    o_ref[...] = x_ref[...] * 2\n"
LAUNCH = "def run(x, y):\n    return pl.pallas_call(double, out_shape=[x])(x, y)\n"


@pytest.fixture
def codes(tmp_path):
    def check(name, files):
        for path, text in {"pyproject.toml": "", **files}.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        found = check_source(files[name], tmp_path / name, Settings(jax_version="0.12.1"))
        return [finding.code for finding in found]

    return check


@pytest.mark.parametrize(
    ("init", "imports"),
    [
        ("from .double import double", "from ops import double"),
        ("from .double import double", "from ops.double import double"),
        ("from . import double", "import ops\ndouble = ops.double.double"),
        ("", "from ops import double as module\ndouble = module.double"),
    ],
)
def test_a_package_may_hide_its_submodule(codes, init, imports):
    files = {"ops/__init__.py": init, "ops/double.py": KERNEL, "run.py": f"{PL}{imports}\n{LAUNCH}"}
    assert codes("run.py", files) == ["PAL202"]


def test_a_package_wins_over_a_folder_of_its_name(codes):
    files = {"lib/pyproject.toml": "", "lib/src/lib/__init__.py": KERNEL}
    assert codes("lib/a/run.py", files | {"lib/a/run.py": f"{PL}from lib import double\n{LAUNCH}"}) == ["PAL202"]


USES = "def kernel(x_ref, o_ref):\n    if {0}.program_id(0) == 0:\n        o_ref[...] = {0}.load(x_ref, ())\n"


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("from lib.compat import pl", "pl"),
        ("from .compat import pl as P", "P"),
        ("from . import compat", "compat.pl"),
        ("import lib.compat", "lib.compat.pl"),
        ("from lib import pl", "pl"),
        ("from lib.compat import *", "pl"),
    ],
)
@pytest.mark.parametrize("compat", [PL, f"try:\n    {PL}except ImportError:\n    pl = None\n"])
def test_pallas_is_seen_through_a_reexport(codes, compat, imports, name):
    files = {"lib/__init__.py": "from .compat import pl", "lib/compat.py": compat}
    assert codes("lib/k.py", files | {"lib/k.py": f"{imports}\n{USES.format(name)}"}) == ["PAL212", "PAL601"]


@pytest.mark.parametrize(
    "compat",
    [
        f"{PL}if not hasattr(pl, 'load'):\n    pl.load = lambda ref, index: ref[index]\n",
        f"{PL}if not hasattr(pl, 'load'):\n    from lib import shim as pl\n",
        "import polars as pl\n",
        "from lib.compat import pl\n",
        "def (",
    ],
)
def test_a_shim_or_another_library_is_left_alone(codes, compat):
    assert codes("k.py", {"lib/compat.py": compat, "k.py": "from lib.compat import pl\nf = pl.load\n"}) == []
