"""Excerpts of the log, through which one pair of engines serves many principals at once."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Ints, Records
from engines.compute.blocks import Lesson
from engines.compute.kernels import kernel
from engines.store.log import Histories, Log, Opinions

SIZE = 2**15  # Opinions: enough to repay the calls from Python, and few enough to stay in cache.
MOST_OPINIONS = 8_000_000  # That an excerpt holds for one principal.
STAMPS = 127  # Principals between two wipes of the marks, each of which takes two values.


class Needs(NamedTuple):
    """Whose opinions a policy's predictions depend on."""

    anyone: bool  # Whether any opinion counts at all.
    ranks_everyone: bool  # Whether users count who have not rated the item in question.
    strangers: bool  # Whether users count who have shared no item.
    least_items: int  # As `TrustEngine.least_items`.


class Excerpt:
    """The opinions that some principals' rows depend on, in the form of a log.

    Each pair of a principal and another user stands as a user of its own, so principals share no
    row of any table. An engine can read an excerpt if it keeps all its state in tables, and knows
    the principal only through the rows. Replaced opinions and the principal's own are left out.

    Attributes:
        rows: The principals' rows, whose `start` and `stop` are slots of the excerpt.
        users: By pair, the other user's number in the log.
    """

    def __init__(
        self, log: Log, rows: Records, users: Ints, slots: Ints, opinions: Opinions
    ) -> None:
        self._log, self._slots = log, slots
        self.rows, self.users, self.opinions = rows, users, opinions
        self.scale, self.sum_type, self.user_capacity = log.scale, log.sum_type, len(users)

    @cached_property
    def seniority(self) -> Ints:
        return self._log.seniority.take(self.users)

    @cached_property
    def joined(self) -> Ints:
        return self._log.joined.take(self.users)

    @cached_property
    def histories(self) -> Histories:
        start, length, entry, log_size = self._log.histories
        return Histories(start.take(self.users), length.take(self.users), entry, log_size)

    def notes(self, column: str) -> Records:
        return self._log.notes(column).take(self._slots)


def excerpts(log: Log, rows: Records, bounds: Ints, needs: Needs) -> Iterator[Excerpt]:
    """Cut principals' rows, which lie between these bounds, into excerpts. The rows are changed.

    Each excerpt holds only until the next is made.
    """
    opinions = log.opinions
    visits = np.where(rows["lesson"] == Lesson.LATER, 2**31, log.population)
    visits = np.minimum(rows["stop"] - rows["start"], visits) * needs.anyone
    room = SIZE + int(np.add.reduceat(visits, bounds[:-1]).max())
    columns = [np.empty(room, column.dtype) for column in opinions[2:]]
    slots, users = np.empty((2, room), np.uint32)
    marks, pair_of = np.zeros(log.user_capacity, np.uint8), np.zeros(log.user_capacity, np.int32)
    copied, turn, numbered = Opinions(*opinions[:2], *columns), 0, 1
    row_of = np.full(log.item_capacity, -1)
    while turn < len(bounds) - 1:
        done, size, pairs = _gather(
            rows,
            bounds,
            turn,
            *needs,
            SIZE,
            opinions,
            copied,
            marks,
            pair_of,
            row_of,
            numbered,
            slots,
            users,
        )
        filled = Opinions(*opinions[:2], *(column[:size] for column in columns))
        yield Excerpt(log, rows[bounds[turn] : bounds[done]], users[:pairs], slots[:size], filled)
        turn, numbered = done, numbered + pairs


