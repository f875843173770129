"""Checking what callers give a simulation, and turning it into the numbers that engines use."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engines.compute.arrays import Floats, Ints
from engines.errors import InputError
from engines.store.log import NEVER
from engines.store.scale import Scale
from principals.clock import Clock
from principals.community import Community, Events
from principals.ids import canonical
from principals.stream import MOST_EVENTS, require_on_scale, seconds

IDS = {str, int, np.str_, np.int64, np.int32}  # Types that need no closer look in a live feed.
NUMBERS = {float, int, np.float64, np.int64}
SEQUENCES = (tuple, list, np.ndarray, np.record, pd.Series)


def require_count(name: str, value: int) -> int:
    """A whole number from 1 up, cut to the largest that kernels take."""
    if not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return min(int(value), NEVER)


def indices(kind: str, given: ArrayLike, limit: int) -> Ints:
    """Whole numbers from 0 up to the limit, in the form that kernels read without checking."""
    numbers = np.atleast_1d(given)
    if numbers.size and (numbers.ndim > 1 or numbers.dtype.kind not in "iu"):
        raise InputError(f"Each {kind} must be a whole number, unlike {numbers.flat[0]!r}.")
    if numbers.size and not 0 <= numbers.min() <= numbers.max() < limit:
        wrong = numbers.min() if numbers.min() < 0 else numbers.max()
        raise InputError(f"There is no {kind} {wrong:,}: they run from 0 to {limit - 1:,}.")
    return numbers.astype(np.int32).ravel()


def paired(*columns: Any) -> Sequence[Any]:
    """The columns at one length, a single value standing for as many as are needed."""
    if len({len(column) for column in columns}) == 1:
        return columns
    try:
        return [np.array(column) for column in np.broadcast_arrays(*columns)]
    except ValueError:
        lengths = " and ".join(str(len(column)) for column in columns)
        raise InputError(f"Give equally many of each, or one for all, not {lengths}.") from None


def events_of(
    community: Community, users: ArrayLike, items: ArrayLike, ratings: ArrayLike, times: ArrayLike
) -> Events:
    """Check some ratings, and number their ids. If any is refused, nothing has changed."""
    try:
        named = (np.array(given, dtype=object, ndmin=1) for given in (users, items))
        user, item, rating, timestamp = paired(
            *named, np.array(ratings, float, ndmin=1), np.array(seconds(times))
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot append these ratings: {error}") from None
    if user.ndim > 1 or item.ndim > 1 or rating.ndim > 1 or timestamp.ndim > 1:
        raise InputError("Cannot append these ratings: give single values or flat sequences.")
    if any(pd.isna(ids).any() or not all(map(canonical, pd.unique(ids))) for ids in (user, item)):
        raise InputError("Every rating needs a user and an item, neither of them blank.")
    require_on_scale(rating, community.log.scale)
    _require_room(community, len(rating))
    events = Events(community.users.enter(user), community.items.enter(item), rating, timestamp)
    community.enrol()
    return events


def event_of(community: Community, event: Sequence[Any], clock: Clock) -> Events:
    """As `events_of`, for one (user, item, rating, timestamp). The timestamp may be left out."""
    if not isinstance(event, SEQUENCES) or len(event) not in (3, 4):
        raise InputError(f"An event is (user, item, rating, timestamp), not {event!r:.80}.")
    user, item, rating, time = event if len(event) == 4 else (*event, None)
    time = clock.timestamp if time is None else time
    plain_ids = type(user) in IDS and type(item) in IDS and canonical(user) and canonical(item)
    plain_numbers = type(rating) in NUMBERS and type(time) in NUMBERS and math.isfinite(time)
    if not (plain_ids and plain_numbers and _holds(community.log.scale, rating)):
        columns: list[Any] = [[user], [item], [rating], [time]]
        return events_of(community, *columns)
    _require_room(community, 1)
    ids: Ints = np.array(
        (community.users.enter_one(user), community.items.enter_one(item)), np.int32
    )
    community.enrol()
    values: Floats = np.array((rating, time), np.float64)
    return Events(ids[:1], ids[1:], values[:1], values[1:])


@lru_cache(1024)
def _holds(scale: Scale, rating: float) -> bool:
    return bool(scale.holds(rating))


def _require_room(community: Community, events: int) -> None:
    if community.log.size + events > MOST_EVENTS:
        raise InputError(f"A simulation holds at most {MOST_EVENTS:,} events.")
