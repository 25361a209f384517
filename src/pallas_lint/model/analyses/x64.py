"""Whether a file turns JAX's 64-bit mode on. Without it, JAX narrows 64-bit dtypes to 32 bits."""

from __future__ import annotations

import ast
import re

from pallas_lint.syntax.source import Source

_SWITCH = re.compile(
    r"[\w.]+\('jax_enable_x64', (?:val=)?(?:True|1)\)"
    r"|[\w.]*environ\['JAX_ENABLE_X64'\] = '(?:1|[Tt]rue)'"
)
_ANY_SWITCH = re.compile(r"(?:en|dis)able_x64", re.IGNORECASE)


def enables_x64(source: Source) -> bool:
    """True if a top-level statement does so, and no other code in the file touches the mode."""
    if not _ANY_SWITCH.search(source.text):
        return False
    texts = [text for statement in source.tree.body if _ANY_SWITCH.search(text := ast.unparse(statement))]
    return bool(texts) and all(_SWITCH.fullmatch(text) for text in texts)
