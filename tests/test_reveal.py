"""What the interpreter infers, in short programs: `reveal_type(x)  # revealed: f32[8, 128]`."""

import re
from pathlib import Path

import pytest

from pallas_lint import Settings
from pallas_lint.engine.runner import run
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.type_text import type_text
from pallas_lint.symbolic.algebra import show

HEAD = """\
import contextlib, dataclasses, functools
import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
from typing import reveal_type
"""
_, *PARTS = re.split(r"^## (.*)\n", Path(__file__).with_name("reveal.txt").read_text("utf-8"), flags=re.MULTILINE)
PROGRAMS = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def described(value, constraints):
    if type(value) not in (Array, Ref):
        return show(constraints.resolve(value))
    text = type_text(constraints.resolve(value.dtype), constraints.expand(value.dims))
    return f"{value.buffer.space or '?'} Ref {text}" if type(value) is Ref else text


@pytest.mark.parametrize("name", PROGRAMS)
def test_revealed(name):
    """Where paths differ, their answers are joined by `|` in alphabetical order."""
    text, revealed = HEAD + PROGRAMS[name], {}

    def note(explorer, paths):
        for call in (op for path in paths for op in path.ops):
            if type(call) is Call and call.name == "typing.reveal_type":
                line = explorer.program.source.span(call.node).line
                revealed.setdefault(line, set()).add(described(call.args.values[0], call.constraints))

    assert run(text, None, Settings(backend="tpu", jax_version="0.12.1"), None, note).findings == []
    comments = (line.partition("# revealed: ")[2] for line in text.split("\n"))
    expected = {number: comment for number, comment in enumerate(comments, 1) if comment}
    assert expected and {line: " | ".join(sorted(answers)) for line, answers in revealed.items()} == expected
