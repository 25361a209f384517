import os

import pytest
from samples import BAD, NEW_JAX, OLD_NAME, write

from pallas_lint import Settings
from pallas_lint.frontends.config.resolver import Layer, Resolver
from pallas_lint.frontends.config.selection import Selection

TABLE = "[tool.pallas-lint]\n"
OVERRIDE = "[[tool.pallas-lint.overrides]]\n"


def settings(name, **flags):
    return Resolver(Layer(flags)).options_for(os.path.abspath(name))[0]


def test_overrides_apply_in_order_and_flags_win():
    write(
        "pyproject.toml",
        f'{TABLE}backend = "tpu"\njax-version = "0.11.1"\nstrict = true\n'
        f'{OVERRIDE}paths = ["./gpu"]\nbackend = "mosaic-gpu"\ndevice = "h100"\n'
        f'{OVERRIDE}paths = ["*_triton.py"]\nbackend = "triton"\n',
    )
    assert settings("other/gpu/k.py") == Settings("tpu", "0.11.1", None, True)
    assert settings("gpu/deep/k.py") == Settings("mosaic-gpu", "0.11.1", "h100", True)
    assert settings("gpu/k_triton.py") == Settings("triton", "0.11.1", "h100", True)
    assert settings("k_triton.py", backend="tpu", strict=False) == Settings("tpu", "0.11.1", None, False)


def test_the_nearest_file_with_a_table_applies_alone():
    write("pyproject.toml", f'\ufeff{TABLE}backend = "tpu"\r\n')
    write("a/pyproject.toml", '[project]\nname = "a"\n')
    write("b/pyproject.toml", f"{TABLE}strict = true\n")
    assert settings("a/k.py") == Settings(backend="tpu")
    assert settings("b/k.py") == Settings(strict=True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f'{TABLE}bakend = "tpu"', "unknown key 'bakend' (did you mean 'backend'?)"),
        (f'{TABLE}jax_version = "0.12.1"', "(did you mean 'jax-version'?)"),
        (f'{TABLE}backend = "mosaic_gpu"', "backend: invalid backend 'mosaic_gpu' (did you mean 'mosaic-gpu'?)"),
        (f'{TABLE}device = "H100"', "(did you mean 'h100'?)"),
        (f"{TABLE}jax-version = 0.12", "jax-version: expected a string"),
        (f'{TABLE}jax-version = "new"', "X.Y.Z"),
        (f'{TABLE}strict = "yes"', "strict: expected true or false"),
        (
            f'{TABLE}ignore = ["file-not-analyzed"]',
            "ignore: unknown rule 'file-not-analyzed' (did you mean 'file-not-a",
        ),
        (f'{TABLE}select = ["PAL999"]', "unknown rule 'PAL999'"),
        (f'{TABLE}exclude = "vendor"', "exclude: expected a list of strings"),
        (f'{TABLE}exclude = ["a\\\\"]', "exclude: "),
        (f"{TABLE}overrides = {{}}", "[[tool.pallas-lint.overrides]]"),
        (f"{TABLE}overrides = [1]", "overrides[0]: expected a table"),
        (f"{OVERRIDE}strict = true", "overrides[0]: `paths` is missing"),
        (f'{OVERRIDE}path = ["a"]', "(did you mean 'paths'?)"),
        ("[tool.pallas_lint]", "(did you mean 'tool.pallas-lint'?)"),
        ("[tool]\npallas-lint = 1", "expected a table"),
        ("[tool.pallas-lint", "not valid TOML"),
        (b"\xff", "not valid TOML"),
    ],
)
def test_a_wrong_table_gets_one_line(check, text, said):
    write("pyproject.toml", text)
    write("a.py", "")
    write("b/c.py", "")
    outcome = check()
    (error,) = outcome.errors
    assert outcome.status == 2
    assert error.startswith("pyproject.toml: ")
    assert said in error
    assert check("--isolated").status == 0


def test_files_under_a_wrong_table_are_checked_but_not_fixed(check):
    write("pyproject.toml", f'{TABLE}exclud = ["k.py"]')
    path = write("k.py", OLD_NAME)
    outcome = check("--fix", NEW_JAX)
    assert (outcome.status, len(outcome.lines), path.read_text()) == (2, 1, OLD_NAME)


@pytest.mark.parametrize("flag", ["--backend=gpu", "--select=nothing", "--ignore=E501", "--exclude=a\\", "--jobs=0"])
def test_a_wrong_flag_stops_the_command(check, flag):
    write("k.py", BAD)
    outcome = check(flag)
    assert (outcome.status, outcome.out) == (2, "")
    assert "error" in outcome.err


@pytest.mark.parametrize(
    ("earlier", "select", "ignore", "wanted"),
    [
        (Selection(), None, ("PAL1",), ["PAL301"]),
        (Selection(), ("PAL", "PAL101"), ("PAL1",), ["PAL101", "PAL301"]),
        (Selection(), ("PAL101",), ("PAL101",), []),
        (Selection(ignore=("PAL101",)), ("PAL101",), (), ["PAL101"]),
        (Selection(ignore=("PAL101",)), ("PAL1",), (), ["PAL102"]),
        (Selection(ignore=("PAL101",)), None, ("PAL3",), ["PAL102"]),
        (Selection(select=("PAL101", "PAL3")), None, ("PAL1",), ["PAL301"]),
        (Selection(select=("PAL101",)), ("PAL3",), (), ["PAL301"]),
    ],
)
def test_later_settings_win_and_then_the_longest_prefix(earlier, select, ignore, wanted):
    assert list(filter(earlier.updated(select, ignore).wants, ["PAL101", "PAL102", "PAL301"])) == wanted


def test_select_and_ignore_take_codes_and_names(check):
    write("k.py", BAD)
    assert check("--select=pipeline-body-returns-value,PAL0").codes == ["PAL101"]
    assert check("--select=PAL0").status == 0
    assert check("--ignore=pal101", "--ignore=PAL0").status == 0