@kernel
def _gather(
    rows: Records,
    bounds: Ints,
    turn: int,
    anyone: bool,
    ranks_everyone: bool,
    strangers: bool,
    least_items: int,
    enough: int,
    opinions: Opinions,
    copied: Opinions,
    marks: Ints,
    pair_of: Ints,
    row_of: Ints,
    numbered: int,
    slots: Ints,
    users: Ints,
) -> tuple[int, int, int]:
    """Fill an excerpt from this principal's turn on. Return the next turn, its size and pairs.

    `pair_of` has each user's latest pair, counting the `numbered` ones of earlier excerpts, and
    `row_of` has each item's latest row. A principal who trusts no strangers and meets few raters
    `sifts` them: it copies only the opinions of those whom `_mark` finds to matter.
    """
    _, _, rater, level, band, replaced, position, until = opinions
    _, _, new_rater, new_level, new_band, new_replaced, new_position, _ = copied
    size = pairs = 0
    while turn < len(bounds) - 1 and size < enough:
        begin, end, first_pair = bounds[turn], bounds[turn + 1], pairs
        stamp = 1 + 2 * (turn % STAMPS)
        if stamp == 1:
            marks[:] = 0
        turn += 1
        needed, visits = begin, 0
        for index in range(begin, end if anyone else begin):
            visits += rows[index].stop - rows[index].start
            needed = index + 1 if rows[index].asks else needed
        sifts = not strangers and visits < len(marks)
        if sifts:
            needed = begin + _mark(rows[begin:needed], rater, least_items, marks, stamp)

        weighed_at = -1
        for index in range(begin, end):
            row = rows[index]
            fresh, stop, valid_at, me = row.start, row.stop, row.valid_at, row.user
            row.start, row.stop, row.valid_at, row.me = size, size, 0, -1
            if index >= needed:
                continue
            # Of the ratings that an earlier row met, only those that stood then can stand now.
            kept = kept_from = 0
            if valid_at and not sifts:
                seen, row_of[row.item] = row_of[row.item], index
                if seen >= begin:
                    kept_from, kept = rows[seen].start, rows[seen].stop - rows[seen].start
                    fresh += rows[seen].earlier
            ranked = ranks_everyone and row.lesson != Lesson.NONE.value and index + 1 < needed
            least, known, acquainted = (stamp + (not ranked)) * sifts, pairs, False
            found = np.uint64(size)
            for old in range(kept_from, kept_from + kept):
                slots[found], found = slots[old], found + np.uint64(until[slots[old]] >= valid_at)
            for at in range(np.uint64(fresh), np.uint64(stop)):
                if marks[rater[at]] >= least and (valid_at == 0 or until[at] >= valid_at):
                    slots[found], found = at, found + np.uint64(1)
            begun = np.uint64(size)
            for listed in range(begun, found):
                user = rater[slots[listed]]
                if user == me:
                    continue
                pair = pair_of[user] - numbered
                new = pair < first_pair
                pair = pairs if new else pair
                pair_of[user], users[np.uint64(pair)], pairs = pair + numbered, user, pairs + new
                acquainted |= pair < known
                to, size = np.uint64(size), size + 1
                slots[to], new_rater[to] = slots[listed], pair
            for at in range(begun, np.uint64(size)):  # Apart, so that waits for memory overlap.
                slot = slots[at]
                new_level[at], new_band[at] = level[slot], band[slot]
                new_replaced[at], new_position[at] = replaced[slot], position[slot]
            row.stop = size
            acquainted |= row.item < 0
            if ranks_everyone and row.asks and acquainted and row.position != weighed_at:
                row.first, row.last, weighed_at = first_pair, known, row.position
    return turn, size, pairs


@kernel
def _mark(rows: Records, rater: Ints, least_items: int, marks: Ints, stamp: int) -> int:
    """Mark the raters whom a principal learns about, and those whose advice it later asks for.

    The first get `stamp` and the second `stamp + 1`, so lower marks are earlier principals'.
    Return how many of its rows it takes to reach the last such advice.
    """
    needed = 0
    for index, row in enumerate(rows):
        asks = row.asks and row.count >= least_items
        learnt = row.lesson != Lesson.NONE.value and index + 1 < len(rows)
        met = False
        for slot in range(np.uint64(row.start), np.uint64(row.stop if asks or learnt else 0)):
            if asks and marks[rater[slot]] >= stamp:
                marks[rater[slot]], met = stamp + 1, True
            elif learnt and marks[rater[slot]] < stamp:
                marks[rater[slot]] = stamp
        needed = index + 1 if met else needed
    return needed
