"""A notebook's code cells, joined in order into one module."""

from __future__ import annotations

import re
from functools import cached_property

from pallas_lint.findings import Fix, Span
from pallas_lint.fixes.files import SourceFile
from pallas_lint.frontends.documents import LINE_END, Document
from pallas_lint.frontends.notebooks.magics import as_python, shell_lines
from pallas_lint.frontends.notebooks.storage import code_cells, offset_in_json, source_ranges, with_sources
from pallas_lint.frontends.syntax_errors import newer_syntax_hint
from pallas_lint.project.gate import may_use_pallas

_OWN_LINE = re.compile(r"(?<!\.py, )\bline (\d+)\b")  # Not that of another file, as in "helpers.py, line 12".


class Notebook(Document):
    """Raises ValueError for content that is no notebook.

    A header line opens each cell, and a line of Python stands in for each line that is not. These stand-ins end in a
    comment that makes them unique, so that they are found again in a fixed module.
    """

    is_notebook = True

    def __init__(self, name: str, file: SourceFile) -> None:
        super().__init__(name, file, "")
        self._sources = code_cells(file.data)
        self._origins: list[tuple[int, int, str]] = []  # For each line of the module: cell, line (0: header), text.
        self._stand_ins: dict[str, int] = {}
        if self._may_use_pallas():
            self.text = "".join(f"{line}\n" for cell in self._sources for line in self._add(cell))

    def _may_use_pallas(self) -> bool:
        code = "\n".join(self._sources.values())
        return may_use_pallas(code) or may_use_pallas(re.sub(r"(?m)^[%!].*", "", code), self.file.path)

    def _add(self, cell: int) -> list[str]:
        written = LINE_END.split(self._sources[cell])
        notes: dict[int, str] = {}
        try:
            lines = as_python("#", written)
            notes = _install_notes(written)
        except SyntaxError as error:  # Jupyter would run nothing of this cell, and go on with the others.
            line = min(max(1, (error.lineno or 0) - 1), len(written))
            cause = error.msg + newer_syntax_hint(written[line - 1], error)
            self.problems.append(f"{self.name}:cell {cell}:{line}: cell skipped, syntax error: {cause}")
            lines = ["#"] * (len(written) + 1)
        for index, original in enumerate(["", *written]):
            if lines[index] != original:
                lines[index] += f"  # cell {cell}, line {index}{notes.get(index, '')}"
                self._stand_ins[lines[index]] = len(self._origins)
            self._origins.append((cell, index, original))
        return lines

    def _origin(self, line: int) -> tuple[int, int, str]:
        return self._origins[min(line, len(self._origins)) - 1]

    def line(self, number: int) -> str:
        return self._origin(number)[2] if number <= len(self._origins) else ""

    def locate(self, line: int) -> tuple[int, int]:
        cell, index, _ = self._origin(line)
        return cell, max(1, index)

    @cached_property
    def _ranges(self) -> dict[int, tuple[int, int]]:
        return source_ranges(self.file.data.decode("latin-1"))  # In bytes.

    def file_span(self, span: Span) -> Span:
        start = self._in_file(span.line, span.column, is_end=False)
        return Span(*start, *max(start, self._in_file(span.end_line, span.end_column, is_end=True)))

    def _in_file(self, line: int, column: int, is_end: bool) -> tuple[int, int]:
        cell, index = self.locate(line)
        starts = [0, *(end.end() for end in LINE_END.finditer(self._sources[cell]))]
        in_source = starts[index - 1] + min(column, len(self.line(line)))
        data = self.file.data
        offset = offset_in_json(data, self._ranges[cell], in_source, is_end)
        above = data.count(b"\n", 0, offset) + data.count(b"\r", 0, offset) - data.count(b"\r\n", 0, offset)
        start = max(data.rfind(b"\n", 0, offset), data.rfind(b"\r", 0, offset)) + 1
        return above + 1, len(data[start:offset].decode(self.file.encoding))

    def reworded(self, message: str) -> str:
        return _OWN_LINE.sub(lambda at: "line {1} of cell {0}".format(*self.locate(int(at[1]))), message)

    def accepts(self, fix: Fix, text: str) -> bool:
        """A fix may not touch a stand-in, but may add lines before one that follows a line of Python."""
        lines = ["", *text.split("\n"), ""]
        for edit in fix.edits:
            first, last = edit.span.line, edit.span.end_line
            if edit.span.column == edit.span.end_column == 0 and edit.text[-1:] in ("", "\n"):
                if first == last and (
                    first == 1 or all(line in self._stand_ins for line in lines[first - 1 : last + 1])
                ):
                    return False
                last -= 1
            if any(line in self._stand_ins for line in lines[first : last + 1]):
                return False
        return True

    def content_for(self, text: str) -> str:
        lines = text.removesuffix("\n").split("\n")
        if lines[0] not in self._stand_ins or [line for line in lines if line in self._stand_ins] != [*self._stand_ins]:
            raise ValueError("the fixes would reach across cells or into a magic")
        cells: dict[int, list[str]] = {}
        for line in lines:
            if line in self._stand_ins:
                cell, index, line = self._origins[self._stand_ins[line]]
                if index == 0:
                    cells[cell] = []
                    continue
            cells[cell].append(line)
        changed = {
            cell: ("\r\n" if "\r\n" in self._sources[cell] else "\n").join(written)
            for cell, written in cells.items()
            if written != LINE_END.split(self._sources[cell])
        }
        return with_sources(self.file.text, changed)


def _install_notes(written: list[str]) -> dict[int, str]:
    """By line from 1. They go in the module, so that its text alone says which JAX the notebook installs."""
    from pallas_lint.project.formats.installs import note

    return {index + 1: note(command) for index, command in shell_lines(written)}
