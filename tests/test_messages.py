"""Each bad fixture's findings, word for word, so that a change of wording shows in review.

`python -m pytest tests/test_messages.py --update` writes them anew.
"""

import pytest

from cases import FIXTURES, bad_cases


@pytest.mark.parametrize("area", sorted({case.area for case in bad_cases()}))
def test_messages_and_columns_are_as_stored(area, request):
    lines = [
        f"{case.path.parent.name}/{case.path.name}:{each.line}:{each.column + 1}: {each.code} {each.message}"
        for case in bad_cases()
        if case.area == area
        for each in case.findings()
    ]
    stored = FIXTURES / area / "findings.txt"
    if request.config.getoption("--update"):
        stored.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    assert lines == stored.read_text("utf-8").splitlines()
