"""What real JAX accepts gets JAX's shape and dtype or stays unknown, and what it refuses is invalid."""

import json
import random
import subprocess
import textwrap

import pytest

from pallas_lint import Settings
from pallas_lint.checks.base import Context
from pallas_lint.checks.registry import rules_in
from pallas_lint.data import array_functions
from pallas_lint.engine.runner import open_program, room_to_work, traces
from pallas_lint.ir import ops
from pallas_lint.ir.traced import Array
from pallas_lint.settings import JaxVersion, parse_version
from pallas_lint.syntax.source import Source
from tools import ROOT
from tools.proofs.case_header import REFERENCE_JAX
from tools.proofs.jax_envs import python_for

IMPORTS = """\
import einops
import jax
import jax.ad_checkpoint
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
from jax import lax
from jax.experimental import pallas as pl
"""
SHAPES = [(), (8,), (1, 8), (4, 1), (4, 8), (4, 8), (8, 4), (8, 8), (2, 4, 8), (2, 8, 8), (1, 4, 8)]
DTYPES = ["float32", "float32", "bfloat16", "bfloat16", "float16", "int32", "int32", "int8", "uint8", "uint32", "bool_"]
RARE_DTYPES = ["float8_e4m3fn", "int4", "int16", "complex64"]
CHOICES = {
    "axis": ["0", "1", "-1", "-2", "None", "(0, 1)", "(-1,)", "()"],
    "at": ["0", "1", "-1"],
    "flag": ["True", "False"],
    "dtype": ["jnp.float32", "jnp.bfloat16", "jnp.int32", "jnp.int8", "float", "int", "bool", "None", "'float16'"],
    "shape": ["(4, 8)", "(2, 4, 8)", "(32,)", "(-1, 4)", "-1", "8", "()", "[8, 4]"],
    "number": ["2", "0", "0.5", "True", "-1"],
    "size": ["0", "1", "2", "5"],
    "padding": ["'SAME'", "'VALID'"],
    "order": ["(1, 0)", "(0, 2, 1)", "(2, 0, 1)", "None"],
    "op": ["+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^", "<<", ">>", "<", "=="],
    "index": ["0", "None", "..., None", ":, 0", "1:3", "::2", "::-1", "-3:", "None, :, None", "0, ..., 1", "2:99"],
}
# Beyond the plain calls of the tables' functions. {a} is an array, {x} an array or a number, {i} an array of integers.
FORMS = """
{a} {op} {x}; {a} {op} {x}; {x} {op} {a}; {x} {op} {a}; -{a}; ~{a}; abs({a}); round({a}); {a}[{index}]; {a}[{a}]
{a}.T; {a}.mT; {a}.astype({dtype}); {a}.reshape({shape}); {a}.reshape(2, -1); {a}.reshape({shape}, order="F")
{a}.ravel(); {a}.flatten(); {a}.squeeze(); {a}.squeeze({axis}); {a}.transpose(); {a}.transpose({order})
{a}.transpose(1, 0); {a}.swapaxes({at}, {at}); {a}.sum({axis}); {a}.max(axis={axis}, keepdims={flag}); {a}.mean()
{a}.clip({x}, {x}); {a}.clip(max={x}); {a}.dot({a}); {a}.repeat({size}, axis={at}); {a}.view({dtype}); {a}.round()
{a}.cumsum(); {a}.cumsum({at}); {a}.sort(); {a}.argsort(); {a}.at[0].set({x}); {a}.at[{index}].add(1); {a}.at[0].get()
jnp.clip({a}, min={x}); jnp.clip({a}, None, {x}); jnp.where({a} > 0, {x}, {x}); jnp.round({a}, 1)
jnp.cumsum({a}, axis={axis}); jnp.cumsum({a}, {at}, {dtype}); jnp.cumprod({a}, axis={at}); jnp.sort({a}, axis={axis})
jnp.roll({a}, 1, {axis}); jnp.flip({a}, {axis}); lax.cumsum({a}, 0); lax.integer_pow({a}, 2); lax.rev({a}, (0,))
jax.nn.softmax({a}, axis={at}); jax.nn.leaky_relu({a}, 0.1); jax.nn.gelu({a}, approximate={flag})
jax.nn.softmax(axis={at}, x={a}); lax.select({a} > 0, {x}, {x}); jnp.nan_to_num({a}, nan=0.0); jnp.tril({a}, 1)
jnp.zeros({shape}); jnp.ones({shape}, {dtype}); jnp.empty({shape}, dtype={dtype}); jnp.full({shape}, {x})
jnp.full({shape}, {x}, {dtype}); lax.full({shape}, {number}); lax.full({shape}, {number}, {dtype})
jnp.zeros_like({x}); jnp.ones_like({x}, {dtype}); jnp.empty_like({x}); jnp.zeros_like({x}, shape={shape})
jnp.full_like({x}, {x}); jnp.full_like({x}, {number}, {dtype}); lax.full_like({x}, {number}); jnp.zeros_like(ref)
jnp.arange({size}); jnp.arange({size}, {size}); jnp.arange({number}, {size}, {number}); jnp.arange(4, dtype={dtype})
lax.iota({dtype}, {size}); lax.broadcasted_iota({dtype}, {shape}, 0); jnp.linspace({x}, {x}, {size}); jnp.eye({size})
jnp.eye({size}, {size}, dtype={dtype}); jnp.identity({size}, {dtype}); jnp.tri({size}, {size})
jnp.array({x}); jnp.asarray({x}); jnp.array({x}, {dtype}); jnp.asarray({x}, dtype={dtype}); jnp.array({x}, ndmin=2)
jnp.array([{number}, {number}]); jnp.array([[1, 2]], {dtype}); jnp.float32({x}); jnp.int32({x})
jnp.astype({x}, {dtype}); lax.convert_element_type({x}, {dtype}); lax.bitcast_convert_type({a}, {dtype})
jnp.reshape({a}, {shape}); lax.reshape({a}, {shape}); jnp.ravel({a}); jnp.broadcast_to({x}, {shape})
lax.broadcast_in_dim({a}, {shape}, (0,)); jnp.transpose({a}); jnp.transpose({a}, axes={order})
lax.transpose({a}, {order})
jnp.swapaxes({a}, {at}, {at}); jnp.matrix_transpose({a}); jnp.expand_dims({x}, {axis}); lax.expand_dims({a}, {axis})
jnp.squeeze({a}); jnp.squeeze({a}, {axis}); lax.squeeze({a}, {axis}); jnp.concatenate([{a}, {a}], axis={axis})
jnp.concatenate(({a}, {a})); jnp.concat([{a}] * 2, axis={at}); lax.concatenate([{a}] * 2, {at}); jnp.stack([{x}, {x}])
jnp.stack([{a}] * 3, {at}); jnp.concatenate([{a}] * 2, 0, {dtype}); jnp.pad({a}, {size}); jnp.pad({a}, ((0, 1), (2, 3)))
jnp.pad({a}, ((0, 1),)); jnp.pad({a}, (1, 2)); jnp.tile({a}, {size}); jnp.tile({a}, (2, 1)); jnp.repeat({a}, {size})
jnp.repeat({a}, {size}, {at}); jnp.repeat({a}, 2, axis=0, total_repeat_length=3); lax.dynamic_slice({a}, (0, 0), (1, 1))
lax.dynamic_update_slice({a}, {a}, (0, 0)); jnp.take_along_axis({a}, jnp.zeros((4, 8), int), {at})
lax.gather({a}, jnp.zeros((3, 1), int), lax.GatherDimensionNumbers((1,), (0,), (0,)), (1, 1))
jnp.dot({x}, {x}); jnp.dot({a}, {a}); jnp.matmul({a}, {a}); {a} @ {a}; lax.dot({a}, {a})
jnp.dot({a}, {a}, preferred_element_type={dtype}); lax.dot_general({a}, {a}, (((1,), (1,)), ((), ())))
lax.dot_general({a}, {a}, (((2,), (2,)), ((0,), (0,))), None, {dtype}); jnp.einsum("ij,kj->ik", {a}, {a})
jnp.einsum("bij,jk->kbi", {a}, {a}, preferred_element_type={dtype}); jnp.einsum("ij,ij->", {a}, {a}); pl.cdiv({a}, 2)
jax.random.normal(jax.random.key(0), {shape}); jax.random.uniform(jax.random.key(0), {shape}, {dtype})
jax.random.randint(jax.random.key(0), {shape}, 0, 4); jax.random.bits(jax.random.key(0), {shape})
jax.random.permutation(jax.random.key(0), 5); jax.random.bernoulli(jax.random.key(0), 0.5, {shape})
jnp.argsort({a}, {axis}); jnp.triu({a}); lax.cummax({a}, {size}); jax.nn.log_softmax({a}, {axis})
lax.clamp({x}, {a}, {x}); lax.select_n({a} > 0, {a}, {a}); lax.argmax({a}, {size}, jnp.int32)
lax.top_k({a}, {size})[{at}]; jax.nn.one_hot({i}, 3); jnp.sum({a}, {at}, where={a} > 0)
lax.broadcasted_iota(jnp.int32, {shape}, {size}); lax.broadcast({a}, {shape}); jnp.moveaxis({a}, {at}, {at})
lax.broadcast_in_dim({a}, (2, 4, 8), {order}); jnp.hstack([{a}, {a}]); jnp.vstack([{a}, {a}])
jnp.append({a}, {a}, {axis}); jnp.split({a}, {size}, {at})[0]; jnp.split({a}, [1, 3], {at})[{at}]; jnp.unstack({a})[0]
jnp.array_split({a}, 3)[0]; lax.split({a}, (1, 3), 0)[1]; lax.pad({a}, {x}, [(1, -2, 1), (0, 0, 0)])
jnp.concatenate([]); lax.slice({a}, (0, {size}), (2, 5)); lax.slice({a}, (0, 0), (4, 8), (1, 3))
lax.slice_in_dim({a}, {at}, {size}, axis={at}); lax.index_in_dim({a}, {size}, {at}, {flag})
lax.dynamic_slice_in_dim({a}, {i}, {size}, {at}); jnp.diff({a}, axis={at})
lax.dynamic_index_in_dim({a}, 0, {at}, {flag}); lax.dynamic_update_slice_in_dim({a}, {a}, 0, {at}); jnp.diagonal({a})
lax.dynamic_update_index_in_dim({a}, {a}, 0, 0); jnp.take({a}, {i}, {at}); jnp.take({a}, {i})
jnp.searchsorted({a}, {a}); {a}[{i}, {i}]; {a}[:, {i}]; {a}[{i}, :, 0]; {a}[0, {i}]; {a}[..., 0, ...]; {a}[0.5]
{a}.at[{index}].set({x}); jnp.inner({a}, {a}); jnp.outer({a}, {a}); jnp.tensordot({a}, {a}, {size})
jnp.tensordot({a}, {a}, ([{at}], [{at}])); jnp.einsum("...j,kj", {a}, {a}); jnp.einsum("ii->i", {a})
jnp.einsum("ij,jk,kl->il", {a}, {a}, {a}); jnp.einsum("i->j", {a}); lax.conv({a}, {a}, (2,), {padding})
lax.conv_general_dilated({a}, {a}, (1,), [(1, 2)], (2,), (2,), ("NWC", "WIO", "NWC"))
lax.reduce_window({a}.astype(float), 0.0, lax.add, (2, 3), (1, 2), {padding}); jnp.bincount({i}, length={size})
jax.vmap(jnp.add, ({at}, 0), {at})({a}, {a}); lax.scan(lambda c, x: (c, x[0]), 0, ({a}, {a}))[1]
"""
# Of these the model knows the results, and not all that is refused.
RESULT_FORMS = """
einops.rearrange({a}, "a b -> b a"); einops.rearrange({a}, "... (b c) -> c ... b", c={size})
einops.rearrange({a}, "a ... -> (...) 1 a"); einops.rearrange({a}, "() (b 1) -> b")
einops.rearrange({a}, "1 b -> b ()")
einops.repeat({a}, "a b -> a (b n) 3", n={size}); einops.reduce({a}, "... (b 2) -> ... b", "max")
einops.reduce({a}, "a ... -> a 1", "sum"); einops.reduce({a}, "a b -> ", "mean")
einops.einsum({a}, {a}, "row depth, column depth -> column row"); einops.einsum({a}, "... x -> ...")
lax.optimization_barrier({a}); lax.optimization_barrier(({a}, {a}))[1]; lax.reduce_precision({a}, 5, 3); lax.sort({a})
lax.sort([{a}, {a}])[1]; lax.sort_key_val({a}, {a})[1]; lax.associative_scan(jnp.add, {a})
jax.ad_checkpoint.checkpoint_name({a}, "a"); jnp.atleast_1d({x}); jnp.atleast_2d({x})
lax.broadcast_to_rank({a}, {size})
lax.collapse({a}, {at}); lax.collapse({a}, {at}, {size}); jnp.cumulative_sum({a}, axis={at}, include_initial={flag})
jnp.cumulative_sum({a}); jnp.linalg.norm({a}); jnp.linalg.norm({a}, axis={axis}, keepdims={flag}); jnp.linalg.inv({a})
jnp.linalg.cholesky({a}); jnp.diag({a}); jnp.diag({a}, {at}); jnp.isin({a}, {a}); jnp.histogram({a}, {size})[{at}]
jax.ops.segment_sum({a}, {i}, {size}); jnp.nonzero({a}, size={size})[0]; jnp.flatnonzero({a}, size={size})
jnp.broadcast_arrays({x}, {a})[{at}]; jnp.asarray(np.concatenate([[0], np.cumsum([4, 5])]), int)
jnp.asarray(np.random.default_rng(0).choice(9, {shape}), int); jnp.zeros(pl.strides_from_shape((2, 4, 8)))
jnp.zeros((int(np.log2(9)), np.lcm(4, 6), 2 ** int(np.ceil(np.log2(5))), jnp.iinfo(jnp.int4).max))
jax.tree.map(lambda pair: pair[0], [({a}, 1)], is_leaf=lambda node: isinstance(node, tuple))[0]
jax.tree.map_with_path(lambda path, x: x[None], ({a}, {a}))[1]; jax.tree.structure((0, 0)).unflatten([{a}, {a}])[1]
"""
REDUCTION_FORMS = ("({x})", "({a}, {axis})", "({a}, axis={axis}, keepdims={flag})", "({a}, dtype={dtype})")
ORACLE = f"""from tools import run_case  # Sets the environment in which JAX may run.
{IMPORTS}
import json, sys, warnings
warnings.simplefilter("ignore")

def describe(expression):
    found = []
    def function():
        ref = jax.new_ref(jnp.zeros((8, 8))) if "ref" in expression else None
        result = eval(expression)
        found.append(jax.typeof(result))
        return result if "lower" in sys.argv else None
    try:
        jax.jit(function).lower() if "lower" in sys.argv else jax.eval_shape(function)
    except Exception as error:
        return f"{{type(error).__name__}}: {{error}}"[:400]
    # A bool promotes alike whether it is weak or not.
    return [found[0].shape, found[0].dtype.name, found[0].weak_type and found[0].dtype != bool]

json.dump([describe(expression) for expression in json.load(sys.stdin)], sys.stdout)
"""


