"""The rating log: the only state of a simulation, readable as of any position."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from engines.compute.arrays import Flags, Floats, Ints, Record, Records, grown
from engines.compute.kernels import brief_kernel, kernel
from engines.store.arrivals import NEVER as NEVER
from engines.store.arrivals import Arrivals, welcome
from engines.store.growing import GrowingLists
from engines.store.peers import Peers
from engines.store.scale import BANDS, Scale

NO_LEVEL = -1  # In place of a rating that was never given.
MOST_COARSE_TICKS = 21  # 100 M sums of this size still fit in 32 bits.
FEW_EVENTS = 100_000  # The timestamps of more than this many are copied only when read.


class Opinions(NamedTuple):
    """Every item's ratings in time order. Item i's start at slot `start[i]` of each column."""

    start: Ints
    length: Ints
    rater: Ints
    level: Ints
    band: Ints  # Which fifth of the scale the rating is in.
    replaced: Ints  # The rater's earlier level for this item, or NO_LEVEL.
    position: Ints
    until: Ints  # The last position as of which the opinion holds, or NEVER.


class Histories(NamedTuple):
    """Every user's events in time order, with the size and sum of its profile after each."""

    start: Ints
    length: Ints
    entry: Records
    log_size: int


class Log:
    """Events in order, indexed by user and by item. "As of p" means the events before p.

    Users and items are small numbers, and ratings are levels (`Scale.levels`).
    """

    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        coarse = scale.span_ticks <= MOST_COARSE_TICKS
        level = np.int8 if coarse else np.int64
        self.sum_type = np.int32 if coarse else np.int64
        self.size = 0
        self.user: Ints = np.zeros(0, np.int32)
        self.item: Ints = np.zeros(0, np.int32)
        self.level: Ints = np.zeros(0, level)
        self._timestamp: Floats = np.zeros(0)
        self._unwritten: list[tuple[slice, Floats]] = []  # Timestamps that nobody has read yet.

        self.users, self.items = Arrivals(), Arrivals()
        self.user_capacity = self.item_capacity = 0  # The rows that a table of them needs.
        self.precedence: Ints | None = None  # By user, if `seniority` is not by arrival.
        self.silenced: Ints = np.zeros(0, np.int32)  # By user: when its quarantine began.
        self.any_silenced = False
        self.rerated: Flags = np.zeros(0, np.bool_)  # By item: whether any opinion has ended.
        self.peers = Peers()
        self.areas: dict[str, Ints] = {}
        self._latest: Ints = np.zeros(0, np.int64)  # By item: working space, to find re-ratings.

        i4 = np.int32
        self._by_item = GrowingLists(
            rater=np.uint32, level=level, band=np.uint8, replaced=level, position=i4, until=i4
        )
        places = [(name, i4) for name in ("count", "position", "item", "rank")]
        fields = [("total", self.sum_type), *places, ("level", level), ("replaced", level)]
        self._by_user = GrowingLists(entry=np.dtype(fields))
        self._publish()

    @property
    def timestamp(self) -> Floats:
        """By position. Few runs read timestamps, so a stream's are copied on the first reading."""
        if self._unwritten:
            for positions, timestamps in self._unwritten:
                self._timestamp[positions] = timestamps
            self._unwritten = []
        return self._timestamp

    @property
    def joined(self) -> Ints:
        """By user: the position of its first event, or NEVER."""
        return self.users.joined

    @property
    def seniority(self) -> Ints:
        """By user: the lower wins between equal weights."""
        return self.users.joined if self.precedence is None else self.precedence

    @property
    def population(self) -> int:
        return self.users.count

    def enrol(self, users: int, items: int) -> bool:
        """Make room for this many users and items. Return whether that took any."""
        if users <= self.user_capacity and items <= self.item_capacity:
            return False
        self.silenced, self.rerated = grown(self.silenced, users, NEVER), grown(self.rerated, items)
        self._latest = grown(self._latest, items)
        self.user_capacity, self.item_capacity = len(self.silenced), len(self.rerated)
        self.peers.widen(self.user_capacity, self.item_capacity)
        self.users.widen(users)
        self.items.widen(items)
        self._by_user.widen(users)
        self._by_item.widen(items)
        self._publish()
        return True

    def expect(self, users: Ints, items: Ints) -> None:
        """Reserve room for events to come, so that no list has to move for them."""
        new = self._write(users, items)
        self._reserve(self.user[new], self.item[new])

    def append(self, users: Ints, items: Ints, levels: Ints, timestamps: Floats) -> None:
        """Add events, whose users and items have been enrolled."""
        new = self._write(users, items)
        self.level[new] = levels
        if len(timestamps) > FEW_EVENTS and not timestamps.flags.writeable:
            self._unwritten.append((new, timestamps))
        else:
            self._timestamp[new] = timestamps
        users, items = self.user[new], self.item[new]
        self._reserve(users, items)
        self.users.count, self.items.count = _enter(
            users, items, self.level[new], self.size, self.scale.span_ticks, *self.opinions,
            *self._histories, self.rerated, self._latest, self.users.table, self.users.count,
            self.items.table, self.items.count,
        )  # fmt: skip
        self.size = new.stop
        self.histories = Histories(*self._histories, self.size)

    def add_notes(self, dtype: DTypeLike) -> str:
        """Make room for a ledger's note on each opinion, and return that column's name."""
        return self._by_item.add_column(dtype)

    def notes(self, column: str) -> Records:
        """A ledger's notes, by slot of `opinions`."""
        return self._by_item[column]

    def note_latest(self, column: str, notes: Records) -> None:
        """Write the notes on as many of the latest events."""
        items, opinions = self.item[self.size - len(notes) : self.size], self.opinions
        _note(items, notes, opinions.start, opinions.length, self._by_item[column])

    def quarantine(self, users: Ints) -> None:
        """From now on nobody trusts these users or hears their opinions."""
        self.silenced[users] = np.minimum(self.silenced[users], self.size)
        self.any_silenced |= len(users) > 0

    def history(self, user: int) -> Records:
        """The user's entries in `histories`."""
        return self._histories[2][self._by_user.slots(user)]

    def rated(self, user: int, position: int) -> Ints:
        """The items that the user has rated as of the position."""
        history = self.history(user)
        first_time = (history["position"] < position) & (history["replaced"] == NO_LEVEL)
        return np.asarray(history["item"][first_time])

    def arrivals(self, position: int) -> tuple[Ints, Ints]:
        """The users present as of the position, oldest first, and when each joined."""
        return self.users.before(position)

    def standing(self, position: int) -> Ints:
        """The events before the position that no later rating by then had replaced."""
        holds = np.ones(position, np.bool_)
        for item in np.flatnonzero(self.rerated):
            slots = self._by_item.slots(int(item))
            holds[self.opinions.position[slots][self.opinions.until[slots] < position]] = False
        return np.flatnonzero(holds)

    def _write(self, users: Ints, items: Ints) -> slice:
        """Write users and items after the last event, and return their positions."""
        new = slice(self.size, self.size + len(users))
        if new.stop > len(self.user):
            self.user, self.item = grown(self.user, new.stop), grown(self.item, new.stop)
            self.level = grown(self.level, new.stop)
            self._timestamp = grown(self._timestamp, new.stop)
        self.user[new], self.item[new] = users, items
        return new

    def _reserve(self, users: Ints, items: Ints) -> None:
        if self._by_user.reserve(users) | self._by_item.reserve(items):
            self._publish()

    def _publish(self) -> None:
        """Point `opinions` and `histories` at the indexes' arrays, which may have moved."""
        items, users = self._by_item, self._by_user
        columns = (items[name] for name in Opinions._fields[2:])
        self.opinions = Opinions(items.start, items.length, *columns)
        self._histories = (users.start, users.length, users["entry"])
        self.histories = Histories(*self._histories, self.size)


