"""Loops that need not be run turn by turn: those that only start copies, only wait, or only read and write.

One that starts a copy for each row on one semaphore becomes a single copy of all the bytes. Its first turn stands for
the places that it touches.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from pallas_lint.analyses.sync.assumptions import UNLIMITED, Range
from pallas_lint.analyses.sync.skeleton import (
    Assign,
    Block,
    Instruction,
    Loop,
    Recall,
    Remember,
    Statement,
    Verb,
    Warps,
    When,
    statements_in,
)
from pallas_lint.analyses.sync.terms import TermTable

FEW_TURNS = 4
FEW_TURNS_WITH_COPIES = 8


def _without_counters(block: Block) -> Iterator[Statement]:
    for statement in block:
        if isinstance(statement, When | Loop):
            if body := tuple(_without_counters(statement.body)):
                yield statement._replace(body=body)
            elif type(statement) is Loop and statement.carries:
                yield statement._replace(body=())
        elif type(statement) is not Instruction or statement.slot is None:
            yield statement


def summary(loop: Loop, table: TermTable, unknown: Callable[[Range], int], has_bytes: bool) -> Block | None:
    """What the loop comes to, or None if it must be run. `unknown` gives a new value, and a TPU `has_bytes`."""
    inner = list(statements_in(loop.body))
    actions = [each for each in inner if type(each) is Instruction and each.verb is not Verb.ACCESS]
    varying = {loop.counter, *(each.register for each in inner if isinstance(each, Assign | Recall))}
    for each in (loop, *inner):
        if type(each) is Loop:
            varying.update([each.counter], (carry.register for carry in each.carries))

    def is_steady(*terms: int | None) -> bool:
        return all(term is None or varying.isdisjoint(table.terms[term].inputs) for term in terms)

    length = loop.length
    if length is None or Warps in map(type, inner) or len({each.verb is Verb.WAIT for each in actions}) > 1:
        return None
    if not all(has_bytes and each.slot and is_steady(*each.slot.indices) for each in actions):
        return None
    if (count := table.number(length)) is not None and count <= (FEW_TURNS_WITH_COPIES if actions else FEW_TURNS):
        return None
    table.limit(length, 1)

    def in_bulk(block: Block, is_sure: bool) -> Iterator[Statement]:
        for each in block:
            if type(each) is When and is_steady(each.test):
                yield from [each._replace(body=body)] if (body := tuple(in_bulk(each.body, is_sure))) else ()
            elif isinstance(each, When | Loop):
                yield from in_bulk(each.body, False)
            elif type(each) is Instruction and each.slot:
                if is_sure and is_steady(each.amount):
                    yield each._replace(amount=length if each.amount is None else table.product(length, each.amount))
                else:
                    vague = each._replace(amount=unknown((0, math.inf)))
                    yield vague if is_sure else vague._replace(reads=(), writes=())

    begin = [Assign(carry.register, carry.initial) for carry in loop.carries] + [
        Assign(loop.counter, table.constant(0))
    ]
    first_turn = tuple(_without_counters(loop.body))
    has_accesses = Instruction in map(type, statements_in(first_turn))
    accesses = [When(loop.site, loop.test, first_turn)] if has_accesses else []
    counted = list(in_bulk(loop.body, True))
    end: list[Statement] = [Assign(carry.register, unknown(UNLIMITED)) for carry in loop.carries]
    end += map(Remember, dict.fromkeys(each.buffer for each in inner if type(each) is Remember))
    is_waiting = any(each.verb is Verb.WAIT for each in actions)
    return (*begin, *(counted + accesses if is_waiting else accesses + counted), *end)
