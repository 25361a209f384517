"""The ledger of what has passed the TPU compiler, for machines that do not have it.

The compiler is in libtpu, which is optional. Without it a `tpu-compile` case is only traced and lowered, and counts as
proven only if the ledger holds its digest: that very text has been through the compiler before.
"""

from __future__ import annotations

import hashlib

from tools import ROOT

LEDGER = ROOT / "tests" / "compiled.txt"

not_compiled: set[str] = set()  # The proofs of this process that needed the compiler and did not get it.


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def entries() -> dict[str, str]:
    """Each name with its digest."""
    return {name: value for value, name in (line.split(" ", 1) for line in LEDGER.read_text("utf-8").splitlines())}


def was_compiled(text: str) -> bool:
    return digest(text) in entries().values()


def record(name: str, text: str) -> None:
    """Call it only for what the compiler has just borne out."""
    rows = sorted((entries() | {name: digest(text)}).items())
    LEDGER.write_text("".join(f"{value} {key}\n" for key, value in rows), "utf-8")


def summary() -> str:
    return f"Proofs not compiled, because libtpu is not installed: {len(not_compiled)}"