@kernel
def _enter(
    users: Ints,
    items: Ints,
    levels: Ints,
    since: int,
    span: int,
    item_start: Ints,
    item_length: Ints,
    rater: Ints,
    said: Ints,
    band: Ints,
    replaced: Ints,
    rated_at: Ints,
    until: Ints,
    user_start: Ints,
    user_length: Ints,
    entries: Records,
    rerated: Flags,
    latest: Ints,
    user_arrivals: Ints,
    population: int,
    item_arrivals: Ints,
    catalogue: int,
) -> tuple[int, int]:
    """Enter the events from `since` on in both indexes. Return the users and items so far."""
    active, found = np.empty(min(len(users), len(user_start)), np.int32), 0
    for index, user in enumerate(users):
        position, item, level = since + index, items[index], levels[index]
        slot, last = item_start[item] + item_length[item], user_start[user] + user_length[user]
        rater[slot], said[slot], replaced[slot] = user, level, NO_LEVEL
        band[slot] = min(BANDS - 1, int(level * BANDS / span + 1e-9))
        rated_at[slot], until[slot] = position, NEVER
        entry = entries[last]
        entry.position, entry.item, entry.rank = position, item, item_length[item]
        entry.level, entry.replaced = level, NO_LEVEL
        if not user_length[user] or entries[last - 1].position < since:
            active[found] = user
            found += 1
        if not user_length[user]:
            population = welcome(user_arrivals, user, position, population)
        if not item_length[item]:
            catalogue = welcome(item_arrivals, item, position, catalogue)
        user_length[user] += 1
        item_length[item] += 1

    # New ratings end the opinions that they replace, and bring profile sums up to date.
    for user in active[:found]:
        first, count, total = user_start[user], 0, 0
        for index in range(first, first + user_length[user]):
            entry = entries[index]
            earlier, latest[entry.item] = latest[entry.item], index
            if entry.position < since:
                count, total = entry.count, entry.total
                continue
            count, total = count + 1, total + entry.level
            if first <= earlier < index and entries[earlier].item == entry.item:
                old: Record = entries[earlier]
                count, total = count - 1, total - old.level
                entry.replaced = replaced[item_start[entry.item] + entry.rank] = old.level
                until[item_start[entry.item] + old.rank] = entry.position
                rerated[entry.item] = True
            entry.count, entry.total = count, total
    return population, catalogue


@brief_kernel
def _note(items: Ints, notes: Records, start: Ints, length: Ints, column: Records) -> None:
    for item in items:  # Count back to where each item's new opinions begin.
        length[item] -= 1
    for index, item in enumerate(items):
        column[start[item] + length[item]] = notes[index]
        length[item] += 1
