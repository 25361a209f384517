"""The table of the API, against real JAX and against its generator."""

import json
import subprocess

import pytest

from pallas_lint.data import api
from pallas_lint.settings import parse_version, show_version
from pallas_lint.versions.paths import first_fault, full_path
from tools import ROOT
from tools.proofs import jax_envs

# Runs in real JAX. For each path: whether it is there, whether getting it warns, and its parameters.
PROBE = """
import enum, importlib, importlib.util, inspect, json, sys, warnings

def get(path):
    owner, _, leaf = path.rpartition(".")
    parent = get(owner) if "." in owner else importlib.import_module(owner)
    try:
        return getattr(parent, leaf)
    except AttributeError:
        return importlib.import_module(path)

def describe(path):
    try:
        get(path.rpartition(".")[0]) if path.count(".") > 1 else None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DeprecationWarning)  # JAX warns only the first time.
            found = get(path)
    except (ImportError, AttributeError):
        return None
    try:
        parameters = [(p.name, p.kind.name) for p in inspect.signature(found).parameters.values()]
    except (TypeError, ValueError):
        parameters = None
    listed = inspect.ismodule(found) or isinstance(found, enum.EnumMeta)
    return {"warns": bool(caught), "parameters": parameters, "names": dir(found) if listed else []}

warnings.simplefilter("ignore")
json.dump({path: describe(path) for path in json.load(sys.stdin)}, sys.stdout)
"""
WARN_ONLY_WHEN_USED = {"plsc.bitcast", "pltpu.BufferType.MANUAL"}
TAKES_MESH_FIELDS = "plgpu.kernel"


def test_exists():
    assert api.exists("pl.load", (0, 8, 2)) is True
    assert api.exists("pl.load", (0, 12, 1)) is False
    assert api.exists("pltpu.SemaphoreType.Dma", (0, 12, 1)) is False
    assert api.exists("pl.brand_new", (0, 12, 1)) is False
    assert api.exists("pl.brand_new", (9, 0, 0)) is None
    assert [api.exists(name, (0, 12, 1)) for name in ("jnp.dot", "pl._x", "pl.tpu", "pl.BlockSpec.x")] == [None] * 4


def test_renames_are_followed_to_a_name_that_the_version_has():
    assert api.successor("pltpu.TPUMemorySpace.ANY", (0, 12, 1)) == "pl.ANY"
    assert api.successor("pltpu.TPUMemorySpace.VMEM", (0, 12, 1)) == "pltpu.MemorySpace.VMEM"
    assert api.successor("pltpu.TPUCompilerParams", (0, 6, 1)) is None


def test_each_rename_leads_to_a_symbol():
    renames = [found.text for symbol in api.symbols() if (found := api.advice(symbol)) and found.is_rename]
    assert renames
    assert set(renames) <= set(api.symbols())


@pytest.mark.proof
@pytest.mark.parametrize("release", ["0.8.2", "0.10.2", "0.11.1", "0.12.1", show_version(api.newest_release())])
def test_table_matches_real_jax(release):
    version = parse_version(release)
    # The example kernels import packages that JAX does not require.
    symbols = [symbol for symbol in api.symbols() if not symbol.startswith("jax.") and ".ops" not in symbol]
    paths = {full_path(symbol, "", version): symbol for symbol in symbols}
    paths |= {path.replace(".experimental", ""): symbol for path, symbol in paths.items()}
    command = [jax_envs.python_for(release), "-c", PROBE]
    run = subprocess.run(command, input=json.dumps(list(paths)), capture_output=True, text=True, check=True)
    wrong = []
    for path, real in json.loads(run.stdout).items():
        symbol, fault = paths[path], first_fault(path, version)
        if (real is None) != bool(fault and not fault[1].works):
            wrong.append(f"{path}: the table says {fault}")
        elif real is not None:
            if real["warns"] != bool(fault and fault[0] == path) and symbol not in WARN_ONLY_WHEN_USED:
                wrong.append(f"{path}: warns={real['warns']}, but the table says {fault}")
            listed = [name for name in real["names"] if api.lists_all(symbol, name)]
            wrong += [
                f"{path}.{n} is not listed"
                for n in listed
                if (f := first_fault(f"{path}.{n}", version)) and not f[1].works
            ]
            wrong += _signature_faults(symbol, version, real["parameters"])
    assert not wrong, "\n".join(wrong)


def _signature_faults(symbol, version, parameters):
    signature = api.signature(symbol, version)
    if signature is None:
        return []
    positional = tuple(name for name, kind in parameters if kind.startswith("POSITIONAL"))
    keywords = {name for name, kind in parameters if kind in ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")}
    kinds = {kind for _, kind in parameters}
    real = api.Signature(positional, keywords, "VAR_POSITIONAL" in kinds, "VAR_KEYWORD" in kinds)
    if symbol == TAKES_MESH_FIELDS:
        real = api.Signature(positional, keywords | api.signature("plgpu.Mesh", version).keywords, False, False)
    return [] if real == signature else [f"{symbol}: JAX has {real}, the table {signature}"]


@pytest.mark.integration
def test_table_is_what_the_wheels_give():
    command = [jax_envs.new_python(), "-m", "tools.tables.generate_api", "--check"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert run.returncode == 0, run.stdout + run.stderr
