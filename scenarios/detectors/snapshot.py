"""All that a detector sees: the ratings that still hold, in time order, with no labels."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags, Floats, Ints
from engines.store.log import Log
from engines.store.scale import BANDS


class Snapshot(NamedTuple):
    """A column for each rating. Users and items are numbered from 0 without gaps."""

    user: Ints
    item: Ints
    rating: Floats  # In units above the bottom of the scale: 0 up to at most 5.
    timestamp: Floats
    position: Ints  # In the log.
    users: Ints  # By user: its number in the log.

    @classmethod
    def of(cls, log: Log, position: int) -> Self:
        events = log.standing(position)
        user, users = pd.factorize(log.user[events])
        rating = log.level[events].astype(np.float64) * (log.scale.tick / log.scale.unit)
        item = pd.factorize(log.item[events])[0]
        return cls(user, item, rating, log.timestamp[events], events, users)

    def only(self, chosen: Flags) -> Self:
        """The chosen ratings. Users and items keep their numbers, which leaves gaps."""
        columns = {name: getattr(self, name)[chosen] for name in self._fields if name != "users"}
        return self._replace(**columns)

    def profile_sizes(self) -> Ints:
        return np.bincount(self.user)

    def bands(self) -> Ints:
        """The fifth of the scale that each rating is in, from 0 to 4."""
        return np.minimum(self.rating + 1e-9, BANDS - 1).astype(np.int8)

    def votes(self, bands: Ints) -> Ints:
        """Each rating's vote: a number that stands for its item and its band together."""
        return np.asarray(pd.factorize(self.item.astype(np.int64) * BANDS + bands)[0])
