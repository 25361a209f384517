from pallas_lint import Settings, check_source
from pallas_lint.project import disk, snapshots
from pallas_lint.project.imports import locate

KERNEL = "def double(x_ref, o_ref):\n    o_ref[...] = x_ref[...] * 2\n"
LAUNCH = """\
from jax.experimental import pallas as pl
from ops import double
def run(x, y):
    return pl.pallas_call(double, out_shape=[x])(x, y)
"""


def test_a_snapshot_keeps_its_first_answer(tmp_path):
    file = tmp_path / "a.py"
    file.write_text("old")
    with snapshots.using():
        assert disk.source(file) == "old"
        file.write_text("new")
        assert disk.source(file) == "old"
    assert disk.source(file) == "new"


def test_only_the_outermost_queries_are_recorded(tmp_path):
    with snapshots.using(), snapshots.recording() as asked:
        locate(tmp_path / "a")
    assert asked == {("imports.locate", (tmp_path / "a",)): None}


def test_unsaved_text_stands_in_for_a_file_that_need_not_exist(tmp_path):
    def codes(unsaved):
        with snapshots.using(snapshots.Snapshot(unsaved)):
            return [each.code for each in check_source(LAUNCH, tmp_path / "run.py", Settings(jax_version="0.12.1"))]

    ops = str(tmp_path / "ops.py")
    assert codes({}) == []
    assert codes({ops: KERNEL}) == ["PAL202"]
    assert codes({ops: KERNEL.replace("x_ref,", "x_ref, y_ref,")}) == []
