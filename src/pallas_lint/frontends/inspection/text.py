"""An inspection as text for a terminal."""

from __future__ import annotations

import textwrap

from pallas_lint.analyses.vector_memory import show_bytes
from pallas_lint.frontends.inspection.summaries import (
    Gap,
    Inspection,
    LaunchSummary,
    MemoryUse,
    RefSummary,
    ValueSummary,
)
from pallas_lint.frontends.wording import count, printable
from pallas_lint.ir.dtypes import named
from pallas_lint.ir.type_text import short_name

WIDTH = 100
MAX_RULES = 8  # Of a longer list only the length is shown.
MAX_SHAPE = 44  # A longer shape has its expressions left out.


def as_text(inspection: Inspection) -> str:
    assumed = "assumed: " if inspection.jax_assumed else ""
    lines = [f"JAX {inspection.jax_version} ({assumed}{inspection.jax_origin})"]
    for launch in inspection.launches:
        lines += ["", *_launch(launch)]
    if not inspection.launches:
        lines += ["", "No launch was found."]
    if inspection.unlaunched:
        lines += ["", "Kernel code that no launch in this file reaches, checked without its Refs:"]
        lines += [f"  {function.name} at line {function.line}" for function in inspection.unlaunched]
    if inspection.problems:
        lines += ["", *inspection.problems]
    return "\n".join(printable(line.rstrip()) for line in lines)


def launch_rows(launch: LaunchSummary) -> list[tuple[str, str]]:
    """A title and a text for each fact. An editor's hover shows the same."""
    backend = " ".join(filter(None, [launch.backend or "unknown", launch.mode and f"({launch.mode})"]))
    rows = [("backend", f"{backend}: {launch.backend_reason}"), ("grid", shape_text(launch.grid, WIDTH))]
    rows += [(memory.space.upper(), _memory(memory)) for memory in (launch.memory, launch.tmem) if memory]
    if launch.variants > 1:
        rows.append(("forms", f"{launch.variants}, by caller and flags; this is the best known"))
    return rows


def _launch(launch: LaunchSummary) -> list[str]:
    inside = f", inside {launch.inside}" if launch.inside else ""
    lines = [f"{launch.kernel or 'An unknown kernel'}: {launch.launcher} at line {launch.line}{inside}"]
    lines += _table(launch_rows(launch))
    if launch.refs:
        header = ("Ref", "role", "block", "array", "dtype", "space", "size")
        lines += ["", *_table([header, *map(_ref, launch.refs)])]
    if launch.gaps:
        lines += ["", "  Not known:", *(line for gap in launch.gaps for line in _gap(gap))]
    if launch.ir:
        lines += ["", *(f"  {line}" for line in launch.ir)]
    return lines


def _memory(memory: MemoryUse) -> str:
    uncounted = f" ({count(memory.uncounted, 'buffer')} not fully counted)" if memory.uncounted else ""
    need = f"at least {show_bytes(memory.at_least)}{uncounted}" if memory.at_least or not uncounted else "not known"
    if memory.limit is None:
        return need
    relation = ", OVER the limit of" if memory.at_least > memory.limit else "; the limit is"
    return f"{need}{relation} {show_bytes(memory.limit)}, {memory.limit_reason}"


def _ref(ref: RefSummary) -> tuple[str, ...]:
    has_array = ref.role in ("prefetch", "input", "output")
    array = "-" if not has_array else "same" if ref.array and ref.array == ref.block else shape_text(ref.array)
    dtype = ref.dtype or ("-" if ref.space in ("semaphore", "barrier") else "?")
    size = "-" if ref.bytes is None else show_bytes(ref.bytes)
    if ref.bytes and dtype != "-" and named(dtype) is None:
        size = f">= {size}"
    return ref.name, ref.role, shape_text(ref.block), array, dtype, ref.space or "?", size


def shape_text(sizes: tuple[int | str, ...] | None, room: int = MAX_SHAPE) -> str:
    if sizes is None:
        return "?"
    parts = [str(size) for size in sizes]
    owner = parts[0].removesuffix("[0]") if parts else ""
    if len(parts) > 1 and parts == [f"{owner}[{position}]" for position in range(len(parts))]:
        return owner
    while len(", ".join(parts)) > room and len(longest := max(parts, key=len)) > len("..."):
        parts[parts.index(longest)] = "..."
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"


def short_type(value: ValueSummary, room: int) -> str | None:
    """As in `bf16[256, 128]`, with `?` for a dtype that is not known. None if nothing is."""
    sizes = "..." if value.shape is None else shape_text(value.shape, room)
    sizes = sizes[1:-1].removesuffix(",") if sizes.startswith("(") else sizes if value.shape is None else f"*{sizes}"
    if value.ref and value.ref.space in ("semaphore", "barrier"):
        return f"{value.ref.space}[{sizes}]" if value.shape else value.ref.space
    dtype = short_name(named(value.dtype or ""))
    return None if (dtype, value.shape) == ("?", None) else f"{dtype}[{sizes}]"


def _table(rows: list[tuple[str, str]] | list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]


def _gap(gap: Gap) -> list[str]:
    rules = ", ".join(gap.rules) if len(gap.rules) <= MAX_RULES else f"{len(gap.rules)} rules (--json lists them)"
    return [*_wrapped(gap.what, "  - "), *_wrapped(f"may silence {rules}", "      ")]


def _wrapped(text: str, lead: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
