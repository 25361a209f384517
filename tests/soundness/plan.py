"""What a program computes, before it is wired up. Sizes are written by name: `m`, `n`, `k`, `bm`, `bn`, `bk`."""

from dataclasses import dataclass, field


@dataclass
class Buffer:
    """An operand or output. The kernel calls it `<name>_ref`. Without a block it is whole, in `space` if given."""

    name: str
    shape: tuple[str, ...]
    dtype: str = "float32"
    block: tuple[str, ...] | None = None
    index: tuple[str, ...] = ()
    space: str | None = None


@dataclass
class Plan:
    """`grid` maps each index's name to its number of steps; the body reads an index as `<index>_id`."""

    backend: str
    sizes: dict[str, int]
    inputs: list[Buffer]
    output: Buffer
    body: str
    grid: dict[str, str] = field(default_factory=dict)
    scratch: dict[str, str] = field(default_factory=dict)
    semantics: tuple[str, ...] | None = None
    may_be_pipelined: bool = False
    scratch_outlives_a_step: bool = False


def steps(c, size, block, divides):
    """How many blocks cover a size, in one of its spellings."""
    up = [
        f"pl.cdiv({size}, {block})",
        f"({size} + {block} - 1) // {block}",
        f"({size} - 1) // {block} + 1",
        f"-(-{size} // {block})",
        f"math.ceil({size} / {block})",
        f"{size} // {block} + ({size} % {block} > 0)",
        f"{size} // {block} + (1 if {size} % {block} else 0)",
        f"len(range(0, {size}, {block}))",
        f"int(np.ceil({size} / {block}))",
    ]
    down = [f"{size} // {block}", f"max(1, {size} // {block})", f"int({size} / {block})", f"divmod({size}, {block})[0]"]
    return c.risk(
        c.pick(*(down * 3 + up if divides else up)),
        f"{size} // {block}",
        f"{size} // {block} + 1",
        f"({size} + {block}) // {block}",
        f"pl.cdiv({size}, {block})",
        f"pl.cdiv({size} + 1, {block})",
        f"{size} / {block}",
        f"round({size} / {block})",
    )
