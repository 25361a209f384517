"""Loading the checks into a process that a front end owns."""

from __future__ import annotations

import functools
import gc


@functools.cache
def load_checks() -> None:
    """Import libcst, the model and the rules. All that this makes lives on, so the collector need never look at it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        from pallas_lint.checks import registry, runner  # noqa: F401

        registry.all_rules()
        gc.freeze()
    finally:
        if collecting:
            gc.enable()
