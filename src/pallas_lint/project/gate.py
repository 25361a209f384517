"""The quick test that keeps files without Pallas from paying for libcst."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

# What a file that gets Pallas through a module of its project can hardly do without, whatever it calls that module.
_TELLTALES = ("BlockSpec", "program_id", "out_shape", "out_type", "CompilerParams")
_USUAL_ALIAS = re.compile(r"pl(?<!impl)(?:tpu|gpu|sc|triton|t)?\.[A-Za-z]")
_USES_ARRAYS = re.compile(r"(?:import|from) +(?:jax|numpy)\b")


def may_use_pallas(text: str, path: str | os.PathLike[str] | None = None) -> bool:
    if "pallas" in text:
        return True
    if (
        path is None
        or "import" not in text
        or not (any(word in text for word in _TELLTALES) or _USUAL_ALIAS.search(text))
    ):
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


def uses_arrays(text: str) -> bool:
    return ("jax" in text or "numpy" in text) and _USES_ARRAYS.search(text) is not None


def may_call_kernels(
    text: str, path: str | os.PathLike[str] | None, is_checked: Callable[[str], bool] = lambda path: False
) -> bool:
    """Whether a file without Pallas leads to another file's launch. A test is left to that file, if it `is_checked`."""
    if path is None or not uses_arrays(text):
        return False
    from pathlib import Path

    from pallas_lint.project import ways

    homes = ways.to_launches(text, Path(path)).homes
    return bool(homes) and not (ways.is_test(Path(path)) and all(is_checked(str(home)) for home in homes))
