"""Small pieces of English for messages."""

from __future__ import annotations

from pallas_lint.data import limits
from pallas_lint.settings import JaxVersion, show_version


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def between(least: int, most: int | None, noun: str) -> str:
    """How many arguments a function takes."""
    if most is None:
        return f"at least {counted(least, noun)}"
    return counted(most, noun) if least == most else f"{least} to {counted(most, noun)}"


def qualified(message: str, remark: str) -> str:
    """The message with a remark at the end of what it claims, before its advice."""
    candidate, semicolon, advice = message.rpartition("; ")
    return f"{candidate}{remark}; {advice}" if semicolon else message + remark


def of_the_compiler(message: str, jax: JaxVersion) -> str:
    """A message on what the TPU compiler refuses. For a later JAX, it says which compiler was measured."""
    if jax.number <= limits.COMPILER_MEASURED_IN:
        return message
    return qualified(message, f" (true of the compiler of JAX {show_version(limits.COMPILER_MEASURED_IN)})")
