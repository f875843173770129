"""One event, with an account of it that is worked out when it is read."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from principals.prediction.seam import Predictor
from principals.queries.explanation import Explanation


class TrustChange(NamedTuple):
    user: str
    before: float
    after: float


@dataclass(frozen=True)
class Step:
    """One event: what was predicted, why, and what its user learnt.

    Attributes:
        position: How many events came before it.
        user, item, rating, timestamp: The event.
        prediction: What was predicted just before it, or None.
    """

    position: int
    user: str
    item: str
    rating: float
    timestamp: float
    prediction: float | None
    _predictor: Predictor = field(repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """A copy carries its account, and leaves the simulation behind."""
        account = {"explanation": self.explanation, "learnt": self.learnt, "_predictor": None}
        return vars(self) | account

    @property
    def error(self) -> float | None:
        return None if self.prediction is None else self.prediction - self.rating

    @cached_property
    def explanation(self) -> Explanation:
        return self._predictor.explain_event(self.position, self.prediction)

    @cached_property
    def learnt(self) -> tuple[TrustChange, ...]:
        """The changes of trust in the item's raters, the largest gain first. A model has none."""
        community, position = self._predictor.community, self.position
        user, item = int(community.log.user[position]), community.log.item[position]
        predictor, opinions = self._predictor.of(user), community.log.opinions
        if not predictor.policy.has_web:
            return ()
        slots = slice(opinions.start[item], opinions.start[item] + opinions.length[item])
        holds = (opinions.position[slots] < position) & (opinions.until[slots] > position)
        raters = opinions.rater[slots][holds]
        before, after = (predictor.weights(user, raters, at) for at in (position, position + 1))
        changed = np.flatnonzero(after != before)
        changed = changed[np.argsort((before - after)[changed], kind="stable")]
        ids = [community.users.ids[rater] for rater in raters[changed].tolist()]
        return tuple(map(TrustChange, ids, before[changed].tolist(), after[changed].tolist()))
