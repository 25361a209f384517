"""The commands with which a notebook installs packages.

A notebook is checked as one module, in which a comment on the line that stands in for such a command carries it.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from pallas_lint.project.formats import pip
from pallas_lint.project.requirements import Declared, JaxRequirement, shows_gpu

_INSTALL = re.compile(r"(?:^|[\s!%/])(?:(?:pip[\d.]*|conda|mamba|micromamba)(?: +-\S+)* +install|(?:uv|poetry) +add)\s")
_NOTE = re.compile(r', runs ("(?:[^"\\]|\\.)*")$', re.MULTILINE)
_INCLUDING = ("-r", "--requirement", "--requirements", "-c", "--constraint")


def note(line: str) -> str:
    """The end of the comment for a line of shell or a magic. Empty unless it installs something."""
    return f", runs {json.dumps(line)}" if _INSTALL.search(line) and not line.lstrip().startswith("#") else ""


def read(module: str) -> Declared:
    """A later command replaces what an earlier one installed. An indented command may not run, so it is not main."""
    requirements: list[JaxRequirement] = []
    includes: list[tuple[str, bool]] = []
    lines = [json.loads(quoted) for quoted in _NOTE.findall(module)]
    for line in lines:
        main = not line[:1].isspace()
        for words in _arguments(line):
            found = [each._replace(main=main) for each in map(pip.from_line, words) if each]
            replaced = {each.name for each in found if each.is_bounded and each.main and not each.marker}
            requirements = [each._replace(specifiers=("",)) if each.name in replaced else each for each in requirements]
            requirements += found
            includes += [(file, main) for flag, file in pairwise(words) if flag in _INCLUDING]
    return Declared(tuple(requirements), tuple(includes), any(map(shows_gpu, lines)))


def _arguments(line: str) -> Iterator[list[str]]:
    """Those of each command on the line that installs."""
    lexer = shlex.shlex(re.sub(r"\s#.*", "", line), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word.strip(";&|"):
                commands[-1].append(word)
            else:
                commands.append([])
    except ValueError:  # A quote is left open, so the shell runs nothing.
        return
    for words in commands:
        if words and words[0].lstrip("!") != "echo" and "--dry-run" not in words and _INSTALL.search(" ".join(words)):
            yield words
