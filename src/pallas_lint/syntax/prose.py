"""Telling a text's code from its comments and strings, without parsing it."""

from __future__ import annotations

import re

WORD = re.compile(r"[^\W\d]\w*")
PROSE = re.compile(
    r"""\#[^\n]*+
    | \"{3} (?: [^"\\]++ | \\. | "(?!"") )*+ \"{3}
    | '{3} (?: [^'\\]++ | \\. | '(?!'') )*+ '{3}
    | " (?: [^"\\\n]++ | \\. )*+ "
    | ' (?: [^'\\\n]++ | \\. )*+ '""",
    re.VERBOSE | re.DOTALL,
)
