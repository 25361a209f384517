"""A cell in IPython's syntax as Python, line for line and with each column of Python code in its place."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

# Cell magics whose body is Python that runs in the notebook.
_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug"})
_SHELL_CELL_MAGICS = frozenset({"bash", "sh", "shell", "script", "system", "sx"})
_CELL_MAGIC = re.compile(r"\s*%%(\w*)")
_TIMED = re.compile(r"(%time(?:it)?\s+(?:-[nrp]\s*\d+\s+|-[oqtc]\s+)*)(.+)")
# Any target, such as `times["a=%d" % n]`, up to the `=` that a magic follows.
_ASSIGNED = re.compile(r"""((?:[^"'#]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')+?(?<![-+*/%@&|^<>=!:])=)\s*[%!]""")
_ESCAPED = re.compile(
    r"[%!?/,;]|[\w.*\[\]-]+\?\??\s*$"
    r"|(?:pip|conda|mamba|uv|cd|ls|cat|cp|mv|rm|mkdir|env|run|load_ext|matplotlib)\s+[^\s=(]"
)
# Stands for what a magic returns. The name is not defined, so its value is unknown.
_RESULT = "get_ipython()"


def as_python(header: str, lines: list[str]) -> list[str]:
    """The header line, then one line for each of the cell's. Raises SyntaxError, with lines counted from the header.

    Python's own parser says which lines are not Python, so a `%` or `!=` that continues an expression is left alone.
    """
    first = _first_code(lines)
    if first is None:
        return [header, *lines]
    if (magic := _CELL_MAGIC.match(lines[first])) and magic[1] not in _PYTHON_CELL_MAGICS:
        return [header, *["#"] * len(lines)]
    # IPython also runs a cell that is indented as a whole.
    result = [f"if 1:  {header}" if not magic and lines[first][0] in " \t" else header, *lines]
    if magic:
        result[first + 1] = "#"
    while error := _syntax_error("\n".join(result)):
        index = (error.lineno or 0) - 1
        if not 0 < index < len(result) or not _replace_magic(result, index):
            raise error
    return result


def shell_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each line of a cell that a shell may run, with its index, and joined with the lines that continue it."""
    first = _first_code(lines) or 0
    magic = _CELL_MAGIC.match(lines[first])
    if magic and magic[1] not in _PYTHON_CELL_MAGICS | _SHELL_CELL_MAGICS:
        return
    margin = lines[first].removesuffix(lines[first].lstrip())
    numbered = enumerate(lines)
    for index, line in numbered:
        while line.endswith("\\"):
            line = line[:-1] + " " + next(numbered, (0, ""))[1]
        yield index, line.removeprefix(margin)


def _first_code(lines: list[str]) -> int | None:
    return next((index for index, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), None)


def _replace_magic(lines: list[str], index: int) -> bool:
    code = lines[index].lstrip()
    indent = lines[index].removesuffix(code)
    if code.startswith(("%", "!")) and re.search(r"=\s*\\$", lines[index - 1]):
        replacement = _RESULT
    elif (timed := _TIMED.match(code)) and not _syntax_error(kept := "if 1:".ljust(len(timed[1])) + timed[2]):
        replacement = kept
    elif _ESCAPED.match(code):
        replacement = "pass"
    elif assigned := _ASSIGNED.match(code):
        replacement = f"{assigned[1]} {_RESULT}"
    else:
        return False
    continued = lines[index].endswith("\\")
    lines[index] = indent + replacement
    while continued and (index := index + 1) < len(lines):
        continued = lines[index].endswith("\\")
        lines[index] = "#"
    return True


def _syntax_error(text: str) -> SyntaxError | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(text + "\n")
        except SyntaxError as error:
            return error
        except (ValueError, RecursionError, MemoryError) as error:
            return SyntaxError(str(error) or "the cell nests too deeply")
    return None
