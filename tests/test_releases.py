"""What depends on the JAX release: limits, the end of Triton, guessed versions, and versions newer than the tables."""

from dataclasses import replace

import pytest

from cases import FIXTURES, Case
from pallas_lint import Settings, check_source
from pallas_lint.data.api import newest_release
from pallas_lint.data.limits import Releases
from pallas_lint.frontends.cli import main
from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.settings import JaxVersion, show_version
from tools.proofs.prove import Outcome
from tools.tables import add_release

NEWEST = show_version(newest_release())
PL = "from jax.experimental import pallas as pl\n"
TPU = PL + "from jax.experimental.pallas import tpu as pltpu\n"
TRITON = "from jax.experimental.pallas import triton as pltriton\n"


def fixture(name):
    return Case(FIXTURES / f"{name}.py")


def under(name, version):
    case = fixture(name)
    return case.findings(replace(case.settings(), jax_version=version))


def codes(findings):
    return [finding.code for finding in findings]


@pytest.fixture
def guessed(monkeypatch):
    """Checks a text with nothing to give the version."""
    guess = JaxVersion(newest_release(), "a guess", assumed=True)

    def find(path, settings, text):
        return find_jax_version(path, settings, text) if settings.jax_version else guess

    monkeypatch.setattr("pallas_lint.engine.runner.find_jax_version", find)
    return lambda text, **settings: check_source(text, settings=Settings(**settings))


def test_releases_include_their_first_and_not_their_end():
    releases = Releases((0, 7, 0), (0, 9, 2))
    assert [releases.include(v) for v in [(0, 6, 2), (0, 7, 0), (0, 9, 0, 1), (0, 9, 2)]] == [False, True, True, False]
    assert [str(each) for each in (releases, Releases(), Releases(until=(1, 0)))] == [">=0.7.0,<0.9.2", "all", "<1.0"]


@pytest.mark.parametrize(
    ("name", "refuses", "allows"),
    [
        ("tpu/block-shape-not-tile-aligned/bad_2", "0.12.1", "0.12.2"),
        ("tpu/dynamic-slice-of-value/bad_1", "0.12.1", "0.12.2"),
        ("tpu/matmul-accumulator-not-32-bit/bad_1", "0.12.1", "0.12.2"),
        ("reports/tpu-highest-precision-on-bfloat16/bad_1", "0.12.1", "0.12.2"),
        ("gpu/tmem-indexed-directly/bad_1", "0.7.0", "0.6.2"),
        ("gpu/tmem-narrow-dtype-without-packed/bad_1", "0.7.0", "0.6.2"),
        ("tpu/copy-shape-mismatch/bad_1", "0.7.0", "0.6.2"),
        ("tpu/blocked-spec-in-hbm/bad_1", "0.6.2", "0.6.1"),
        ("tpu/blocked-spec-in-hbm/bad_2", "0.7.0", "0.6.2"),
        ("tpu/block-shape-not-tile-aligned/bad_6", "0.9.2", "0.9.1"),
        ("triton/compiler-params-of-other-backend/bad_1", "0.8.2", "0.8.1"),
        ("core/stored-dtype-mismatch/bad_12", "0.6.0", "0.5.3"),
        ("gpu/pipeline-body-missing-indices/bad_1", "0.6.0", "0.5.3"),
        ("triton/dot-operand-too-small/bad_1", "0.9.1", "0.9.2"),
        ("triton/triton-backend-deprecated/bad_1", "0.11.0", "0.10.2"),
    ],
)
def test_a_limit_ends_between_two_releases(name, refuses, allows):
    def limits(version):
        return [code for code in codes(under(name, version)) if not code.startswith("PAL6")]

    assert limits(refuses) and not limits(allows)


class TestTriton:
    SIZE = fixture("triton/size-not-power-of-two/bad_1").source

    def test_a_known_version_without_it_gets_just_the_import(self):
        (finding,) = check_source(self.SIZE, settings=Settings(jax_version="0.12.2", backend="triton"))
        assert (finding.code, finding.fix) == ("PAL601", None)
        assert "import triton" in self.SIZE.split("\n")[finding.line - 1]
        assert "require jax<0.12.2" in finding.message

    def test_a_guess_gets_the_import_once_and_is_checked_as_the_last_release_with_it(self, guessed):
        text = self.SIZE + "\nfrom jax.experimental.pallas.triton import load\n" + TRITON + "f = pltriton.lod\n"
        found = guessed(text)
        assert codes(found) == ["PAL601", "PAL501", "PAL610"]
        assert "checked as for JAX 0.12.1" in found[0].message and "in JAX 0.12.1 (assumed)" in found[2].message

    def test_an_import_in_a_function_leaves_the_guess_for_the_other_code(self, guessed):
        text = fixture("tpu/dynamic-slice-of-value/bad_1").source + f"\ndef on_gpu():\n    {TRITON}"
        assert codes(guessed(text, backend="tpu")) == ["PAL601"]

    def test_a_guarded_import_is_excused_and_its_kernels_are_still_checked(self, guessed):
        line = next(line for line in self.SIZE.split("\n") if "import triton" in line)
        text = self.SIZE.replace(line, f"try:\n    {line}\nexcept ImportError:\n    pass")
        assert codes(guessed(text, backend="triton")) == ["PAL501"]

    def test_a_guess_without_an_import_gets_one_launch(self, guessed):
        text = fixture("triton/size-not-power-of-two/bad_31").source
        text += "\ndef again(kernel, x):\n    return pl.pallas_call(lambda x_ref, o_ref: kernel(o_ref), x)(x)\n"
        assert sorted(codes(guessed(text, backend="triton"))) == ["PAL501", "PAL508"]

    @pytest.mark.parametrize(
        "line",
        [
            "pl.atomic_add(r, 0, 1)",
            "pl.load(r, 0, mask=m)",
            "pl.max_contiguous(x, 8)",
            "pl.pallas_call(k, s, backend='triton')",
            "pl.pallas_call(k, s, compiler_params={'triton': {'num_warps': 4}})",
            "pl.pallas_call(k, s, compiler_params=dict(num_warps=4))",
            "from jax.experimental.pallas import gpu",
        ],
    )
    def test_nothing_leads_to_the_module_once_it_is_gone(self, line):
        text = PL + (line if line.startswith("from") else f"def f(k, s, r, m, x):\n    return {line}")
        (before,) = check_source(text, settings=Settings(jax_version="0.12.1"))
        (after,) = check_source(text, settings=Settings(jax_version="0.12.2"))
        assert any("triton" in edit.text for edit in before.fix.edits)
        assert after.fix is None
        assert "pltriton" not in after.message or "is gone too" in after.message

    @pytest.mark.parametrize(("version", "says"), [("0.10.2", False), ("0.11.0", True), ("0.12.1", True)])
    def test_the_summary_tells_of_its_deprecation(self, version, says, capsys):
        path = FIXTURES / "triton/triton-backend-deprecated/bad_1.py"
        assert main(["check", f"--jax-version={version}", str(path)]) == 0
        assert ("Triton backend is deprecated" in "".join(capsys.readouterr())) is says


