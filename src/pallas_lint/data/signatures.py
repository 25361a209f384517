"""The parameters of JAX's array functions in each release, from `signatures.tsv`.

`tools/tables/generate_signatures.py` writes that table. A cell lists parameters as a `def` does, with `=` alone
for a default. An empty cell repeats the one before it, and `-` says that the release has no such function.
"""

from __future__ import annotations

import functools
from pathlib import Path
from typing import NamedTuple

from pallas_lint.settings import Version, parse_version

# Array methods without a function of their name, and the functions of other modules that have a shape rule.
_OTHERS = {
    "jnp.flatten": "a order=",
    "jnp.view": "a dtype= type=",
    "jnp.linalg.cholesky": "a * upper= symmetrize_input=",
    "jnp.linalg.inv": "a",
    "jnp.linalg.norm": "x ord= axis= keepdims=",
    "jax.ad_checkpoint.checkpoint_name": "x name",
    **{
        f"jax.ops.segment_{name}": "data segment_ids num_segments= *others **keywords" for name in ("sum", "max", "min")
    },
    "einops.rearrange": "tensor pattern **sizes",
    "einops.reduce": "tensor pattern reduction **sizes",
    "einops.repeat": "tensor pattern **sizes",
    "pl.empty": "shape dtype",
    "pl.broadcast_to": "a shape",
    "pl.dot": "a b trans_a= trans_b= allow_tf32= precision=",
    "pltriton.dot": "a b trans_a= trans_b= allow_tf32= precision=",
    "pltpu.bitcast": "x ty dim=",
    "pltpu.einshape": "equation x assert_is_tile_preserving= **sizes",
    "pltpu.prng_random_bits": "shape",
    "pltpu.repeat": "x repeats axis",
    "pltpu.roll": "x shift axis * stride= stride_axis=",
    "pltpu.with_memory_space_constraint": "x memory_space",
    "plgpu.broadcasted_iota": "dtype shape dimension * layout=",
}


class ArraySignature(NamedTuple):
    positional: tuple[str, ...]
    positional_only: int  # How many of those cannot be passed by keyword.
    keyword_only: tuple[str, ...]
    required: frozenset[str]
    has_varargs: bool
    has_keywords: bool

    def takes_keyword(self, name: str) -> bool:
        return self.has_keywords or name in self.keyword_only or name in self.positional[self.positional_only :]


@functools.cache
def _parsed(text: str) -> ArraySignature:
    words = text.removeprefix("()").split()
    star = next((i for i, word in enumerate(words) if word[0] == "*"), len(words))
    positional, keyword_only = (
        tuple(word.rstrip("=") for word in part if word[0] not in "*/") for part in (words[:star], words[star:])
    )
    required = frozenset(word for word in words if word.isidentifier())
    stars = [len(word) - len(word.lstrip("*")) for word in words if word != "*"]
    return ArraySignature(
        positional, words.index("/") if "/" in words else 0, keyword_only, required, 1 in stars, 2 in stars
    )


@functools.cache
def _table() -> tuple[list[Version], dict[str, str]]:
    header, *rows = Path(__file__).with_name("signatures.tsv").read_text(encoding="utf-8").splitlines()
    return list(map(parse_version, header.split("\t")[1:])), dict(row.split("\t", 1) for row in rows)


@functools.cache
def history(function: str) -> dict[Version, ArraySignature | None]:
    """The signature in each release of the table, oldest first. It is empty for a function that none of them has."""
    releases, rows = _table()
    found: dict[Version, ArraySignature | None] = {}
    cells, text = iter(rows.get(function, "").split("\t")), ""
    for release in releases if function in rows else ():
        text = next(cells, "") or text
        found[release] = None if text == "-" else _parsed(text)
    return found


@functools.cache
def nearest(function: str, version: Version) -> ArraySignature:
    """The signature to bind arguments by: that of the last release up to this one that has it, else of the first."""
    known = {release: signature for release, signature in history(function).items() if signature}
    if not known:
        return _parsed(_OTHERS.get(function, "*args **keywords"))
    return known[max((release for release in known if release <= version), default=min(known))]
