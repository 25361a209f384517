"""The JAX config flags that a file switches on."""

from __future__ import annotations

import ast
import re

from pallas_lint.ir.values import Args
from pallas_lint.syntax.source import Source


def _flag(source: Source, name: str, mention: str) -> bool | None:
    """True if top-level statements switch it on, False if nothing matches the pattern `mention`, else None."""
    return source.derived(_read, name, mention)


def _read(source: Source, name: str, mention: str) -> bool | None:
    if not re.search(mention, source.text, re.IGNORECASE):
        return False
    switch = rf"[\w.]+\('{name}', (?:val=)?(?:True|1)\)|[\w.]*environ\['{name.upper()}'\] = '(?:1|[Tt]rue)'"
    texts = [text for each in source.tree.body if re.search(mention, text := ast.unparse(each), re.IGNORECASE)]
    return bool(texts) if all(re.fullmatch(switch, text) for text in texts) else None


def enables_x64(source: Source) -> bool:
    """Whether 64-bit mode is surely on. Without it, JAX narrows 64-bit dtypes to 32 bits."""
    return _flag(source, "jax_enable_x64", "(?:en|dis)able_x64") is True


def pipeline_is_primitive(source: Source) -> bool:
    """Whether TPU pipelines surely become a primitive of their own, which checks more."""
    return _flag(source, "jax_use_emit_pipeline_primitive", "use_emit_pipeline_primitive") is True


def pipeline_gets_step(args: Args, source: Source) -> bool | None:
    """Whether the TPU pipeline with these arguments gives its body a `PipelineStep` first. None if not known."""
    given = args.get("_explicit_indices")
    if given is None:
        return _flag(source, "jax_pallas_tpu_pipeline_explicit_indices", "tpu_pipeline_explicit_indices")
    return given if type(given) is bool else None
