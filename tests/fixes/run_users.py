"""Run the correct users of programs in real JAX: `python run_users.py IN.json OUT.json`, with `tools` importable.

IN holds `[text, call]` for each program, and OUT gets what its users saw. They are the function `good`, or those of
`second_users.py`: a value is described, and a function is called with all sorts of host values. A call that raises is
no correct use, and gives null.
"""

from tools import run_case  # isort: skip  # First, since it sets the environment for JAX.

import contextlib
import copy
import hashlib
import inspect
import json
import random
import sys
import warnings
from pathlib import Path

import jax
import numpy as np

WIDE = np.linspace(-100.0, 100.0, 256).reshape(16, 16)
VALUES = [WIDE, np.full((16, 16), 3, np.int8), (WIDE[0], WIDE[1]), [1, 2, 3], 0, 1, 3, 0.5, None, np.float64, "xy"]


def describe(value):
    if isinstance(value, jax.core.Tracer):
        return str(jax.typeof(value))
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        digest = hashlib.sha256(np.asarray(value).tobytes()).hexdigest()[:12]
        return f"{isinstance(value, jax.Array)} {value.dtype}{value.shape} {np.asarray(value).ravel()[:2]} {digest}"
    if isinstance(value, tuple | list):
        return f"{type(value).__name__}({', '.join(map(describe, value))})"
    if hasattr(value, "to_mgpu"):  # A layout, which JAX builds when it is used.
        return repr(value.to_mgpu())
    if isinstance(value, dict):
        return f"dict{describe(sorted(value.items()))}"
    return repr(value) if isinstance(value, int | float | str | None) else type(value).__name__


def attempt(function, *arguments):
    arguments = copy.deepcopy(arguments)
    try:
        return describe([function(*arguments), arguments])
    except Exception:
        return None


def use(value):
    if not inspect.isfunction(value) or value.__module__ != "program":
        return [attempt(lambda: value)]
    rng, calls = random.Random(0), []
    for count in range(5):  # Not the count that it takes, which a fix may change.
        calls += [[each] * count for each in VALUES] + [rng.choices(VALUES, k=count) for _ in range(30 * (count > 1))]
    return [attempt(value, *arguments) for arguments in calls]


def results(text, call):
    scope = {"__name__": "program"}
    with contextlib.suppress(Exception):
        exec(compile(text, "program", "exec"), scope)
    if "good" in scope:
        return [attempt(scope["good"])]
    helpers = [scope[name] for name in ("shared", "_shared") if inspect.isfunction(scope.get(name))]
    if not helpers:
        with contextlib.suppress(Exception), run_case.abstract_device("TPU v5 lite", "tpu"):
            function, arrays = run_case.bind(call, scope)
            jax.eval_shape(function, *arrays)  # This meets the mistake, after the second user has had its value.
    return [result for value in helpers or scope.get("SEEN", [])[:1] for result in use(value)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.modules["program"] = type(sys)("program")  # For dataclasses.
    programs = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    Path(sys.argv[2]).write_text(json.dumps([results(*program) for program in programs]), "utf-8")
