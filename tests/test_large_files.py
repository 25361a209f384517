"""A fixture's findings do not depend on what else its file holds."""

import random

import libcst as cst
import pytest

from cases import all_cases
from pallas_lint import check_source
from pallas_lint.engine.runner import run
from pallas_lint.ir.values import function_of
from respelling.places import parse_with_origins, places
from respelling.surroundings import enlarge, with_platform_words

# A call out of sight may do what these rules find missing, with no Ref to do it.
NEED_EVERY_CALL = ("collective-id-without-barrier", "reduce-of-untiled-layout", "size-not-multiple-of-128")


def kernel_lines(case):
    lines = set()

    def note(explorer, runs):
        for trace in (trace for each in runs for trace in each.traces if trace.launch):
            kernel = function_of(trace.launch.kernel.value)
            if kernel and isinstance(kernel.node, cst.FunctionDef):
                lines.add(explorer.program.source.span(kernel.node.name).line)

    run(case.source, None, case.settings(), None, note)
    return lines


def check(case):
    tree = parse_with_origins(case.source)
    if case.area != "api":  # There a flag's name may be all that shows it to be a test of JAX.
        with_platform_words(tree)
    expected = case.findings()
    text = enlarge(tree, kernel_lines(case), all(finding.name not in NEED_EVERY_CALL for finding in expected))
    found = check_source(text, settings=case.settings())
    assert [finding.code for finding in found] == [finding.code for finding in expected], [each.text for each in found]
    assert places(found, text, tree) == places(expected, case.source, parse_with_origins(case.source))


@pytest.mark.parametrize("case", random.Random(0).sample(all_cases(), 3), ids=str)
def test_sample(case):
    check(case)


@pytest.mark.integration
@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_every_fixture(case):
    check(case)