class Operands:
    """Fills each field of a form anew. The operands of one expression often share a shape or a dtype, as they must."""

    def __init__(self, rng):
        self.rng, self.shape, self.dtype = rng, rng.choice(SHAPES), rng.choice(DTYPES)

    def __getitem__(self, field):
        rng = self.rng
        if field in CHOICES or (field == "x" and rng.random() < 0.3):
            return f"{rng.choice(CHOICES.get(field, ['2', '0.5', 'True']))}"
        shape = self.shape if rng.random() < 0.5 else rng.choice(SHAPES)
        if field == "i":
            return f"jnp.zeros({shape}, int)"
        if rng.random() < 0.2:
            return f"jnp.full({shape}, {rng.choice(['1', '1.0'])})"  # Weakly typed.
        return f"jnp.ones({shape}, jnp.{self.dtype if rng.random() < 0.5 else rng.choice(DTYPES * 2 + RARE_DTYPES)})"


def plain(names):
    return [name for name in names if not name.startswith(("pl.", "pltpu.", "plgpu.", "pltriton."))]


def listed(forms):
    return [form.strip() for line in forms.strip().splitlines() for form in line.split(";")]


def filled(forms):
    rng = random.Random(0)
    sources = list(dict.fromkeys(form.format_map(Operands(rng)) for form in forms for _ in range(12)))
    return list(zip(sources, in_the_model(sources), in_jax(sources), strict=True))


