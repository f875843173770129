"""Other users' profile sizes and means. Looking up is quickest at a later position each time."""

import numpy as np

from engines.compute.arrays import Ints, Record, Records, record
from engines.compute.kernels import inlined

# What was last looked up about a user holds for the positions `since:expires`, between two events.
PROFILE = record(mean=np.float64, count=np.int32, since=np.int32, expires=np.int32, events=np.int32)


@inlined
def is_stale(profile: Record, position: int) -> bool:
    return bool((position < profile.since) | (position >= profile.expires))


@inlined
def look_up(
    profile: Record, user: int, position: int, start: Ints, length: Ints, entry: Records, end: int
) -> None:
    """Refresh a stale `profile` from the fields of `Histories`. The mean is in levels."""
    first = start[user]
    if position < profile.since:
        profile.events = profile.since = profile.count = profile.mean = 0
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
