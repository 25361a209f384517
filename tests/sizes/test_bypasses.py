"""A caller that was found to lead elsewhere is passed over for the next file, but never one that leads there."""

import itertools

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.interpreter.callers import bypasses
from pallas_lint.interpreter.exploration.explorer import Explorer
from sizes.projects import KERNELS, write

NAMES = ("first", "second", "third")
CHOICE = "NAME = {!r}\n"
FILES = {
    **{f"lib/{name}.py": KERNELS for name in NAMES},
    "lib/choice.py": CHOICE.format("second"),
    "lib/api.py": (
        "from lib import choice, first, second, third\n"
        "def attend(x):\n"
        + "".join(f"    if choice.NAME == {name!r}:\n        return {name}.scores(x, x, 256)\n" for name in NAMES)
    ),
    "tests/test_api.py": (
        "import jax.numpy as jnp\nfrom lib.api import attend\ndef test_it():\n    attend(jnp.ones((1024, 128)))\n"
    ),
}


@pytest.fixture
def codes(tmp_path):
    write(tmp_path, FILES)

    def codes(name):
        path = tmp_path / "lib" / f"{name}.py"
        found = check_source(path.read_text(), path, Settings(jax_version="0.12.1", backend="tpu"))
        return [finding.code for finding in found]

    return codes


@pytest.mark.parametrize("order", list(itertools.permutations(NAMES)))
def test_the_order_of_the_files_changes_nothing(codes, order):
    assert {name: codes(name) for name in order} == {"first": [], "second": ["PAL245"], "third": []}


def test_a_caller_is_traced_once_for_all_the_files_that_it_passes_by(codes, monkeypatch):
    traced, explore = [], Explorer.explore
    monkeypatch.setattr(Explorer, "explore", lambda self: traced.append(self.entry.chunk.names) or explore(self))
    monkeypatch.setattr(bypasses, "_kept", {})
    assert codes("first") == codes("third") == []
    assert traced.count(["test_it"]) == 1


def test_an_edit_on_the_way_is_seen(codes, tmp_path):
    assert codes("first") == []
    (tmp_path / "lib" / "choice.py").write_text(CHOICE.format("first"))
    assert codes("first") == ["PAL245"]
