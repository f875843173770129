"""Making the rows of blocks from the log and from questions."""

import numpy as np

from engines.compute.arrays import Flags, Ints, Records, count_below, record
from engines.compute.blocks import ROW, Lesson
from engines.compute.kernels import brief_kernel, kernel, piece
from engines.store.log import NO_LEVEL, Histories, Opinions

# Later ratings that will share a row: slots `start:stop`, of the item of a principal's `event`.
RUN = record(**dict.fromkeys(["gap", "event", "start", "stop", "user", "position"], np.int32))
NEAR = 8  # Values that are looked at one by one before a binary search.


@brief_kernel
def rows_of(
    users: Ints,
    learnt: int,
    ask_from: int,
    until: int,
    question_ends: Ints,
    positions: Ints,
    items: Ints,
    first_entry: Ints,
    entries: Ints,
    entry: Records,
    start: Ints,
    length: Ints,
    rated_at: Ints,
    rerated: Flags,
) -> tuple[Records, Ints]:
    """Make a row for each question, and for each of the users' events from position `learnt` on.

    A user's rows are in time order, and go on to `until` or its last question. Events from
    `ask_from` up to `until` are predicted. Questions come sorted by user and position, and each
    user's stop at its `question_ends`. The nth user's rows are `rows[bounds[n]:bounds[n + 1]]`.
    """
    spans, bounds = np.empty((len(users), 2), np.int64), np.empty(len(users) + 1, np.int64)
    question = bounds[0] = 0
    for turn, user in enumerate(users):
        own_times = entry[first_entry[user] : first_entry[user] + entries[user]]["position"]
        asked, question = question_ends[turn] - question, question_ends[turn]
        spans[turn, 0] = count_below(own_times, learnt)
        spans[turn, 1] = count_below(own_times, max(until, positions[question - 1] if asked else 0))
        bounds[turn + 1] = bounds[turn] + spans[turn, 1] - spans[turn, 0] + asked

    rows, question = np.zeros(bounds[-1], ROW), 0
    for turn, user in enumerate(users):
        history, event, stop = entry[first_entry[user] :], spans[turn, 0], spans[turn, 1]
        for row in rows[bounds[turn] : bounds[turn + 1]]:
            row.user, row.me, row.events, row.divisor = user, user, event, 1
            if event:
                row.count = history[event - 1].count
                row.mean = history[event - 1].total / row.count
            if event == stop or (
                question < question_ends[turn] and positions[question] <= history[event].position
            ):
                row.position, row.item = positions[question], items[question]
                row.question, row.asks = question, True
                question += 1
                if row.item < 0:
                    continue
                times = rated_at[start[row.item] : start[row.item] + length[row.item]]
                row.earlier = count_below(times, row.position)
            else:
                own = history[event]
                row.position, row.item, row.earlier = own.position, own.item, own.rank
                row.level, row.replaced, row.lesson = own.level, own.replaced, Lesson.OWN.value
                row.question, row.asks = -1, ask_from <= own.position < until
                event += 1
            row.start, row.stop = start[row.item], start[row.item] + row.earlier
            row.valid_at = row.position if rerated[row.item] else 0
    return rows, bounds


@kernel
def with_later_ratings(
    rows: Records,
    bounds: Ints,
    users: Ints,
    learnt: int,
    until: int,
    opinions: Opinions,
    histories: Histories,
    rerated: Flags,
) -> tuple[Records, Ints]:
    """Add rows for what others said, from `learnt` on, of items that each user had rated.

    An item's ratings between two rows that ask share a row. So the order of lessons depends on
    what is asked, and an engine that takes them must add exactly. They go on to `until` or the
    user's last row, whichever is later.
    """
    start_of, length, _, _, _, _, position, opinion_until = opinions
    first_entry, entries, entry, _ = histories
    # For the gap before each row, and that after each user's last: the position of the next row
    # that asks, and where the gap's later ratings go.
    deadlines = np.empty(len(rows) + len(users), np.int32)
    places = np.zeros(len(deadlines) + 1, np.int64)
    runs, found = np.empty(0, RUN), 0
    for turn, user in enumerate(users):
        mine, gaps = rows[bounds[turn] : bounds[turn + 1]], bounds[turn] + turn
        deadline = deadlines[gaps : gaps + len(mine) + 1]
        deadline[-1] = last = max(until, mine[-1].position if len(mine) else 0)
        for index in range(len(mine) - 1, -1, -1):
            deadline[index] = mine[index].position if mine[index].asks else deadline[index + 1]
        for event in range(first_entry[user], first_entry[user] + entries[user]):
            own, gap = entry[event], 0
            base = start_of[own.item]
            rated_at = position[base : base + length[own.item]]
            end = min(last, opinion_until[base + own.rank])
            start = own.rank + 1 if own.position >= learnt else count_below(rated_at, learnt)
            if found + len(deadline) > len(runs):
                earlier, runs = runs, np.empty(2 * found + 32 * len(deadline), RUN)
                for index in range(found):
                    runs[index] = earlier[index]
            while start < len(rated_at) and rated_at[start] < end:
                gap += _count_near(deadline[gap:], rated_at[start] + 1)
                stop = start + _count_near(rated_at[start:], min(end, deadline[gap]))
                run, found = runs[found], found + 1
                run.gap, run.event, run.user = gaps + gap, event, user
                run.start, run.stop, run.position = base + start, base + stop, rated_at[start]
                places[gaps + gap + 1] += 1
                start = stop

    merged, merged_bounds = np.zeros(len(rows) + found, ROW), np.zeros_like(bounds)
    for turn in range(len(users)):
        for index in range(bounds[turn], bounds[turn + 1]):
            places[index + turn + 1] += places[index + turn] + 1
            merged[places[index + turn + 1] - 1] = rows[index]
        gap = bounds[turn + 1] + turn
        merged_bounds[turn + 1] = places[gap + 1] = places[gap + 1] + places[gap]
    for run in runs[:found]:
        row, own = merged[places[run.gap]], entry[run.event]
        row.user, row.position, row.item = run.user, run.position, own.item
        row.start, row.stop, row.lesson = run.start, run.stop, Lesson.LATER.value
        row.level, row.replaced, row.revises = own.level, NO_LEVEL, rerated[own.item]
        places[run.gap] += 1
    return merged, merged_bounds


@piece
def _count_near(values: Ints, bound: int) -> int:
    """As `count_below`, and quicker when the answer is likely to be small."""
    for index in range(min(len(values), NEAR)):
        if values[index] >= bound:
            return index
    return count_below(values, bound)
