"""The API rules: what resolves to Pallas, what a guard excuses, and what the fixes write."""

import pytest

from pallas_lint import Settings, check_source
from pallas_lint.fixes import fix_text

HEAD = """\
import jax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
"""
GPU = "from jax.experimental.pallas import mosaic_gpu as plgpu\n"


def findings(text, version="0.12.1"):
    found = check_source(text, settings=Settings(jax_version=version))
    return [finding for finding in found if finding.code.startswith(("PAL6", "PAL0"))]


def names(body, version="0.12.1"):
    return [finding.name for finding in findings(HEAD + body, version)]


EXCUSED = [
    "if hasattr(pl, 'load'):\n    f = pl.load",
    "f = pl.ANY if hasattr(pl, 'ANY') else pltpu.ANY",
    "f = hasattr(pl, 'load') and pl.load",
    "f = getattr(pltpu, 'CompilerParams', None) or pltpu.TPUCompilerParams",
    "f = getattr(pl, 'ANY', None)\nif f is None:\n    f = pltpu.ANY",
    "OLD = jax.__version_info__ < (0, 9)\ndef f():\n    if not OLD:\n        return\n    return pl.load",
    "def f():\n    assert jax.__version_info__[:2] <= (0, 8)\n    return pl.load",
    "from packaging import version\nif version.parse(jax.__version__) < version.parse('0.9'):\n    f = pl.load",
    "major, minor = map(int, jax.__version__.split('.')[:2])\nif minor < 9:\n    f = pl.load",
    "major, minor, *_ = jax.__version_info__\nf = pl.load if minor < 9 else None",
    "f = {True: lambda: pl.ANY, False: lambda: pltpu.ANY}[hasattr(pl, 'ANY')]()",
    "class A:\n    lib = pl\n    def __init__(self, lib):\n        self.lib = lib\n        self.lib.load",
    "for name in ('ANY',):\n    if hasattr(pl, name):\n        break\nelse:\n    f = pltpu.ANY",
    "def f():\n    for m in (pl,):\n        if hasattr(m, 'ANY'):\n            return m.ANY\n    return pltpu.ANY",
    "def f(new):\n    return pl.ANY if new else pltpu.ANY\nf(hasattr(pl, 'ANY'))",
    "NEW = jax.__version_info__ >= (0, 9)\ndef f(old=not NEW):\n    return pl.load if old else None",
    "old = lambda: pltpu.ANY\nf = pl.ANY if hasattr(pl, 'ANY') else old()",
    "class Old:\n    def f(self):\n        return pl.load\nf = Old() if hasattr(pl, 'load') else None",
    "if jax.__version__.startswith('0.4'):\n    f = pl.load",
    "import re\nif re.match('0.4', jax.__version__):\n    f = pl.load\nelse:\n    f = pl.store",
    "def is_old():\n    return jax.__version_info__ < (0, 9)\nif is_old():\n    f = pl.load",
    "from .compat import HAS_LOAD\nif HAS_LOAD:\n    f = pl.load",
    "from . import compat\nif compat.OLD:\n    f = pl.load",
    "class A:\n    def __init__(self):\n        self.old = hasattr(pl, 'load')\n"
    "    def f(self):\n        return pl.load if self.old else None",
    "old = False\nif jax.__version_info__ < (0, 9):\n    old = True\nif old:\n    f = pl.load",
    "match jax.__version_info__[:2]:\n    case (0, 8):\n        f = pl.load",
    "try:\n    f = pl.load\nexcept AttributeError:\n    f = pl.swap",
    "try:\n    pl.load\nexcept AttributeError:\n    pass\nelse:\n    f = pl.store",
    "def f():\n    try:\n        return pl.ANY\n    except AttributeError:\n        pass\n    return pltpu.ANY",
    "try:\n    from jax.experimental.pallas import load\n    f = pl.store\nexcept ImportError:\n    f = None",
    "def f(k):\n    try:\n        return pl.pallas_call(k, backend='triton')\n    except TypeError:\n        return k",
    "import contextlib\nwith contextlib.suppress(AttributeError):\n    f = pl.load",
    "def old():\n    return pl.load\nf = old if hasattr(pl, 'load') else None",
    "import pytest\ndef test():\n    with pytest.raises(AttributeError):\n        pl.load",
    "def test(self):\n    self.assertRaises(TypeError, lambda: pl.BlockSpec(shape=1))",
    "import pytest\n@pytest.mark.skipif(jax.__version_info__ >= (0, 9), reason='')\ndef test():\n    pl.load",
    "import pytest\npytestmark = [pytest.mark.skipif(not hasattr(pl, 'load'), reason='')]\ndef test():\n    pl.load",
    "class T:\n    def setUp(self):\n        if not hasattr(pl, 'load'):\n            self.skipTest('')\n"
    "    def test(self):\n        pl.load",
    "import typing\nif typing.TYPE_CHECKING:\n    from jax.experimental.pallas import load",
    "pl.load = print\nf = pl.load",
    "setattr(pl, 'load', print)\nf = pl.load",
    "def f(pl):\n    return pl.load",
    "def f():\n    import polars as pl\n    return pl.DataFrame",
    "f = [pl.load for pl in ()]",
    "def f():\n    x: pltpu.TPUCompilerParams = None",
    "f = pl._private, pl.__name__, pl.tpu.VMEM, pltpu.MemorySpace.VMEM.value, pl.ops.tpu.matmul.anything",
    "options = dict(shape=1)\noptions.pop('shape')\nf = pl.BlockSpec(**options)",
    "options = dict(shape=1)\nalias = options\nalias.clear()\nf = pl.BlockSpec(**options)",
    "def f(*args):\n    return pl.BlockSpec(*args, None, None, pltpu.VMEM)",
    "def f(sem, kind):\n    pl.semaphore_signal(sem, device_id_type=kind)",
    "f = pl.reciprocal if hasattr(pl, 'reciprocal') else pltpu.reciprocal",
    GPU + "def f(k, s):\n    return pl.pallas_call(k, s, compiler_params=plgpu.CompilerParams(), interpret=True)",
]


