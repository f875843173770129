"""The items in order of their number of raters, as of any position."""

import numpy as np

from engines.compute.arrays import Ints, Record, Records, record
from engines.compute.kernels import kernel, piece
from engines.store.log import NEVER, NO_LEVEL, Histories, Log, Opinions

ITEM = record(total=np.int64, raters=np.int32, events=np.int32, place=np.int32, mark=np.int64)
CANDIDATE = record(request=np.int32, item=np.int32, raters=np.int32, mean=np.float64)  # In levels.


class Popularity:
    """A cursor over the log. It moves forward, and starts again to go back.

    Replaced ratings and those of users in quarantine do not count.
    """

    def __init__(self, log: Log) -> None:
        self.log = log
        self._start_again()

    def _start_again(self) -> None:
        self._position, self._marks = 0, 1
        self._items = np.zeros(self.log.item_capacity, ITEM)
        self._order = self._items["place"] = np.arange(len(self._items), dtype=np.int32)
        self._ahead = np.zeros(self.log.user_capacity + 1, np.int32)  # Items with over n raters.
        self._dismissed = np.zeros(self.log.user_capacity, np.bool_)

    def candidates(
        self, users: Ints, positions: Ints, places: Ints, least: Ints, most: int
    ) -> Records:
        """For each request, up to `most` items that its user has not rated, most raters first.

        Requests come in order of position. Each goes on from its place in the order, which is
        updated, or set to NEVER when no item with its `least` raters is left.
        """
        log = self.log
        sizes = (log.item_capacity, log.user_capacity + 1)
        if positions[0] < self._position or sizes != (len(self._items), len(self._ahead)):
            self._start_again()
        due = np.zeros(0, np.int64)
        if log.any_silenced:
            due = np.flatnonzero((log.silenced <= positions[-1]) & ~self._dismissed)
            due = due[np.argsort(log.silenced[due], kind="stable")]
        since, self._position = self._position, NEVER  # In case of an interruption.
        found = _candidates(
            users, positions, places, least, most, self._marks, since, log.item, log.opinions,
            log.histories, log.silenced, due, self._items, self._order, self._ahead,
        )  # fmt: skip
        self._dismissed[due] = True
        self._position, self._marks = int(positions[-1]), self._marks + len(users)
        return found


@kernel
def _candidates(
    users: Ints,
    positions: Ints,
    places: Ints,
    least: Ints,
    most: int,
    first_mark: int,
    now: int,
    item_at: Ints,
    opinions: Opinions,
    histories: Histories,
    silenced: Ints,
    due: Ints,
    items: Records,
    order: Ints,
    ahead: Ints,
) -> Records:
    start, _, rater, level, _, replaced, _, until = opinions
    first_entry, entries, entry, _ = histories
    found, size, dismissed = np.empty(len(users) * most, CANDIDATE), 0, 0
    for request, user in enumerate(users):
        while True:
            while dismissed < len(due) and silenced[due[dismissed]] <= now:
                gone, dismissed = due[dismissed], dismissed + 1
                for own in entry[first_entry[gone] : first_entry[gone] + entries[gone]]:
                    if own.position < now <= until[start[own.item] + own.rank]:
                        items[own.item].total -= own.level
                        _count(items[own.item], -1, items, order, ahead)
            if now == positions[request]:
                break
            item = items[item_at[now]]
            slot, item.events = start[item_at[now]] + item.events, item.events + 1
            if silenced[rater[slot]] > now:
                item.total += level[slot] - max(replaced[slot], 0)
                if replaced[slot] == NO_LEVEL:
                    _count(item, 1, items, order, ahead)
            now += 1

        mark = first_mark + request
        for own in entry[first_entry[user] : first_entry[user] + entries[user]]:
            if own.position >= now:
                break
            items[own.item].mark = mark
        place, full = places[request], size + most
        end = ahead[min(least[request], len(ahead)) - 1]
        while place < end and size < full:
            item, one = items[order[place]], found[size]
            one.request, one.item = request, order[place]
            one.raters, one.mean = item.raters, item.total / item.raters
            place, size = place + 1, size + (item.mark != mark)
        places[request] = place if place < end else NEVER
    return found[:size]


@piece
def _count(item: Record, change: int, items: Records, order: Ints, ahead: Ints) -> None:
    """Give an item one rater more or fewer, by swapping it to the edge of its equals."""
    fewer = min(item.raters, item.raters + change)
    edge = ahead[fewer] - (change < 0)
    number, other = order[item.place], order[edge]
    order[item.place], items[other].place = other, item.place
    order[edge], item.place = number, edge
    ahead[fewer] += change
    item.raters += change
