"""The ways to turn a body into a kernel and to hand it its sizes."""

import re
from typing import NamedTuple

from soundness.choices import block, lines


class Kernel(NamedTuple):
    """Code for the module, code for the launching function, and the expression to launch."""

    outer: str
    inner: str
    expression: str


def define_kernel(c, refs, body, sizes):
    """`sizes` are the names that only the launching function knows."""
    used = [name for name in sizes if re.search(rf"\b{name}\b", body)]
    needed, refs = refs, c.risk(refs, refs[:-1], [*refs, "extra_ref"], [*refs, "extra_ref=None"])
    params, names = ", ".join(refs), ", ".join(used)
    bound = ", ".join(f"{name}={name}" for name in used)
    both = ", ".join([*used, *refs])
    on_self = re.sub(rf"\b({'|'.join(used)})\b(?!=)", r"self.\1", body) if used else body
    fields = lines(*(f"{name}: int" for name in used))
    config = "@dataclasses.dataclass(frozen=True)\nclass Op:"
    first = block(f"def kernel({both}):", body)
    last = block(f"def kernel({', '.join([*refs, '*', *used] if used else refs)}):", body)
    plain = block(f"def kernel({params}):", body)
    forward = block(
        "def traced(f):", block("@functools.wraps(f)\ndef call(*a, **kw):", "return f(*a, **kw)"), "return call"
    )
    styles = [
        Kernel("", plain, "kernel"),
        Kernel(first, "", f"functools.partial(kernel, {names})"),
        Kernel(first, "", f"lambda *refs: kernel({', '.join([*used, '*refs'])})"),
        Kernel(block(f"def make_kernel({names}):", plain, "return kernel"), "", f"make_kernel({bound})"),
        Kernel(block(config, fields, block(f"def step(self, {params}):", on_self)), f"op = Op({names})", "op.step"),
        Kernel(block(config, fields, block(f"def __call__(self, {params}):", on_self)), "", f"Op({bound})"),
        Kernel(lines(forward, "@traced", first), "", f"functools.partial(kernel, {names})"),
        Kernel(first, f'table = {{"this": functools.partial(kernel, {names}), "other": None}}', 'table["this"]'),
    ]
    if not any("*" in ref for ref in needed):
        packed = block(f"def kernel({', '.join(['*refs', *used])}):", f"{params.removesuffix('=None')}, = refs", body)
        popped = lines("refs = list(refs)", *(f"{ref} = refs.pop(0)" for ref in needed))
        styles += [
            Kernel(last, "", f"functools.partial(kernel, {bound})"),
            Kernel(packed, "", f"functools.partial(kernel, {bound})"),
            Kernel("", block("def kernel(*refs):", popped, body), "kernel"),
        ]
    if not used:
        styles += [Kernel(plain, "", "kernel")] * 4
    return c.pick(*styles)
