"""Types in JAX's short notation, such as `bf16[256, 128]`."""

from __future__ import annotations

import re
from collections.abc import Callable

from pallas_lint.ir.dtypes import DType, ElementType
from pallas_lint.ir.traced import Dims
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size


def short_name(dtype: ElementType) -> str:
    if not isinstance(dtype, DType):
        return "?"
    return re.sub(r"^(b?f|u|i|c)(?:loat|int|nt|omplex)", r"\1", dtype.name)


def type_text(dtype: ElementType, dims: Dims, size_text: Callable[[Size], str] = show) -> str:
    """What is not known is `?`, and a shape of unknown rank is `...`."""
    return f"{short_name(dtype)}[{', '.join(map(size_text, dims)) if type(dims) is tuple else '...'}]"
