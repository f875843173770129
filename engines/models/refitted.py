"""Models that are fitted afresh from time to time."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, grown, record
from engines.models.model import Model
from engines.store.log import NEVER

Fit = Callable[[Ints, Ints], Floats]
RATING = record(user=np.int32, item=np.int32, rating=np.float64)


class _Fitted(NamedTuple):
    cut: int
    predict: Fit

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # A fit never changes, so forks share it.


class Refitted(Model):
    """A shared model that is trained in batches: write `fit`.

    It is refitted after `every` so many genuine events, and just after an injection. A fit is
    made only when a prediction needs it. Before the first there are no predictions.
    """

    class Settings(Model.Settings):
        every: int = Field(10_000, ge=1, description="Genuine events between refits")

    settings: Settings

    @abstractmethod
    def fit(self, users: Ints, items: Ints, ratings: Floats) -> Fit:
        """Train on each user's latest rating of each item, and return a function like `predict`.

        That function must never change, and must accept users and items that it has not seen.
        """

    def make_room(self, users: int, items: int) -> None:
        if "_ratings" not in vars(self):
            self._ratings, self._size, self._cut = np.zeros(0, RATING), 0, 0
            self._forgotten_at: Ints = np.zeros(0, np.int32)
            self._fits: list[_Fitted] = []
        self._forgotten_at = grown(self._forgotten_at, users, NEVER)
        super().make_room(users, items)

    def learn(self, users: Ints, items: Ints, ratings: Floats, timestamps: Floats) -> None:
        self._ratings = grown(self._ratings, self._size + len(users))
        new = self._ratings[self._size : self._size + len(users)]
        new["user"], new["item"], new["rating"] = users, items, ratings
        self._size += len(users)

    def predict(self, users: Ints, items: Ints) -> Floats:
        return self._fit_at(self._cut)(users, items)

    def predict_afresh(self, users: Ints, items: Ints) -> Floats:
        """Predict as the model would if it were refitted now."""
        return self._fit_at(self._size)(users, items)

    def replay(
        self, users: Ints, items: Ints, ratings: Floats, timestamps: Floats, predicting: bool
    ) -> Floats:
        predictions = self.predict(users, items) if predicting else _nothing(users, items)
        self.learn(users, items, ratings, timestamps)
        return predictions

    def refit(self) -> None:
        """Have later predictions rest on all the ratings so far."""
        self._cut = self._size

    def forget(self, users: Ints) -> None:
        self._forgotten_at[users] = np.minimum(self._forgotten_at[users], self._size)

    def _fit_at(self, cut: int) -> Fit:
        for fitted in self._fits:
            if fitted.cut == cut:
                return fitted.predict
        known = self._ratings[:cut]
        known = known[self._forgotten_at[known["user"]] >= cut]
        users, items = known["user"].astype(np.int64), known["item"].astype(np.int64)
        _, from_the_end = np.unique((users << 32 | items)[::-1], return_index=True)
        last = np.sort(len(known) - 1 - from_the_end)
        fit = self.fit(users[last], items[last], known["rating"][last]) if len(last) else _nothing
        self._fits = [*(kept for kept in self._fits if kept.cut == self._cut), _Fitted(cut, fit)]
        return fit


def _nothing(users: Ints, items: Ints) -> Floats:
    return np.full(len(users), np.nan)