class TestGuessedVersion:
    def test_each_name_is_reported_once(self, guessed):
        text = TPU + "a = pltpu.ANY\nb = pl.load(r, 0)\nc = pltpu.ANY, pltpu.ANY\nd = pl.kernel(k, out_shape=s)\n" * 2
        assert len(check_source(text, settings=Settings(jax_version=NEWEST))) == 10
        found = guessed(text)
        assert [(each.line, len(each.related)) for each in found] == [(3, 5), (4, 1), (6, 1)]
        assert "(and in 5 more places in this file); write `pl.ANY`" in found[0].message

    def test_a_pipeline_without_a_step_is_not_reported_on_a_guess(self, guessed):
        text = fixture("api/pipeline-without-step/bad_1").source
        assert (codes(guessed(text)), codes(guessed(text, strict=True))) == ([], ["PAL613"])

    def test_fixing_mends_every_use_but_those_with_noqa(self, guessed, tmp_path, capsys):
        path, kept = tmp_path / "k.py", "x = pl.load(r, 0)  # noqa: PAL601\n"
        path.write_text(PL + kept + "y = pl.load(r, pl.load(i, 0))  # noqa: E501\n" + "z = pl.load(r, 1)\n" * 80)
        assert main(["check", "--output-format=concise", str(path)]) == 1
        assert [line.split(":")[1] for line in capsys.readouterr().out.splitlines() if "PAL601" in line] == ["3"]
        assert main(["check", "--fix", "--unsafe-fixes", str(path)]) == 0
        assert path.read_text() == PL + kept + "y = r[i[0]]  # noqa: E501\n" + "z = r[1]\n" * 80


@pytest.mark.parametrize(
    "name", ["api/removed-name/bad_1", "tpu/operation-not-lowered-on-tpu/bad_1", "gpu/wgmma-bad-shape/bad_1"]
)
def test_past_the_tables_a_message_says_which_release_it_is_true_of(name):
    assert all(f"true of JAX {NEWEST}" in each.message and "9.9" not in each.message for each in under(name, "9.9"))
    assert under(name, "9.9") and not any("true of" in each.message for each in under(name, NEWEST))


def test_a_message_that_rests_on_no_table_is_the_same_past_them():
    name = "core/output-never-written/bad_1"
    assert under(name, "9.9") == under(name, NEWEST) != ()


def test_a_refusal_of_the_compiler_names_the_one_that_was_measured():
    name = "tpu/float16-on-tpu/bad_1"
    assert ["compiler of JAX 0.12.1" in under(name, v)[0].message for v in ("0.12.1", "0.12.2")] == [False, True]


class TestAddingARelease:
    def test_a_verdict_changes_with_the_outcome_and_not_with_its_wording(self):
        case = fixture("tpu/dynamic-slice-of-value/bad_1")
        pairs = [("error A: k1", "error A: k2"), ("error A: k", "ok"), ("error A: k", "error B: other"), ("ok", "ok")]
        results = [(case, *(Outcome(case.path, "1", "error k", got) for got in pair)) for pair in pairs]
        assert [line.partition(" -> ")[2] for line in add_release.changed_verdicts(results)] == ["ok", "error B: other"]

    def test_the_operations_that_differ_are_listed(self):
        lines = list(add_release.changed_operations(add_release.generate_operations.read_table(), "0.12.1", "0.12.2"))
        assert "triton: gone" in lines
        assert any(line.startswith("tpu: lax.dynamic_slice(") and line.endswith("-> ok") for line in lines)

    @pytest.mark.proof
    def test_the_command_lists_what_changed(self, monkeypatch, capsys):
        names = ["tpu/dynamic-slice-of-value/bad_1", "tpu/dynamic-slice-of-value/good_1"]
        monkeypatch.setattr(add_release, "all_cases", lambda: [fixture(name) for name in names])
        assert add_release.take_in("0.12.2", keep_tables=True, reuse=False) == 0
        out = capsys.readouterr().out
        assert f"verdict changed: 1\n  {names[0]}: error NotImplementedError" in out
        assert "+ jax/_src/pallas/mosaic/pipeline.py: jax-pallas-tpu-emit-pipeline-indices" in out
        assert "data/devices.py: 0" in out
