"""From a name to a document, or to one line that says why not."""

from __future__ import annotations

import os
from pathlib import Path

from pallas_lint.fixes.files import FileError, SourceFile, encoding_of, read_source
from pallas_lint.frontends.documents import Document


class InputError(Exception):
    """An input cannot be used. The message is one line that names it and the cause."""


def read_document(name: str, data: bytes | None = None) -> Document:
    """The file of this name, or the given content under this name. Raises InputError."""
    path = Path(os.path.abspath(name))
    try:
        file = read_source(path) if data is None else SourceFile(path, encoding_of(data), data)
    except FileError as error:
        raise InputError(f"{name}: {error}") from error
    if not name.endswith(".ipynb"):
        return Document(name, file)
    from pallas_lint.frontends.notebooks.document import Notebook

    try:
        return Notebook(name, file)
    except ValueError as error:
        raise InputError(f"{name}: not a valid notebook: {error}") from error
