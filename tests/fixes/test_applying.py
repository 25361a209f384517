"""Applying fixes to text and to files loses nothing."""

import os
import re

import pytest

from pallas_lint.findings import Edit, Finding, Fix, Span
from pallas_lint.fixes import apply_edits, fix_text
from pallas_lint.fixes.files import FileError, read_source, write_source

IMPORT = Edit(Span(1, 0, 1, 0), "import m\n")


def replacing(pairs, safe=True, also=()):
    """A check that offers to replace each match of a pattern."""

    def check(text):
        found = []
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            for pattern, new in pairs.items():
                for match in re.finditer(pattern, line):
                    span = Span(number, match.start(), number, match.end())
                    found.append(Finding("PAL601", "x", span, "", fix=Fix((*also, Edit(span, new)), safe)))
        return found

    return check


def test_fixes_repeat_until_none_is_left():
    result = fix_text("a + a", replacing({"a": "b", "b": "c"}), unsafe=False)
    assert (result.text, result.fixed, result.remaining) == ("c + c", 4, [])


def test_unsafe_fixes_are_applied_only_on_request():
    assert len(fix_text("a", replacing({"a": "b"}, safe=False), unsafe=False).remaining) == 1
    assert fix_text("a", replacing({"a": "b"}, safe=False), unsafe=True).text == "b"


def test_an_overlapping_fix_waits():
    assert fix_text("f(a)", replacing({r"f\(a\)": "g[a]", "a": "b"}), unsafe=False).text == "g[b]"


def test_an_import_is_added_once():
    assert fix_text("a\na\n", replacing({"a": "m.b"}, also=[IMPORT]), unsafe=False).text == "import m\nm.b\nm.b\n"


@pytest.mark.parametrize("broken", ["(", "f(k=1, k=2)"])
def test_a_fix_that_breaks_the_text_is_left_out(broken):
    result = fix_text("a\nb\n", replacing({"a": broken, "b": "c"}), unsafe=False)
    assert (result.text, result.fixed, len(result.remaining)) == ("a\nc\n", 1, 1)


def test_fixes_that_undo_each_other_change_nothing():
    assert fix_text("a", replacing({"a": "b", "b": "a"}), unsafe=False).text == "a"


def test_each_line_keeps_its_line_end():
    edits = [Edit(Span(line, 0, line, 1), "x\ny") for line in (1, 2, 3)]
    assert apply_edits("\ufeffa\r\nb\nc\r\f\n", edits) == "\ufeffx\r\ny\r\nx\ny\nx\ry\r\f\n"


@pytest.mark.parametrize("span", [Span(9, 0, 9, 1), Span(1, 0, 1, 9), Span(1, 1, 1, 3)])
def test_impossible_edits_are_refused(span):
    with pytest.raises(ValueError, match="line"):
        apply_edits("abc\n", [Edit(Span(1, 0, 1, 2), "x"), Edit(span, "y")])


@pytest.mark.parametrize(
    "data",
    [b"\xef\xbb\xbfold = '\xc3\xa9'\r\n", b"# coding: latin-1\nold = '\xe9'", b"# coding: latin-1\rold = '\xe9'\r"],
)
def test_a_file_keeps_its_bytes_mode_and_links(tmp_path, data):
    target, link = tmp_path / "k.py", tmp_path / "link.py"
    target.write_bytes(data)
    target.chmod(0o751)
    link.symlink_to(target)
    file = read_source(link)
    assert "'é'" in file.text
    write_source(file, file.text.replace("old", "new"))
    assert target.read_bytes() == data.replace(b"old", b"new")
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o751
    assert sorted(os.listdir(tmp_path)) == ["k.py", "link.py"]


def _full_disk(handle):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize("cause", ["changed on disk", "ascii", "read-only", "No space"])
def test_a_file_that_cannot_be_replaced_is_left_alone(tmp_path, monkeypatch, cause):
    path = tmp_path / "k.py"
    path.write_text("# coding: ascii\n")
    file = read_source(path)
    if cause == "changed on disk":
        path.write_text("saved = 1\n")
    elif cause == "read-only":
        path.chmod(0o444)
    elif cause == "No space":
        monkeypatch.setattr(os, "fsync", _full_disk)
    before = path.read_bytes()
    with pytest.raises(FileError, match=cause):
        write_source(file, "é = 1" if cause == "ascii" else "x = 1")
    assert path.read_bytes() == before
    assert os.listdir(tmp_path) == ["k.py"]


@pytest.mark.parametrize("data", [b"\n\n\n'\xe9'", b"# coding: nonsense\n", b"# coding: hex\n"])
def test_undecodable_files(tmp_path, data):
    (tmp_path / "k.py").write_bytes(data)
    with pytest.raises(FileError, match="cannot decode"):
        read_source(tmp_path / "k.py")
