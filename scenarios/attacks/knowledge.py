"""What an attacker knows: the genuine ratings before it starts."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats, Ints
from engines.errors import InputError
from principals.stream import Stream

Insight = TypeVar("Insight")


class Knowledge:
    """Each user's latest opinions, and statistics by item number."""

    def __init__(self, stream: Stream, time: int) -> None:
        if not time:
            raise InputError("An attack cannot start before the first rating: set a later `at`.")
        self._stream, self.time, self.scale = stream, time, stream.scale
        user, item, rating = stream.user[:time], stream.item[:time], stream.rating[:time]
        self.users, seen = int(user.max()) + 1, int(item.max()) + 1
        holds = ~stream.pairs()[:time].duplicated(keep="last")
        self.user, self.item, self.rating = user[holds], item[holds], rating[holds]

        self.mean, self.deviation = float(self.rating.mean()), float(self.rating.std())
        self.counts = np.bincount(self.item)
        self.means = np.bincount(self.item, self.rating) / self.counts
        squares = np.bincount(self.item, (self.rating - self.means[self.item]) ** 2)
        self.deviations = np.where(self.counts < 2, self.deviation, np.sqrt(squares / self.counts))
        self.items: Ints = np.arange(seen)
        self.by_popularity: Ints = np.argsort(-self.counts, kind="stable")
        self._insights: dict[object, Any] = {}

    @cached_property
    def by_user(self) -> dict[int, Ints]:
        """Where each user's opinions are in `user`, `item` and `rating`."""
        return dict(pd.Series(self.user).groupby(self.user).indices)

    @cached_property
    def by_item(self) -> dict[int, Ints]:
        """Where the opinions of each item are in `user`, `item` and `rating`."""
        return dict(pd.Series(self.item).groupby(self.item).indices)

    def means_of(self, items: Ints) -> Floats:
        """The items' mean ratings. One that nobody has rated gets the mean of all."""
        return np.where(items < len(self.means), self.means.take(items, mode="clip"), self.mean)

    def past(self) -> Stream:
        """The genuine events before the attack."""
        return self._stream.take(slice(self.time))

    def once(self, study: Callable[["Knowledge"], Insight]) -> Insight:
        """`study(self)`, worked out for the first fake user and kept for the others."""
        if study not in self._insights:
            self._insights[study] = study(self)
        return self._insights[study]  # type: ignore[no-any-return]