@pytest.mark.parametrize("body", EXCUSED)
def test_excused(body):
    assert names(body) == []


REPORTED = [
    "def never_called():\n    return pl.load",
    "if hasattr(pltpu, 'roll'):\n    f = pl.load",
    "if jax.__version_info__ >= (0, 9):\n    f = pl.load\nelse:\n    f = pl.store",
    "def f(x, has_bias, tpu_version):\n    if hasattr(x, 'shape') and has_bias and tpu_version > 4:\n        pl.load",
    "if jax.__version_info__ < (0, 4):\n    raise ImportError\nf = pl.load",
    "try:\n    f = pl.load\nexcept ImportError:\n    pass",
    "try:\n    f = pl.load\nexcept AttributeError:\n    raise",
    "def kernel():\n    pl.load\ntry:\n    kernel()\nexcept Exception:\n    pass",
    "try:\n    from jax import pallas as p\nexcept ImportError:\n    p = None\nf = p.load",
    "try:\n    from jax import pallas as p\nexcept ImportError:\n    raise SystemExit\nf = p.load",
    "f = getattr(pltpu, 'CompilerParams', pltpu.TPUCompilerParams)",
    "p = pl\nclass A:\n    p = None\n    def f(self):\n        return p.load",
    "from jax.experimental.pallas import load\na, b = load, load",
    "from jax.experimental.pallas.tpu import *\nf = MemorySpace.ANY",
    "import jax.experimental.pallas.gpu\nf = jax.experimental.pallas.gpu.approx_tanh",
    "def f(x: pltpu.TPUCompilerParams): pass",
    "é = 'é'; f = f'{é} {pl.load}'",
    "def f(s):\n    match s:\n        case 1:\n            s = 2\n    return s.x, pl.load",
]


@pytest.mark.parametrize("body", REPORTED)
def test_reported_once(body):
    assert names(body) == ["removed-name"]


@pytest.mark.parametrize(
    ("body", "version", "expected"),
    [
        ("f = pl.load", "0.7.0", []),
        ("f = pl.load", "0.8.2", ["deprecated-name"]),
        ("f = pl.load", "0.13.0", ["removed-name"]),
        ("f = pl.brand_new, pl.BlockSpec(brand_new=1)", "0.13.0", []),
        ("f = pl.anything", "0.4.20", []),
        ("f = pl.MemoryRef", "0.7.2", ["name-too-new"]),
        ("f = pl.BlockSpec(lambda i: i, (8,))", "0.4.30", []),
        ("f = pl.BlockSpec(indexing_mode=pl.Unblocked())", "0.12.1", ["removed-argument"]),
        ("f = pl.semaphore_signal(0, device_id_type=pltpu.DeviceIdType.MESH)", "0.12.1", ["removed-name"]),
    ],
)
def test_versions(body, version, expected):
    assert names(body, version) == expected


