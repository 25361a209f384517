"""A TPU's semaphore: a counter that copies raise by their bytes, and that a wait lowers by those of its descriptor."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.analyses.sync.assumptions import Assumptions
from pallas_lint.analyses.sync.events import Event, HazardKind, PathView, Violation
from pallas_lint.symbolic.symbols import Size, SymExpr


class PendingCopy(NamedTuple):
    """A copy or a signal, with what no wait has yet taken of its amount."""

    bit: int
    event: Event
    amount: Size


def may_be_empty(amount: Size, assumptions: Assumptions) -> bool:
    return type(amount) is SymExpr and assumptions.bounds(amount)[0] <= 0


def _numbers(*amounts: Size) -> tuple[int, ...]:
    numbers = tuple([amount for amount in amounts if isinstance(amount, int)])
    return numbers if len(numbers) == len(amounts) else ()


class Semaphore(NamedTuple):
    pending: tuple[PendingCopy, ...] = ()
    may_hold_more: bool = False  # Than what is pending: it came with the kernel, or a wait took an unknown amount.
    last: Event | None = None  # The last signal.

    def signalled(self, pending: PendingCopy) -> Semaphore:
        return Semaphore((*self.pending, pending), self.may_hold_more, pending.event)

    def awaited(self, wait: Event, path: PathView) -> tuple[Semaphore, int] | Violation:
        """The semaphore after a wait, and the bits of the copies that have ended."""
        assumptions, wanted = path.assumptions, wait.amount
        if assumptions.bounds(wanted)[1] <= 0:
            return self, 0
        pending = [each for each in self.pending if assumptions.bounds(each.amount)[1] > 0]
        total: Size = sum(each.amount for each in pending)
        if (assumptions.less(total, wanted) and not self.may_hold_more) or not (pending or self.may_hold_more):
            assert wait.counter is not None
            fault = Violation(HazardKind.HANG, wait, self.last, wait.counter[0], _numbers(total, wanted))
            if not may_be_empty(wanted, assumptions):
                return fault
            path.suspect(wait, fault)
            return self, 0
        path.vindicate(wait)
        ended, left, is_exact = _taken(pending, total, wait, assumptions)
        bits = 0
        for each in ended:
            bits |= each.bit
            path.vindicate(each.event)
        return Semaphore(tuple(left), self.may_hold_more or not is_exact, self.last), bits

    def left_over(self, path: PathView) -> Violation | None:
        for each in reversed(self.pending):
            assert each.event.counter is not None
            numbers = _numbers(each.event.amount - each.amount, each.event.amount)
            fault = Violation(HazardKind.LEFT_OVER, each.event, None, each.event.counter[0], numbers)
            if path.assumptions.bounds(each.amount)[0] > 0:
                return fault
            if path.assumptions.bounds(each.amount)[1] > 0:
                path.suspect(each.event, fault)
        return None


def _taken(
    pending: list[PendingCopy], total: Size, wait: Event, assumptions: Assumptions
) -> tuple[list[PendingCopy], list[PendingCopy], bool]:
    """The copies that a wait is taken to be for, what is left, and whether that is surely all.

    Copies on one semaphore end in any order, so a wait for some of them proves nothing of any. But many kernels count
    on the order, and so does this: the wait is for the copy with its own descriptor, or its size, or for the oldest.
    """
    wanted = wait.amount
    if total == wanted:
        return pending, [], True
    alike = [each for each in pending if each.amount == wanted]
    if alike:
        own = next((each for each in alike if each.event[2:4] == wait[2:4]), alike[0])
        return [own], [each for each in pending if each is not own], True
    for position, each in enumerate(pending):
        low, high = assumptions.bounds(wanted := wanted - each.amount)
        if high < 0:
            return pending[: position + 1], [each._replace(amount=-wanted), *pending[position + 1 :]], True
        if low == high == 0:
            return pending[: position + 1], pending[position + 1 :], True
    return pending, [], False
