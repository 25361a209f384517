"""A fixture's findings do not depend on how it spells its imports, on its names or on its layout."""

import ast
import random

import pytest

from cases import all_cases
from pallas_lint import check_source
from pallas_lint.settings import parse_version
from respelling import imports, layouts, names
from respelling.places import parse_with_origins, places

RESPELLINGS = {
    "aliases": ([imports.swapped_aliases, names.not_ascii], [layouts.tabs, layouts.bom]),
    "dotted": ([imports.dotted_paths, names.misleading], [layouts.exploded, layouts.crlf]),
    "from": ([imports.from_imports, names.numbered], [layouts.form_feeds]),
    "stable": ([imports.stable_package, names.shuffled], []),
}
PAIRS = [(case, respelling) for case in all_cases() for respelling in RESPELLINGS]


def keeps_meaning(rewrite, case):
    """Where a name may not exist, it matters from where and when it is imported."""
    if rewrite is imports.stable_package and parse_version(case.settings().jax_version) < (0, 12):
        return False
    return rewrite not in (imports.from_imports, imports.stable_package) or case.area != "api"


def respell(case, respelling):
    tree = parse_with_origins(case.source)
    rewrites, relayouts = RESPELLINGS[respelling]
    for rewrite in rewrites:
        if keeps_meaning(rewrite, case):
            rewrite(tree)
    text = ast.unparse(tree) + "\n"
    for relayout in relayouts:
        text = relayout(text)
    return text, tree


def check(case, respelling):
    text, tree = respell(case, respelling)
    for settings in case.all_settings():
        expected = places(case.findings(settings), case.source, parse_with_origins(case.source))
        found = check_source(text, settings=settings)
        assert places(found, text, tree) == expected, f"under {settings}: {[each.text for each in found]} in\n{text}"


@pytest.mark.parametrize(("case", "respelling"), random.Random(0).sample(PAIRS, 60), ids=str)
def test_sample(case, respelling):
    check(case, respelling)


@pytest.mark.integration
@pytest.mark.parametrize(("case", "respelling"), PAIRS, ids=str)
def test_every_fixture(case, respelling):
    check(case, respelling)


@pytest.mark.parametrize(
    ("rewrite", "expected"),
    [
        (imports.swapped_aliases, "import jax as pl\nfrom jax.experimental import pallas as last_import"),
        (imports.swapped_aliases, "last_import.when(pl.jit)"),
        (imports.dotted_paths, "jax.experimental.pallas.when(jax.jit)"),
        (imports.from_imports, "from jax.experimental.pallas import when\n"),
        (imports.stable_package, "from jax import pallas as pl"),
        (names.numbered, "def name0(name1):"),
        (names.not_ascii, "def größe_変数_𐐨0("),
        (names.misleading, "def xf_ref(x_array):"),
        (names.shuffled, "def x_ref(f):"),
    ],
)
def test_each_rewrite_does_something(rewrite, expected):
    tree = parse_with_origins("import jax\nfrom jax.experimental import pallas as pl\ndef f(x_ref): pl.when(jax.jit)")
    rewrite(tree)
    assert expected in ast.unparse(tree)
