"""Write src/pallas_lint/data/signatures.tsv: the parameters of JAX's array functions, read from real releases.

python -m tools.tables.generate_signatures [--add X.Y.Z]
"""

from __future__ import annotations

import argparse
import importlib
import inspect
import itertools
import json
import subprocess
import sys

from tools import ROOT

TABLE = ROOT / "src" / "pallas_lint" / "data" / "signatures.tsv"
MODULES = {
    "jnp": "jax.numpy",
    "lax": "jax.lax",
    "jax.nn": "jax.nn",
    "jax.scipy.special": "jax.scipy.special",
    "jax.random": "jax.random",
}


def _parameters(function: object) -> str | None:
    """As in a `def`, without annotations, and with `=` alone for a default."""
    if type(function).__name__ == "ufunc":
        return " ".join([*(f"x{n + 1}" for n in range(function.nin)), "/", "*", "out=", "where="])
    try:
        signature = inspect.signature(getattr(function, "fun", function))  # `fun` is behind a custom_jvp.
    except (TypeError, ValueError):
        return None
    parts = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    parts = [each if each.default is each.empty else each.replace(default=0) for each in parts]
    return str(inspect.Signature(parts))[1:-1].replace("=0", "=").replace(",", "")


def read_this_jax() -> dict[str, str]:
    import warnings

    from tools import run_case  # noqa: F401  # Sets the environment in which JAX may run.

    warnings.simplefilter("ignore")
    found = {}
    for short, path in MODULES.items():
        module = importlib.import_module(path)
        for name in sorted({*dir(module), *getattr(module, "_deprecations", ())}):
            function = getattr(module, name, None)
            is_function = callable(function) and not inspect.isclass(function) and name.islower() and name[0] != "_"
            if is_function and (parameters := _parameters(function)) is not None:
                found[f"{short}.{name}"] = parameters
    return found


def table(releases: list[str]) -> str:
    from tools.proofs.jax_envs import python_for

    read = [
        json.loads(subprocess.check_output([python_for(each), "-m", __spec__.name, "--read"], cwd=ROOT))
        for each in releases
    ]
    lines = ["\t".join(["function", *releases])]
    for name in sorted(set().union(*read)):
        cells = [each.get(name, "-") or "()" for each in read]
        repeats = ("" if cell == before else cell for before, cell in itertools.pairwise([None, *cells]))
        lines.append("\t".join([name, *repeats]).rstrip("\t"))
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--add", metavar="X.Y.Z", help="a new release")
    parser.add_argument("--read", action="store_true", help="print the signatures of this Python's JAX")
    args = parser.parse_args()
    if args.read:
        json.dump(read_this_jax(), sys.stdout)
        return
    releases = TABLE.read_text("utf-8").partition("\n")[0].split("\t")[1:]
    TABLE.write_text(table(list(dict.fromkeys(filter(None, [*releases, args.add])))), "utf-8")


if __name__ == "__main__":
    main()
