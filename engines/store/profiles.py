"""A user's profile: how many items it has rated as of a position, and their mean level."""

import numpy as np

from engines.compute.arrays import Record, record
from engines.compute.kernels import piece
from engines.store.log import Histories

# What was last looked up about a user holds for the positions `since:expires`, between two events.
PROFILE = record(mean=np.float64, count=np.int32, since=np.int32, expires=np.int32, events=np.int32)


@piece
def look_up(profile: Record, user: int, position: int, histories: Histories) -> None:
    """Make `profile` the user's as of the position. It is quickest if positions only rise."""
    if profile.since <= position < profile.expires:
        return
    if position < profile.since:
        profile.events = profile.since = profile.count = profile.mean = 0
    start, length, entry, end = histories
    first = start[user]
    low, stop = first + profile.events, first + length[user]
    if low < stop and entry[stop - 1].position < position:
        low = stop
    elif low < stop:
        reach = 1 if profile.events else stop - 1 - low  # A second look is seldom much further on.
        while low + reach < stop - 1 and entry[low + reach].position < position:
            low, reach = low + reach, 4 * reach
        size = min(reach, stop - 1 - low) + 1
        while size > 1:
            half = size // 2
            low += half * (entry[low + half - 1].position < position)
            size -= half
    profile.events, profile.expires = low - first, (entry[low].position if low < stop else end) + 1
    if low > first:
        profile.since, profile.count = entry[low - 1].position + 1, entry[low - 1].count
        profile.mean = entry[low - 1].total / profile.count
