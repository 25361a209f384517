"""The plain Python with which wrappers work out sizes gives in the model what it gives in Python."""

import pytest

from pallas_lint import Settings
from pallas_lint.engine.runner import run
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import UNKNOWN_ITEMS
from pallas_lint.symbolic.symbols import SymExpr

HEAD = """\
import copy, dataclasses, enum, itertools, math, operator, typing

@dataclasses.dataclass
class Config:
    rows: int = 128
    sizes: list = dataclasses.field(default_factory=list)

class Pair(typing.NamedTuple):
    a: int = 1
    b: int = 2

class Mode(str, enum.Enum):
    FAST = "fast"
    SLOW = "slow"

class Plain(enum.Enum):
    ONE = 1

def divisor(size, most):
    for each in range(most, 0, -1):
        if size % each == 0:
            return each

def counted_down(size, each):
    while size % each:
        each -= 1
    return each
"""
# Statements before the expression end with a semicolon.
KNOWN = """
len({4, 4, 8})
{1, 2} == {2, 1}
len(set((8, 8)))
len({size for size in (8, 8, 16)})
8 in frozenset([4, 8])
sorted({128, 64})
sorted([(2, 1), (1, 2), (1, 1)], key=lambda pair: pair[0], reverse=True)
s = [3, 1, 2]; s.sort(); s
s = [1, 2, 3]; s[1:] = [7]; s
(4, 4, 8).count(4)
divisor(1018, 600)
counted_down(1000, 400)
max(each for each in range(1, 200) if 384 % each == 0)
pow(2, 7) + math.isqrt(65) + int(math.pow(2, 3))
operator.itemgetter(1)((4, 8)) + operator.index(2)
list(itertools.accumulate([1, 2, 3], initial=0))
list(itertools.accumulate([2, 3], operator.mul))
list(itertools.pairwise([1, 2, 3]))
list(itertools.islice([1, 2, 3], 1, 2))
list(itertools.combinations([1, 2, 3], 2))
list(itertools.repeat(1, 3))
list(itertools.chain.from_iterable([[1], [2, 3]]))
list(itertools.product(range(2), repeat=2))
Config(**dataclasses.asdict(Config(8))).rows
dataclasses.astuple(Config(8))[0]
[field.name for field in dataclasses.fields(Config)]
Pair(b=5)._asdict()["b"]
a = Config(); b = copy.copy(a); b.rows = 8; b.sizes.append(1); (a.rows, a.sizes)
a = Config(); b = copy.deepcopy(a); b.sizes.append(1); (a.sizes, b.sizes)
getattr(Config(), "columns", 4), hasattr(Config(), "rows")
Mode("slow") is Mode.SLOW, Mode["FAST"].value, Mode.FAST == "fast", Mode.FAST is str("fast")
dict.fromkeys("ab", 1)["b"]
"BSHD".index("H"), str(8) + "a"
isinstance(3, int | None), isinstance(None, int | None), isinstance("a", int | None)
"""
# The model need not know these, but a guess would be wrong.
TRAPS = """
{1, 3} <= {2, 3}
{1, 2} == (1, 2)
s = {1}; s.add(2); 2 in s
s = set([1]); s.discard(1); len(s)
len({1, 2} | {2})
isinstance({1}, tuple), isinstance({1}, list)
Plain.ONE == 1
i = iter([1, 2, 3]); list(itertools.islice(i, 1)); next(i)
"""


def both(line):
    *statements, expression = line.split("; ")
    text = HEAD + "".join(f"{statement}\n" for statement in statements)
    names, found = {"__name__": __name__}, []
    exec(text, names)

    def note(explorer, paths):
        calls = (op for path in paths for op in path.ops if type(op) is Call and op.name == "pl.cdiv")
        found.extend(call.args.values[0] for call in calls)

    body = "".join(f"    {statement}\n" for statement in [*statements, f"pl.cdiv(({expression}), 1)"])
    run(f"from jax.experimental import pallas as pl\n{HEAD}def wrapper():\n{body}", None, Settings(), None, note)
    return found[0], eval(expression, names)


def may_be(model, real):
    if isinstance(model, tuple | list) and UNKNOWN_ITEMS not in model:
        return len(model) == len(real) and all(map(may_be, model, real))
    return isinstance(model, SymExpr | tuple | list) or model == real


@pytest.mark.parametrize("line", KNOWN.strip().splitlines())
def test_it_is_known(line):
    model, real = both(line)
    assert model == real


@pytest.mark.parametrize("line", TRAPS.strip().splitlines())
def test_it_is_right_or_unknown(line):
    assert may_be(*both(line))
