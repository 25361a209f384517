"""Checking a file that needs the Triton module against the last release that has it."""

from __future__ import annotations

import ast

from pallas_lint.data import limits
from pallas_lint.settings import JaxVersion
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.source import Source

FOR_TRITON = JaxVersion(limits.LAST_WITH_TRITON, "the last release that has the Triton module", assumed=True)


def checked_as(source: Source, jax: JaxVersion) -> JaxVersion:
    """The release to check against. A file that always imports the Triton module refutes the guess of a later one."""
    if jax.assumed and jax.number >= limits.TRITON_REMOVED and any(map(_imports_triton, source.tree.body)):
        return FOR_TRITON
    return jax


def is_set_back(jax: JaxVersion) -> bool:
    """Whether `checked_as` chose this release. The file's import then gets a finding."""
    return jax == FOR_TRITON


def _imports_triton(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    package = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return any(shorten(package + alias.name).partition(".")[0] == "pltriton" for alias in statement.names)
