"""A module inside a large file: among other kernels and much prose, and with unrelated code in its own kernels."""

import ast

from respelling.names import rename

PROSE = (
    "Calls pl.pallas_call( and pl.kernel( on a SparseCore with lowering_semantics, a BufferedRef and interpret=True.\n"
    "global state; yield x; specs.append(spec); def inner(): pass\n"
)
OTHER_KERNEL = """
def other_kernel_{n}(a_ref, b_ref, *, first, second):
    b_ref[...] = a_ref[...] + (1 if first else 2)
    if second:
        b_ref[...] += other_pl.program_id(0)
def other_launch_{n}(a, first, second):
    body = other_functools.partial(other_kernel_{n}, first=first, second=second)
    return other_pl.pallas_call(body, out_shape=a, grid=(1,), interpret=True)(a)
"""
OTHERS = "import functools as other_functools\nfrom jax.experimental import pallas as other_pl\nimport unseen\n"
UNRELATED = """
for unrelated_turn in range(unseen.turns):
    if unrelated_turn == 0:
        unrelated = {value}
    elif unseen.flag:
        continue
"""


def with_platform_words(tree):
    words = ("use_cpu_offload", "tpu_cache", "gpu_hint", "interpret_padding", "triton_style")
    rename(tree, lambda names: [f"{words[number % len(words)]}_{number}" for number in range(len(names))])


def enlarge(tree, kernels, with_unknown_call):
    """Changes the tree in place, and gives its text. `kernels` holds the lines of the kernels' definitions."""
    unrelated = UNRELATED.format(value="unseen.note(unrelated_turn)" if with_unknown_call else "unseen.note")
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        added = [ast.Expr(ast.Constant(PROSE * 40))]
        function.body[:0] = added + (ast.parse(unrelated).body if function.lineno in kernels else [])
    futures = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    others = ast.parse(OTHERS + "".join(OTHER_KERNEL.format(n=n) for n in range(30))).body
    tree.body = [*futures, *others, *(node for node in tree.body if node not in futures)]
    return ast.unparse(tree) + "\n" + "".join(f"# {line}\n" for line in PROSE.splitlines()) * 250
