"""A running baseline: the global mean, and each user's and item's offset from it."""

import numpy as np

from engines.arrays import Floats, Ints, Records, grown, kernel, record
from engines.ledgers.ledger import Ledger

USER_DAMPING = 5
ITEM_DAMPING = 3

# By event, as things stood just after it. All in levels.
AFTER = record(mean=np.float64, user_offset=np.float64, item_offset=np.float64)
SUMS = record(total=np.float64, count=np.float64)


class Baseline(Ledger):
    def setup(self) -> None:
        scale = self.log.scale
        self.middle = (scale.high - scale.low) / 2 / scale.tick
        self.after = np.zeros(0, AFTER)
        self._size = 0
        self._everyone = np.zeros(1, SUMS)
        self._users = np.zeros(0, SUMS)
        self._items = np.zeros(0, SUMS)

    def extend(self) -> None:
        log, new = self.log, slice(self._size, self.log.size)
        self.after = grown(self.after, len(log.user))
        self._users = grown(self._users, log.user_capacity)
        self._items = grown(self._items, log.item_capacity)
        events = (log.user[new], log.item[new], log.level[new])
        _extend(*events, self.middle, self._everyone, self._users, self._items, self.after[new])
        self._size = log.size


@kernel
def _extend(
    users: Ints,
    items: Ints,
    levels: Ints,
    middle: float,
    everyone: Records,
    by_user: Records,
    by_item: Records,
    after: Records,
) -> None:
    world = everyone[0]
    for index, level in enumerate(levels):
        user, item = by_user[users[index]], by_item[items[index]]
        mean = world.total / world.count if world.count else middle
        user_offset = user.total / (user.count + USER_DAMPING)
        item_offset = item.total / (item.count + ITEM_DAMPING)
        world.total, world.count = world.total + level, world.count + 1
        user.total, user.count = user.total + level - mean - item_offset, user.count + 1
        item.total, item.count = item.total + level - mean - user_offset, item.count + 1
        after[index].mean = world.total / world.count
        after[index].user_offset = user.total / (user.count + USER_DAMPING)
        after[index].item_offset = item.total / (item.count + ITEM_DAMPING)


@kernel
def baselines(rows: Records, own: Ints, rated_at: Ints, after: Records, middle: float) -> Floats:
    """Each row's baseline, in levels. `own` has the positions of the principal's events."""
    levels = np.empty(len(rows))
    for index, row in enumerate(rows):
        levels[index] = after[row.position - 1].mean if row.position else middle
        if row.events:
            levels[index] += after[own[row.events - 1]].user_offset
        if row.stop > row.start:
            levels[index] += after[rated_at[row.stop - 1]].item_offset
    return levels
