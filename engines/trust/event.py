"""Trust engines that are written one event at a time."""

from abc import abstractmethod

import numpy as np

from engines.compute.arrays import Floats, Ints
from engines.compute.blocks import Block, Lesson
from engines.errors import InputError
from engines.event_engine import EventEngine
from engines.store.log import NEVER
from engines.trust.engine import TrustEngine


class EventTrust(EventEngine, TrustEngine):
    """A trust engine in plain NumPy: write `trust_in` and `learn`, and make state in `setup`.

    Each principal has its own. It may read `settings`, `scale`, `user`, and the present `item`,
    `position` and `time`. Other users are numbered in order of arrival.
    """

    def table(self) -> Floats:
        """A zero for each user, to be indexed by the `users` that the other methods get."""
        return np.zeros(self._context.tables.users + 1)

    @abstractmethod
    def trust_in(self, users: Ints) -> Floats:
        """The present weight of each of these users. Only positive weights are listened to."""

    @abstractmethod
    def learn(self, rating: float, users: Ints, ratings: Floats) -> None:
        """The principal gave `rating` to an item to which `users` have given `ratings`."""

    def weigh(self, block: Block) -> Floats:
        log, me = self._context.log, self._context.user
        opinions, weights = log.opinions, np.zeros(block.size)
        moments = block.rows[["item", "position", "question"]].tolist()
        fields = ["first", "last", "offset", "start", "stop", "valid_at", "level", "lesson"]
        for moment, row in zip(moments, block.rows[fields].tolist(), strict=True):
            first, last, at, start, stop, valid_at, level, lesson = row
            self._turn_to(*moment)
            if last > first:
                now = self.position if self.item is None else NEVER  # Raters have all arrived.
                trust = self.trust_in(log.users.ranks(block.pool[first:last], now))
                weights[at : at + last - first] = self._checked(trust, last - first)
            if lesson != Lesson.NONE:
                users, levels = opinions.rater[start:stop], opinions.level[start:stop]
                heard = (opinions.until[start:stop] >= valid_at) & (users != me)
                said = log.users.ranks(users[heard]), self.scale.ratings(levels[heard])
                self.learn(float(self.scale.ratings(level)), *said)
        if not np.isfinite(weights).all():
            raise InputError(f"{type(self).__name__}.trust_in returned NaN or infinity.")
        return weights

    def _checked(self, trust: Floats, users: int) -> Floats:
        trust = np.asarray(trust)
        if trust.shape not in ((), (users,)) or trust.dtype.kind not in "biuf":
            raise InputError(f"{type(self).__name__}.trust_in must weigh each of `users`.")
        return trust
