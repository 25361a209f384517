"""Taking the linter up in a project that has findings: `--add-noqa`, unused comments, counts and exit statuses."""

import json
import re
from dataclasses import replace

import pytest
from samples import BAD, GOOD, IMPORTS, NEW_JAX, NEW_NAME, OLD_LINE, OLD_NAME, PLAIN, RETURN, notebook, write

from cases import all_cases, bad_cases
from pallas_lint.findings import Severity
from pallas_lint.frontends.cli.formats import sarif
from pallas_lint.records import all_records, find_record

OLD = OLD_LINE.rstrip()
NEW = "params = pltpu.CompilerParams()"
FLAKE8_JAX = NEW_JAX.replace("--", "--pallas-")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "  # noqa: PAL601"),
        ("  ", "  # noqa: PAL601"),
        ("  # type: ignore", "  # type: ignore  # noqa: PAL601"),
        ("  # noqa: E501", "  # noqa: E501, PAL601"),
        ("  # NOQA:E501,F841 v5e only  # größe", "  # NOQA:E501,F841, PAL601 v5e only  # größe"),
        ("; s = '#'", "; s = '#'  # noqa: PAL601"),
        (" or \\\n    None", " or \\\n    None  # noqa: PAL601"),
        # If an unended last line starts with `#`, flake8 itself reads no `# noqa` there under Python 3.11.
        (' or """a\n# b\nc # d"""', ' or """a\n# b\nc # d"""  # noqa: PAL601'),
        (", pltpu.TPUMemorySpace, pl.nope", ", pltpu.TPUMemorySpace, pl.nope  # noqa: PAL601, PAL610"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", ""])
def test_add_noqa_keeps_what_is_there_and_flake8_honours_it(check, flake8, before, after, end):
    def content(tail):
        return (IMPORTS + OLD + tail).replace("\n", end or "\n").encode() + end.encode()

    path = write("k.py", content(before))
    assert flake8(FLAKE8_JAX).status == 1
    added = check(NEW_JAX, "--add-noqa")
    assert (added.status, path.read_bytes()) == (0, content(after))
    assert " silenced, no findings left" in added.err
    assert flake8(FLAKE8_JAX).status == check(NEW_JAX, "--select=PAL,PAL005").status == 0


@pytest.mark.integration
def test_add_noqa_silences_every_fixture(check, flake8):
    for case in bad_cases():
        write(f"{case}.py", case.text)
    assert len(flake8("--pallas-strict").lines) > len(bad_cases()) // 2
    assert check("--strict", "--add-noqa").status == 0
    assert flake8("--pallas-strict", "--extend-select=PAL005").lines == []


def test_add_noqa_reaches_every_place_that_one_finding_stands_for(check):
    path = write("k.py", IMPORTS + OLD_LINE * 60)
    assert len(check().lines) == 1
    assert (check("--add-noqa").status, path.read_text().count("# noqa: PAL601\n")) == (0, 60)


def test_add_noqa_leaves_a_string_alone_and_reports_what_is_left(check):
    path = write("k.py", text := f"{IMPORTS}{OLD}, '# noqa: E501'\n")
    assert (check(NEW_JAX, "--add-noqa").codes, path.read_text()) == (["PAL601"], text)


def test_add_noqa_as_a_diff_on_standard_input_and_in_a_notebook(check):
    silenced = BAD.replace(RETURN, f"{RETURN}  # noqa: PAL101")
    path = write("n.ipynb", notebook(BAD))
    diff = check("--add-noqa", "--diff")
    assert (diff.status, "noqa: PAL101" in diff.out, path.read_text()) == (1, True, notebook(BAD))
    assert (check("--add-noqa").status, path.read_text()) == (0, notebook(silenced))
    assert check("--add-noqa", "-", stdin=BAD).out == silenced


@pytest.mark.parametrize(
    "flags",
    ["--add-noqa --fix", "--add-noqa --disable-noqa", "--statistics --diff", "--statistics --output-format=sarif"],
)
def test_flags_that_exclude_each_other(check, flags):
    path = write("k.py", OLD_NAME)
    outcome = check(NEW_JAX, *flags.split())
    assert (outcome.status, len(outcome.errors), path.read_text()) == (2, 1, OLD_NAME)


@pytest.mark.parametrize(
    ("line", "words", "fixed"),
    [
        (f"{NEW}  # noqa: PAL601", "silences nothing on this line;", NEW),
        (f"{NEW}  # noqa: PAL999 - an old name", "names no rule", f"{NEW}  # an old name"),
        (f"{NEW}  # type: ignore  # noqa: PAL6  # why", "silences nothing", f"{NEW}  # type: ignore  # why"),
        (f"{NEW}  # noqa: E501,PAL601,F841 why", "silences nothing", f"{NEW}  # noqa: E501,F841 why"),
        (f"{OLD}  # noqa: PAL108, PAL601", "without `strict`", f"{OLD}  # noqa: PAL601"),
        (f"{NEW}  # noqa: pal601", "upper case", NEW),
    ],
)
def test_an_unused_code_is_reported_once_selected_and_removed_by_the_fix(check, flake8, line, words, fixed):
    path = write("k.py", f"{IMPORTS}{line}\n")
    assert check(NEW_JAX).status == check(NEW_JAX, "--select=PAL0").status == flake8(FLAKE8_JAX).status == 0
    (found,) = check(NEW_JAX, "--select=unused-noqa").lines
    assert " PAL005 " in found and words in found
    assert flake8(FLAKE8_JAX, "--extend-select=PAL005").lines == [found]
    assert (check(NEW_JAX, "--select=PAL005", "--fix").status, path.read_text()) == (0, f"{IMPORTS}{fixed}\n")


def test_a_file_without_pallas_has_its_comments_judged_too(check, flake8):
    write("pyproject.toml", '[tool.pallas-lint]\nselect = ["PAL", "unused-noqa"]\n')
    write("k.py", "x = 1  # noqa: PAL105\n")
    assert check().codes == flake8().codes == ["PAL005"]


@pytest.mark.parametrize(
    "text",
    [
        f"{IMPORTS}{OLD} or \\\n    1  # noqa: PAL6\n",
        f"{NEW_NAME}x = '# noqa: PAL601'\ny = 1  # noqa\nz = 1  # noqa: E501\n",
        f"{NEW_NAME}x = 1  # noqa: PAL601, PAL005\ny = 1  # noqa: PAL509\n",
        f"{PLAIN}x = 1  # noqa: PAL302\n",
        f"{GOOD}huge = pl.x{' or pl.x' * 8000}\nx = 1  # noqa: PAL101\n",
    ],
    ids=["needed", "not ours", "excused or strict", "no backend", "not checked"],
)
def test_a_comment_that_may_be_needed_is_left_alone(check, text):
    assert check(NEW_JAX, "--select=PAL005", "-", stdin=text).lines == []


def test_statistics_count_each_rule(check, command):
    write("k.py", BAD + OLD_LINE * 10)
    counted = check(NEW_JAX, "--statistics")
    assert counted.status == 1
    assert counted.lines == ["10  PAL601  removed-name  (10 with --fix)", " 1  PAL101  pipeline-body-returns-value"]
    found = json.loads(command("check", NEW_JAX, "--statistics", "--output-format=json").out)
    assert found["statistics"][0] == {"code": "PAL601", "name": "removed-name", "findings": 10, "fixable": 10}


def test_exit_zero_excuses_findings_but_no_error(check):
    write("k.py", BAD)
    assert (check("--exit-zero").status, check("--exit-zero").codes) == (0, ["PAL101"])
    assert check("--exit-zero", "k.py", "gone.py").status == 2


def test_every_format_has_the_same_severities_and_a_warning_still_fails(command):
    case = bad_cases("deprecated-name")[0]
    write("a.py", BAD)
    write("b.py", case.source)

    def output(output_format, *paths):
        return command("check", f"--jax-version={case.jax}", f"--output-format={output_format}", *paths)

    expected = ["error", "warning"]
    assert [each["severity"] for each in json.loads(output("json").out)["findings"]] == expected
    assert [each["level"] for each in json.loads(output("sarif").out)["runs"][0]["results"]] == expected
    assert [line.split()[0] for line in output("github").lines] == ["::error", "::warning"]
    assert output("concise", "b.py").status == 1


def test_a_fixture_warns_if_it_needs_strict_or_jax_only_warns():
    for case in bad_cases():
        if case.is_strict or (case.rule and find_record(case.rule).only_warns):
            assert {each.severity for each in case.findings()} == {Severity.WARNING}, case
        elif case.header["expect"] != "ok":
            assert Severity.ERROR in {each.severity for each in case.findings()}, case


@pytest.mark.integration
def test_strict_adds_warnings_and_changes_no_severity():
    for case in all_cases():
        lenient, strict = (case.findings(replace(case.settings(), strict=each)) for each in (False, True))
        known = {(each.code, each.span): each.severity for each in lenient}
        for each in strict:
            assert each.severity == known.get((each.code, each.span), Severity.WARNING), case


def test_sarifs_help_has_no_relative_link():
    pages = [sarif._rule(record.code, record.name)["help"]["markdown"] for record in all_records()]
    assert any("](../" in record.body for record in all_records())
    assert not any(re.search(r"\]\((\.|PAL|#)", page) for page in pages)


@pytest.mark.parametrize("layout", [{"indent": 1, "ensure_ascii": False}, {}])
def test_a_sarif_region_in_a_notebook_covers_the_code(command, layout):
    text = json.dumps(json.loads(notebook(f'{IMPORTS}s = "größe\\t😀"; {OLD}')), **layout)
    write("n.ipynb", text)
    (result,) = json.loads(command("check", NEW_JAX, "--output-format=sarif").out)["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region["startLine"] == region["endLine"]
    line = text.split("\n")[region["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == "pltpu.TPUCompilerParams"
