"""`# noqa` comments: reading them as flake8 does, adding them, and finding those that silence nothing."""

import re

_NAMES_A_CODE = re.compile(r"# (?i:noqa:[\w, \t]*PAL)\d")


def may_name_codes(text: str) -> bool:
    """The quick test for a comment with a code of ours, which a file that no longer uses Pallas may have kept."""
    return _NAMES_A_CODE.search(text) is not None