def all_forms():
    forms = listed(FORMS)
    for name in plain(array_functions.ELEMENTWISE):
        forms.append(f"{name}({', '.join(['{x}'] * array_functions.ELEMENTWISE[name][0])})")
    forms += [name + form for name in array_functions.REDUCTIONS if "lax." not in name for form in REDUCTION_FORMS]
    forms += [f"{name}({{a}}, ({{size}},))" for name in array_functions.REDUCTIONS if "lax." in name]
    return forms


def in_jax(sources, *options):
    done = subprocess.run(
        [python_for(REFERENCE_JAX, also=["einops"]), "-c", ORACLE, *options],
        input=json.dumps(sources),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def in_the_model(sources):
    """For each expression, as a statement of a kernel: its operations, the last of which holds its value."""
    found = []
    for start in range(0, len(sources), 200):
        body = textwrap.indent("\n".join(f"[{source}]" for source in sources[start : start + 200]), "    ")
        launch = "pl.pallas_call(kernel, out_shape=jax.ShapeDtypeStruct((8, 8), jnp.float32))()"
        program, _ = open_program(
            Source(f"{IMPORTS}def kernel(ref):\n{body}\n{launch}\n"), Settings(jax_version=REFERENCE_JAX)
        )
        with room_to_work():
            _, run = next(traces(program))
        assert run.failure is None and not run.raised
        group = []
        for op in run.ops:
            group.append(op)
            if type(op) is ops.Discard and type(op.value) is list:
                found.append(group)
                group = []
    assert len(found) == len(sources)
    return found


def said(group):
    """Shape, dtype and weakness, with None for what the model leaves open."""
    (value,) = group[-1].value
    if type(value) is not Array:
        return [None, None, None]
    shape = None if value.shape is None else [size if type(size) is int else None for size in value.shape]
    return [shape, value.known_dtype and value.dtype.name, value.known_dtype and value.weak]


def contradicts(model, real):
    if type(model) is list:
        return len(model) != len(real) or any(map(contradicts, model, real))
    return model is not None and model != real


def refusals(group):
    """The codes under which the rules on shapes report the operations."""
    context = Context(None, Settings(), JaxVersion(parse_version(REFERENCE_JAX), "the test"))
    for rule in (cls(context) for cls in rules_in("shapes")):
        for op in group:
            if type(op).__name__ in rule.visits and (type(op) is not ops.Call or rule.wants(op.name)):
                getattr(rule, f"visit_{type(op).__name__}")(op)
    return [candidate.rule.code for candidate in context.candidates]


@pytest.fixture(scope="module")
def answers():
    return filled(all_forms())


@pytest.mark.proof
def test_what_jax_accepts_gets_its_type_or_none(answers):
    answers = answers + filled(listed(RESULT_FORMS))
    valid = [(source, group, real) for source, group, real in answers if type(real) is list]
    wrong = [f"{source}: {said(group)}, not {real}" for source, group, real in valid if contradicts(said(group), real)]
    # Some sizes are checked only when the call is lowered.
    doubted = [source for source, group, _ in valid if refusals(group)]
    lowered = zip(doubted, in_jax(doubted, "lower"), strict=True)
    wrong += [f"{source}: invalid, not {real}" for source, real in lowered if type(real) is list]
    assert not wrong, "\n".join(wrong)
    assert len(valid) > len(answers) / 2
    assert sum(None not in said(group) for _, group, _ in valid) > len(valid) * 0.8, "the model knows too little"


@pytest.mark.proof
def test_what_jax_refuses_is_invalid(answers):
    """But for int4, on which several functions fail in ways that JAX does not intend."""
    refused = [(source, group, real) for source, group, real in answers if type(real) is str and "int4" not in source]
    missed = [f"{source}: {real}" for source, group, real in refused if not refusals(group)]
    assert not missed, "\n".join(missed)
    assert len(refused) > len(answers) / 10


@pytest.mark.proof
def test_what_the_model_calls_a_misuse_fails_in_jax():
    counts = {name: count for name, (count, _) in array_functions.ELEMENTWISE.items()}
    counts |= dict.fromkeys([*array_functions.REDUCTIONS, *array_functions.COMPUTES], 1)
    forms = [form for form in FORMS.replace("\n", ";").split(";") if "{a}" in form or "{x}" in form]
    forms += [f"{name}({', '.join(['{a}'] * counts[name])})" for name in plain(counts)]
    array, rng = "jnp.ones((8, 8))", random.Random(0)
    sources = [f.strip().replace("{x}", "{a}").replace("{a}", "ref", 1).replace("{a}", array) for f in forms]
    sources = [source.format_map(Operands(rng)) for source in sources]
    for name in sorted(array_functions.NUMPY_CONVERTS | array_functions.NUMPY_DEFERS):
        sources += [f"np.{name}({array}{rest})" for rest in ("", ", 1", f", {array}", ", 0, 1")]
    misuses = (ops.UsedAsArray, ops.Coercion)
    groups = zip(sources, in_the_model(sources), in_jax(sources), strict=True)
    answers = [(source, any(isinstance(op, misuses) for op in group), real) for source, group, real in groups]
    assert not [source for source, refused, real in answers if refused and type(real) is list]
    assert sum(refused for _, refused, _ in answers) > len(sources) / 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("jnp.ones((4, 1), jnp.bfloat16) * jnp.full((8,), 0.5)", [[4, 8], "bfloat16", False]),
        ("jnp.where(ref[...] > 0, 1.0, 0.0)", [[8, 8], "float32", True]),
        ("ref[:2].sum(axis=-1, keepdims=True)", [[2, 1], "float32", False]),
        ("jnp.einsum('ij,kj->ki', ref[:2], ref[:4]) > 0", [[4, 2], "bool", False]),
        ("jnp.cumsum(ref[...])", [[64], "float32", False]),
        ("jnp.kron(ref[...], ref[...])", [None, None, None]),
    ],
)
def test_common_results_are_known(source, expected):
    assert said(*in_the_model([source])) == expected
