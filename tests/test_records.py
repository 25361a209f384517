"""A code, its rule, its record, its fixtures and the index agree."""

import re
import shutil
import subprocess
import sys

import pytest

from cases import ROOT, all_cases, bad_cases, good_cases
from pallas_lint.checks.registry import all_rules
from pallas_lint.data import limits
from pallas_lint.records import RecordError, all_records, codes_by_name, find_record, read_record, records_folder
from pallas_lint.settings import parse_version
from tools import generate_docs

SECTIONS = ["What it finds", "What happens", "Bad example", "Mended example", "Not flagged", "Fix"]
PINNED_LINK = r"https://github\.com/jax-ml/jax/blob/(jax-v[\d.]+|[0-9a-f]{40})/\S+"
RULES = {name: code for name, code in codes_by_name().items() if not code.startswith("PAL0")}

each_record = pytest.mark.parametrize("name", codes_by_name())
each_rule = pytest.mark.parametrize("name", RULES)


def test_every_file_is_a_record_with_a_code_and_a_name_of_its_own():
    assert sorted(path.name for path in records_folder().iterdir()) == [record.file_name for record in all_records()]
    assert len(set(codes_by_name().values())) == len(codes_by_name())


def test_rules_and_records_match():
    rules = [(rule.name, rule.code) for rule in all_rules() if not rule.code.startswith("PAL0")]
    assert rules
    assert sorted(rules) == sorted(RULES.items())


def test_fixture_folders_and_records_match():
    assert {case.rule for case in all_cases() if case.rule} == set(RULES)


def test_index_is_up_to_date():
    assert (ROOT / "docs" / "rules.md").read_text("utf-8") == generate_docs.index(all_records())


@each_record
def test_record_is_complete(name):
    record = find_record(name)
    assert record.body.startswith(f"# {record.code} {name}\n")
    _, *parts = re.split(r"^## (.*)\n", re.sub(r"(?ms)^```.*?^```", "code", record.body), flags=re.MULTILINE)
    assert parts[::2] == SECTIONS
    assert all(text.strip() for text in parts[1::2]), "a section is empty; run tools/generate_docs.py for the examples"
    assert record.summary and record.backends and record.jax
    assert record.source is None or re.fullmatch(PINNED_LINK, record.source), "pin the link to a tag or a commit"
    assert record.source or not record.upstream
    path = ROOT / "rules" / record.file_name
    assert path.read_text("utf-8") == generate_docs.filled(path), f"run tools/generate_docs.py {name}"


@each_rule
def test_fixtures_cover_the_record(name):
    record, bad, good = find_record(name), bad_cases(name), good_cases(name)
    assert len(bad) >= 2 and len(good) >= 1
    assert {case.area for case in bad + good} == {generate_docs.area_of(record)[1]}
    assert {case.backend for case in bad} <= set(record.backends)
    tiers = {"strict" if case.is_strict else "default" for case in bad}
    assert record.tier == ("both" if len(tiers) > 1 else tiers.pop()), "by the bad fixtures' `# tier:` headers"


@pytest.mark.parametrize("name", limits.RULES)
def test_a_limit_and_its_record_give_the_same_releases(name):
    assert find_record(name).jax == str(limits.RULES[name])
    assert all(limits.RULES[name].include(parse_version(case.jax)) for case in bad_cases(name))


@each_rule
def test_expected_errors_are_plausible(name):
    """The proofs match JAX's real message against the record; this is what can be told without JAX."""
    errors = find_record(name).errors
    expected = {str(case): case.header["expect"] for case in bad_cases(name)}
    expected = {case: expect for case, expect in expected.items() if expect.startswith("error ")}
    for case, expect in expected.items():
        assert errors, f"{case} expects an error, but the record lists none"
        classes = re.findall(r"\b[A-Z]\w*Error\b", expect)
        listed = " ".join(f"{error.exception} {error.pattern}" for error in errors)
        assert not classes or any(each in listed for each in classes), f"{case} expects {classes}"
    raised = [error for error in errors if not error.exception.endswith("Warning")]
    assert expected or not raised, "the record lists errors, but no bad fixture expects one"


@each_rule
def test_fix_is_what_the_findings_offer(name):
    findings = [finding for case in bad_cases(name) for finding in case.findings() if finding.name == name]
    assert {finding.code for finding in findings} == {RULES[name]}
    kinds = {"safe" if finding.fix.safe else "unsafe" for finding in findings if finding.fix}
    assert find_record(name).fix == ("both" if len(kinds) > 1 else next(iter(kinds), "none"))


def test_a_record_is_found_by_code_or_name_in_any_case():
    assert find_record("pal003") == find_record("Limit-Exceeded") == all_records()[2]
    assert find_record("PAL000") is None
    assert find_record("../README") is None


def test_reading_records_does_not_import_libcst():
    code = (
        "import sys; from pallas_lint.records import all_records; assert all_records(); print('libcst' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("---\ncode", "code", "front matter"),
        ('tier: "default"\n', "", "'tier' is missing"),
        ('tier: "default"', "tier: default", "'tier' is not JSON"),
        ('tier: "default"', 'teir: "default"', "invalid key 'teir'"),
        ('fix: "none"', 'fix: "maybe"', "choose from none, safe"),
        ("errors: []", 'errors: [{"class": "ValueError", "pattern": "("}]', "unterminated"),
        ('code: "PAL003"', 'code: "PAL009"', "should be named PAL009-limit-exceeded.md"),
    ],
)
def test_a_malformed_record_names_its_file_and_the_cause(tmp_path, old, new, cause):
    path = tmp_path / "PAL003-limit-exceeded.md"
    path.write_text((records_folder() / path.name).read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(RecordError, match=f"{path.name}.*{cause}"):
        read_record(path)


def test_generated_examples_follow_the_fixtures(tmp_path, capsys):
    fixtures = tmp_path / "tests" / "fixtures" / "records" / "scan-extensive-output"
    shutil.copytree(ROOT / fixtures.relative_to(tmp_path), fixtures)
    (tmp_path / "docs").mkdir()
    (tmp_path / "rules").mkdir()
    record = tmp_path / "rules" / "PAL102-scan-extensive-output.md"
    shutil.copy(records_folder() / record.name, record)
    with (fixtures / "bad_1.py").open("a") as bad:
        bad.write("## Not a heading \\1\n")

    assert generate_docs.main(["--check", "pal102"], tmp_path) == 1
    assert "PAL102-scan-extensive-output.md is out of date" in capsys.readouterr().err
    assert "Not a heading" not in record.read_text()
    assert generate_docs.main([], tmp_path) == 0
    assert generate_docs.main(["--check"], tmp_path) == 0
    assert record.read_text().count("## Not a heading \\1\n```") == 1
    assert "# expect:" not in record.read_text()
    assert f"[PAL102](../rules/{record.name})" in (tmp_path / "docs" / "rules.md").read_text()
