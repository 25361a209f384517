"""The quick test that keeps files without Pallas from paying for libcst."""

from __future__ import annotations

import os
import re

# What a file that gets Pallas through a module of its project can hardly do without, whatever it calls that module.
_TELLTALE = re.compile(r"pl(?:tpu|gpu|sc|triton|t)?\.[A-Za-z]|BlockSpec|program_id|out_shape|out_type|CompilerParams")


def may_use_pallas(text: str, path: str | os.PathLike[str] | None = None) -> bool:
    if "pallas" in text:
        return True
    if path is None or "import" not in text or not _TELLTALE.search(text):
        return False
    import ast
    import warnings
    from pathlib import Path

    from pallas_lint.project.reexports import Reexports
    from pallas_lint.syntax.scopes import Scopes

    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(Reexports(Path(path)).pallas_names(Scopes(ast.parse(text.removeprefix("\ufeff")))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
