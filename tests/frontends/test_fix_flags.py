import subprocess

import pytest
from samples import BAD, GOOD, NEW_JAX, NEW_LINE, NEW_NAME, OLD_LINE, OLD_NAME, notebook, write


def test_fix_applies_safe_fixes_and_unsafe_ones_on_request(check):
    path = write("k.py", BAD + OLD_LINE)
    assert "1 can be fixed with --fix." in check(NEW_JAX).err
    safe = check(NEW_JAX, "--fix")
    assert (safe.status, safe.codes, path.read_text()) == (1, ["PAL101"], BAD + NEW_LINE)
    assert "1 fixed, 1 finding left" in safe.err
    assert "--unsafe-fixes" in safe.err
    assert (check(NEW_JAX, "--fix", "--unsafe-fixes").status, path.read_text()) == (0, GOOD + NEW_LINE)


def test_silenced_and_ignored_findings_are_not_fixed(check):
    silenced = OLD_LINE.replace("\n", "  # noqa: PAL6\n")
    path = write("k.py", BAD + silenced + OLD_LINE)
    assert check(NEW_JAX, "--fix", "--unsafe-fixes", "--ignore=PAL101").status == 0
    assert path.read_text() == BAD + silenced + NEW_LINE


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("k.py", str.encode),
        ("with space.py", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("new\nline.py", lambda text: f"# coding: latin-1\n{text}# größe".encode("latin-1")),
        ("n.ipynb", lambda text: notebook(text).encode()),
    ],
)
def test_the_diff_is_a_patch_for_what_fix_writes(check, name, save):
    path = write(name, save(OLD_NAME))
    diff = check(NEW_JAX, "--diff")
    assert (diff.status, path.read_bytes()) == (1, save(OLD_NAME))
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff.data, check=True)
    assert path.read_bytes() == save(NEW_NAME)
    assert check(NEW_JAX, "--diff")[:2] == (0, b"")
    write(name, save(OLD_NAME))
    assert (check(NEW_JAX, "--fix").status, path.read_bytes()) == (0, save(NEW_NAME))


@pytest.mark.parametrize(
    ("given", "printed"),
    [
        (OLD_NAME.encode(), NEW_NAME.encode()),
        *((data, data) for data in (BAD.encode(), b"x = 1\r\n", b"import pallas(", b"\xff")),
    ],
)
def test_fix_always_gives_standard_input_back_and_touches_no_file(check, given, printed):
    path = write("k.py", OLD_NAME)
    assert check("-", "--stdin-filename=k.py", "--fix", NEW_JAX, stdin=given).data == printed
    assert check("-", "--stdin-filename=k.py", "--fix", "--exclude=k.py", stdin=given).data == given
    assert path.read_text() == OLD_NAME


def test_a_file_that_cannot_be_saved_keeps_its_findings(check):
    write("k.py", OLD_NAME).chmod(0o444)
    outcome = check(NEW_JAX, "--fix")
    assert (outcome.status, len(outcome.lines), outcome.errors) == (2, 1, ["./k.py: not fixed: it is read-only"])
