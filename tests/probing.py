"""The probes in `probes/`: a few lines of a kernel that hold a mistake and its near miss, made into two programs.

An entry starts with `== RULE SETUP ; BUFFERS ; OPTIONS`. In it, `«a|b»` is `a` in the bad program and `b` in the good
one. The kernel gets the operands `x` and `y`, the output `o`, and then the other buffers as scratch. The options go to
the launcher. With `raw` before the setup, the lines are the launching function itself.
"""

import ast
import re
import textwrap
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pallas_lint import Settings, check_source
from pallas_lint.data.devices import DEVICES

FOLDER = Path(__file__).with_name("probes")


class Setup(NamedTuple):
    target: str
    device: str
    launcher: str
    shape: str  # Of `x` and `o`, unless the probe declares them.
    options: str = ""
    applied: str = "launch"
    before: str = ""


def _semantics(name):
    return f"compiler_params=plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics.{name})"


_TPU = Setup("tpu", "v5e", "pl.pallas_call", "8, 128")
_CORE = _TPU._replace(launcher="pl.kernel", options="mesh=pltpu.TensorCoreMesh(axis_name='c', num_cores=1)")
_SC = Setup("sparsecore", "v6e", "pl.kernel", "8", "mesh=VECTORS")
_GPU = Setup("mosaic-gpu", "h100", "plgpu.kernel", "128")
_TRITON = Setup("triton", "h100", "pl.pallas_call", "16, 16", "compiler_params=pltriton.CompilerParams()")
SETUPS = {
    "tpu": _TPU,
    "v7": _TPU._replace(device="7x"),
    "ring": _TPU._replace(applied="sharded(launch, 2)"),
    "torus": _TPU._replace(applied="sharded(launch, 2, 2)"),
    "keyed": _TPU._replace(
        options="in_specs=[pl.BlockSpec(memory_space=pltpu.SMEM)]",
        applied="(lambda _: launch(pltpu.to_pallas_key(jax.random.key(0))))",
    ),
    "primitive": _TPU._replace(before="jax.config.update('jax_use_emit_pipeline_primitive', True)\n"),
    "core": _CORE,
    "cores": _CORE._replace(options="mesh=pltpu.TensorCoreMesh(axis_name='c', num_cores=2)"),
    "sc": _SC,
    "scalar": _SC._replace(options="mesh=SCALARS"),
    "bare": _SC._replace(options="mesh=VECTORS, compiler_params=pltpu.CompilerParams(needs_layout_passes=False)"),
    "gpu": _GPU,
    "lane": _GPU._replace(options=_semantics("Lane")),
    "warpgroup": _GPU._replace(options=_semantics("Warpgroup")),
    "b200": _GPU._replace(device="b200"),
    "cluster": _GPU._replace(options="cluster=(2,), cluster_names=('c',)"),
    "pair": _GPU._replace(options="grid=(1,), grid_names=('g',), num_threads=2, thread_name='wg'"),
    "gpus": _GPU._replace(applied="sharded(launch, 2)"),
    "triton": _TRITON,
    "x64": _TRITON._replace(before="jax.config.update('jax_enable_x64', True)\n"),
}


@cache
def _preambles():
    common, *parts = re.split(r"^== (.*)\n", (FOLDER / "preamble.txt").read_text("utf-8"), flags=re.MULTILINE)
    return {"": common, **dict(zip(parts[::2], parts[1::2], strict=True))}


class Probe(NamedTuple):
    rule: str
    text: str

    def __str__(self):
        return f"{self.rule} {self.text}"

    @property
    def setup(self):
        return SETUPS[(self.text.partition("\n")[0].partition(";")[0].removeprefix("raw").split() or ["tpu"])[0]]

    def program(self, is_bad, semantics=None):
        """`semantics` is for a Mosaic GPU probe that leaves them open."""
        setup = self.setup
        header, body = re.sub(r"«(.*?)\|(.*?)»", r"\1" if is_bad else r"\2", self.text).split("\n", 1)
        if not header.startswith("raw"):
            _, buffers, options = (part.strip() for part in f"{header};;".split(";")[:3])
            is_open = setup.target == "mosaic-gpu" and "compiler_params" not in options + setup.options
            chosen = _semantics(semantics) if semantics and is_open else ""
            body = _launch(setup, body, buffers, ", ".join(filter(None, [setup.options, options, chosen])))
        preamble = "".join(_preambles()[part] for part in ["", setup.target, *["sharded"] * ("sharded(" in body)])
        kind = DEVICES[setup.device].kind.replace("H100", "H100 80GB HBM3")
        return (
            f"# target: {setup.target.replace('sparsecore', 'tpu')}\n# device: {kind}\n# call: run()\n# expect: ok\n"
            f"{preamble}{setup.before}def run():\n{textwrap.indent(body, '    ')}\n"
        )

    def findings(self, is_bad, jax, semantics=None):
        backend = self.setup.target.replace("sparsecore", "tpu")
        settings = Settings(backend=backend, device=self.setup.device, jax_version=jax)
        return check_source(self.program(is_bad, semantics), settings=settings)


def _launch(setup, body, buffers, options):
    declared = {word.arg: ast.unparse(word.value) for word in ast.parse(f"f({buffers})").body[0].value.keywords}
    operands = {
        name: declared.pop(name, f"f32({setup.shape})") for name in ("x", "y") if name == "x" or name in declared
    }
    output = declared.pop("o", f"f32({setup.shape})")
    out, scratch = ("out_shape", "scratch_shapes") if "pallas_call" in setup.launcher else ("out_type", "scratch_types")
    return (
        f"def kernel({', '.join([*operands, 'o', *declared])}):\n{textwrap.indent(body, '    ')}\n"
        f"launch = {setup.launcher}(kernel, {out}={output}, {scratch}=[{', '.join(declared.values())}], {options})\n"
        f"return {setup.applied}({', '.join(f'zeros({each})' for each in operands.values())})"
    )


@cache
def all_probes():
    texts = (path.read_text("utf-8") for path in sorted(FOLDER.glob("*.probes")))
    return [Probe(*entry.rstrip().split(" ", 1)) for text in texts for entry in f"\n{text}".split("\n== ")[1:]]
