"""Which of JAX's `raise` statements the records know."""

import pytest

from pallas_lint.records import JaxError
from tools.tables.unmatched_raises import new_since, raises_in, unmatched

SOURCE = """\
def lower(x, n):
    if n:
        raise ValueError(f"Got {n} blocks, " "expected " + str(x))
    message = "Only {} is supported".format(x)
    if x:
        raise errors.LoweringError(message)
    raise NotImplementedError
"""
RAISES = list(raises_in("lowering.py", SOURCE))


def test_messages_are_read_with_their_gaps():
    assert list(map(str, RAISES)) == [
        "lowering.py:3: ValueError: Got {...} blocks, expected {...}",
        "lowering.py:6: LoweringError: Only {...} is supported",
        "lowering.py:7: NotImplementedError",
    ]


@pytest.mark.parametrize(
    ("error", "left"),
    [
        (JaxError("ValueError", r"Got \d+ blocks"), [6, 7]),
        (JaxError("jax.errors.LoweringError", "is supported"), [3, 7]),
        (JaxError("TypeError", "blocks"), [3, 6, 7]),
        (JaxError("ValueError", ""), [3, 6, 7]),
        (JaxError("NotImplementedError", ""), [3, 6, 7]),
    ],
)
def test_class_and_pattern_must_both_fit_and_an_empty_pattern_fits_nothing(error, left):
    assert [each.line for each in unmatched(RAISES, [error])] == left


def test_a_message_that_only_moved_is_not_new():
    later = raises_in("other.py", "\n" + SOURCE.replace("Only", "Just"))
    assert [each.line for each in new_since(RAISES, later)] == [7]
