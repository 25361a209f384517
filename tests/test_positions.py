"""Our positions are those of libcst's own provider."""

import random

import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider

from cases import all_cases
from pallas_lint.syntax.positions import spans_of

ODD = '''\
@decorated  # é😀
async def f(a, /, *b: int, c=(1), **d) -> (None):
\tx = f"""{a!r:>{c}}
  {b=}""" "more" \\
     'yet'
\tif (y := (((a)))) : pass; del x
\telif a: return [i async for i in b if i][1:2, ...]
\x0c
\telse:
\t\ttry: yield
\t\texcept* E as e: raise
\tmatch a:
\t\tcase {"k": [1, *r], **o} | C(z=_) if r: assert r, lambda: -1
class C(B, metaclass=M): ...
'''
TEXTS = [ODD, *(case.source for case in random.Random(0).sample(all_cases(), 20))]


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_every_node_has_the_providers_range(text):
    module = cst.parse_module(text)
    ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    expected = {node: (at.start.line, at.start.column, at.end.line, at.end.column) for node, at in ranges.items()}
    assert spans_of(module, 1) == expected