@pytest.mark.parametrize(
    ("use", "version", "advice"),
    [
        ("pt.CompilerParams", "0.5.3", "require jax>=0.6.2, or write `pltriton.TritonCompilerParams`, which JAX"),
        ("pt", "0.4.33", "require jax>=0.4.35, or write `jax.experimental.pallas.gpu`, which JAX 0.6.1 removed"),
    ],
)
def test_an_older_name_is_from_the_same_module_and_is_said_to_be_gone(use, version, advice):
    (found,) = findings(f"from jax.experimental.pallas import triton as pt\nf = {use}", version)
    assert advice in found.message


def test_a_message_says_when_the_version_is_assumed():
    assert "(assumed)" in findings(HEAD + "f = pl.load", None)[0].message
    assert "(assumed)" not in findings(HEAD + "f = pl.load")[0].message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x = pl.load(r, (i, slice(1, None), slice(n)))", "x = r[i, 1:, :n]"),
        ("pl.store(o, idx=i, val=v, mask=m)", "pltpu.store(o.at[i], val=v, mask=m)"),
        ("x = pl.load(r, ())", "x = r[()]"),
        ("x = pl.load(a if c else b, None)", "x = (a if c else b)[...]"),
        ("pl.store(o, i, pl.load(r, i) +\n  1)", "o[i] = (r[i] +\n  1)"),
        ("pl.store(o, (i, j), v, mask=m)", "pltpu.store(o.at[i, j], v, mask=m)"),
        ("f = lambda: pl.store(o, i, v)", "f = lambda: pltpu.store(o.at[i], v)"),
        ("x = pl.load(r,  # Kept.\n  i)", "# Kept.\nx = r[i]"),
        ("x = pl.load(*args)", None),
        ("x = pltpu.repeat(v, 2, -1)", "import jax.numpy as jnp\nx = jnp.tile(v, 2)"),
        ("x = pl.debug_checks_enabled()", "x = pl.enable_debug_checks.value"),
        ("x = plsc.bitcast(v, t)", "x = pltpu.bitcast(v, t, dim=-1)"),
        ("x = plgpu.transpose_ref(r, (1, 0))", "x = r.transpose((1, 0))"),
        ("x = plgpu.load(r, ())", "x = plgpu.load(r)"),
        ("pl.semaphore_signal(s, device_id_type=pltpu.DeviceIdType.MESH)", "pl.semaphore_signal(s)"),
        ("pl.semaphore_signal(s, device_id_type=pl.DeviceIdType.LOGICAL)", None),
        ("x = pl.kernel(k, out_shape=a, out_type=b)", None),
        ("o = dict(out_shape=s)\nx = pl.kernel(k, **o), pl.pallas_call(k, **o)", None),
        ("x = pl.pallas_call(k, s, backend='triton', **more)", None),
        (
            "from jax.experimental.pallas.tpu import TPUCompilerParams",
            "from jax.experimental.pallas.tpu import CompilerParams as TPUCompilerParams",
        ),
        ("from jax.experimental.pallas import gpu as g", "from jax.experimental.pallas import triton as g"),
    ],
)
def test_fix(old, new):
    head = HEAD + GPU + "from jax.experimental.pallas import tpu_sc as plsc\n"
    assert findings(head + old)
    lines = fix_text(head + old, findings, unsafe=True).text.split("\n")
    assert "\n".join(line for line in lines if line not in head.split("\n")) == (new or old)


@pytest.mark.parametrize(
    "body",
    [
        "a0 = pl\n" + "".join(f"a{n + 1} = a{n}\n" for n in range(500)) + "f = a500.load",
        "a = b\nb = a\nif a:\n    a = b = pl\nf = a.BlockSpec",
        "def f(x):\n" + "".join(f"    if x == {n}:\n        x = True\n" for n in range(300)) + "    x.y, pl.load",
        "a0 = hasattr(pl, 'x')\n" + "".join(f"a{n + 1} = a{n} or a{n}\n" for n in range(200)) + "f = a200 and pl.ANY",
    ],
    ids=["aliases", "cycle", "rebinding", "doubling"],
)
def test_hard_input_is_no_internal_error(body):
    assert "internal-error" not in names(body)
