"""A file as the engine sees it, and the way back from the engine's lines to the user's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from pallas_lint.findings import Finding, Fix, Span
from pallas_lint.fixes.files import SourceFile

LINE_END = re.compile(r"\r\n?|\n")


def shown_path(path: str | os.PathLike[str]) -> str:
    """With `/`, and relative to the working folder if the file is inside it."""
    return os.path.abspath(path).removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")


class Document:
    """A Python file. `name` is spelt as the user gave it, `text` is the module.

    `problems` names the parts that were left out of the module.
    """

    is_notebook = False

    def __init__(self, name: str, file: SourceFile, text: str | None = None) -> None:
        self.name = name
        self.file = file
        self.text = file.text if text is None else text
        self.problems: list[str] = []

    @property
    def short_name(self) -> str:
        return self.name.removeprefix(os.curdir + os.sep)

    @property
    def portable_name(self) -> str:
        return shown_path(self.name)

    def drop_content(self) -> None:
        """Keep the module only, for a run that needs neither `file_span` nor `content_for`."""
        self.file = replace(self.file, data=b"")

    @cached_property
    def _lines(self) -> list[str]:
        return LINE_END.split(self.text)

    def line(self, number: int) -> str:
        """What the user wrote on a line of the module."""
        return self._lines[number - 1] if 0 < number <= len(self._lines) else ""

    def locate(self, line: int) -> tuple[int | None, int]:
        """The cell, if any, and the line in it."""
        return None, line

    def position(self, line: int, column: int) -> str:
        cell, line = self.locate(line)
        return f"{'' if cell is None else f'cell {cell}:'}{line}:{column + 1}"

    def file_span(self, span: Span) -> Span:
        """The same range in the file on disk."""
        return span

    def reworded(self, message: str) -> str:
        """A text of the engine's, with the lines that it names as the user counts them."""
        return message

    def accepts(self, fix: Fix, text: str) -> bool:
        """Whether a fix to the module, which earlier fixes may have turned into `text`, can be saved."""
        return True

    def fitted(self, findings: Iterable[Finding], text: str) -> list[Finding]:
        """With their messages reworded, and without the fixes that cannot be saved."""
        return [self.savable(replace(each, message=self.reworded(each.message)), text) for each in findings]

    def savable(self, finding: Finding, text: str) -> Finding:
        return replace(finding, fix=None) if finding.fix and not self.accepts(finding.fix, text) else finding

    def content_for(self, text: str) -> str:
        """The file's content for a fixed module. Raises ValueError if there is none."""
        return text
