"""The event stream: ratings in replay order."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from engines.compute.arrays import Flags, Floats, Ints
from engines.errors import InputError
from engines.store.scale import Scale
from principals.ids import canonical

MOST_EVENTS = 100_000_000


@dataclass(frozen=True)
class Source:
    """Where a stream came from, and what a reader of its results should know."""

    name: str = "ratings"
    synthetic: bool = False
    timed: bool = True  # Otherwise timestamps only count the events.
    credit: str = ""
    notes: tuple[str, ...] = ()
    peers: bool = False  # Whether the items are the users.


@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """Ratings in replay order. Make one with `read_ratings`, `Stream.of` or `Stream.empty`.

    Event n is `user_ids[user[n]]` giving `item_ids[item[n]]` the rating `rating[n]`.
    Users and items are numbered in order of first appearance. Timestamps are seconds since
    1970 in UTC: integers, unless some have a fraction.
    """

    user: Ints
    item: Ints
    rating: Floats
    timestamp: NDArray[Any]
    user_ids: pd.Index
    item_ids: pd.Index
    scale: Scale
    source: Source = field(default_factory=Source)
    titles: Mapping[str, str] = field(default_factory=dict)
    areas: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Item ids by area.

    def __post_init__(self) -> None:
        for name in ("user", "item", "rating", "timestamp"):
            column = getattr(self, name).view()
            column.flags.writeable = False  # Simulations read the stream as they go.
            object.__setattr__(self, name, column)

    @classmethod
    def empty(cls, scale: Scale | Sequence[float], *, source: Source | None = None) -> Self:
        """A stream with no events yet, for `Simulation.feed`. `scale` is (low, high, step)."""
        nobody, ids = np.zeros(0, np.int32), pd.Index([], dtype="str")
        columns = (nobody, nobody, np.zeros(0), np.zeros(0, np.int64))
        return cls(*columns, ids, ids, _as_scale(scale), source or Source("live ratings"))

    @classmethod
    def of(
        cls,
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        timestamps: ArrayLike | None = None,
        *,
        scale: Scale | Sequence[float] | None = None,
        source: Source | None = None,
    ) -> Self:
        """A stream of these events, ordered by time. Ties keep their order.

        Args:
            users, items, ratings: One of each for every event.
            timestamps: Seconds since 1970, or dates. Without them the events stay in order.
            scale: (low, high, step). By default, the narrowest that holds the ratings.
            source: Where they came from.
        """
        rating = np.asarray(ratings, dtype=np.float64)
        if not 0 < len(rating) <= MOST_EVENTS:
            raise InputError(f"A stream holds 1 to {MOST_EVENTS:,} ratings, not {len(rating):,}.")
        if not np.isfinite(rating).all():
            raise InputError("Every rating must be a finite number.")
        scale = Scale.of(rating) if scale is None else _as_scale(scale)
        require_on_scale(rating, scale)
        source = source or Source()
        if timestamps is None:
            timestamps, source = np.arange(len(rating)), replace(source, timed=False)
        if (timestamp := np.asarray(timestamps)).dtype.kind not in "iu":
            timestamp = seconds(timestamp)
        (user, user_ids), (item, item_ids) = _number(users), _number(items)
        if not len(user) == len(item) == len(rating) == len(timestamp):
            raise InputError("Users, items, ratings and timestamps must be equally many.")
        stream = cls(user, item, rating, timestamp, user_ids, item_ids, scale, source)
        in_order = (timestamp[1:] >= timestamp[:-1]).all()
        return stream if in_order else stream.take(np.argsort(timestamp, kind="stable"))

    def __len__(self) -> int:
        return len(self.rating)

    def __repr__(self) -> str:
        return (
            f"<Stream {self.source.name}: {len(self):,} ratings by {len(self.user_ids):,} users "
            f"of {len(self.item_ids):,} items, {self.scale}>"
        )

    def take(self, events: Ints | Flags | slice) -> Self:
        """The stream of the chosen events, in the order given, on the same scale."""
        user, users = pd.factorize(self.user[events])
        item, items = pd.factorize(self.item[events])
        return replace(
            self,
            user=user.astype(np.int32),
            item=item.astype(np.int32),
            rating=self.rating[events],
            timestamp=self.timestamp[events],
            user_ids=self.user_ids[users],
            item_ids=self.item_ids[items],
        )

    def pairs(self) -> pd.Index:
        """For each event, a number that stands for its user and item together."""
        return pd.Index(self.user.astype(np.int64) << 32 | self.item)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "user": self.user_ids.array.take(self.user),
                "item": self.item_ids.array.take(self.item),
                "rating": self.rating,
                "timestamp": self.timestamp,
            }
        )

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the events, whatever file format they came in."""
        digest = hashlib.sha256()
        for ids in (self.user_ids, self.item_ids):
            digest.update("\0".join(ids.tolist()).encode())
        for column in (self.user, self.item, self.rating, self.timestamp):
            digest.update(column.astype("<f8").data)
        return digest.hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """Equal for streams that give equal results: the same events, scale and areas."""
        content = (self.checksum, self.scale, list(self.areas.items()))
        return hashlib.sha256(repr(content).encode()).hexdigest()


def require_streams(*given: object, may_be_empty: bool = False) -> None:
    for value in given:
        if not isinstance(value, Stream):
            kind = type(value).__name__
            raise InputError(f"A stream is needed, not a {kind}: pass it to read_ratings first.")
        if not (len(value) or may_be_empty):
            raise InputError("This stream has no ratings: an empty one is for `Simulation.feed`.")


def require_on_scale(ratings: Floats, scale: Scale) -> None:
    values = pd.unique(ratings)
    if not (held := scale.holds(values)).all():
        raise InputError(f"The rating {values[~held][0]:g} is not on the scale {scale}.")


def seconds(times: ArrayLike) -> Floats:
    """Timestamps as seconds since 1970, from such numbers or from dates. UTC is assumed."""
    given = np.atleast_1d(times)
    try:
        values = given.astype(np.float64, copy=False) if given.dtype.kind != "M" else None
    except (TypeError, ValueError):
        values = None
    if values is None:
        dates = pd.to_datetime(given, utc=True, format="ISO8601", errors="coerce")
        values = np.asarray((dates - pd.Timestamp(0, tz="UTC")).total_seconds())
    if not np.isfinite(values).all():
        raise InputError("Every timestamp must be a finite number, or a date such as 1998-01-31.")
    return values


def _as_scale(scale: Scale | Sequence[float]) -> Scale:
    try:
        return scale if isinstance(scale, Scale) else Scale(*scale)
    except TypeError:
        raise InputError(f"A scale is (low, high, step), not {scale!r:.80}.") from None


def _number(ids: ArrayLike) -> tuple[Ints, pd.Index]:
    """Each id's number, and the distinct ids as text, so that 1 and "1" are one id."""
    codes, distinct = pd.factorize(pd.Series(ids, copy=False))
    if (codes < 0).any():
        raise InputError("Every rating needs a user and an item.")
    if distinct.dtype.kind == "f":
        distinct = distinct.map(canonical)
    merged, text = pd.factorize(distinct.astype("str"))
    return merged.astype(np.int32)[codes], text
