"""Risk engines that are written one event at a time."""

from abc import abstractmethod
from numbers import Real

import numpy as np

from engines.compute.arrays import Floats, Record
from engines.compute.blocks import Block
from engines.errors import InputError
from engines.event_engine import EventEngine
from engines.risk.engine import ADVICE, RULING, Reason, RiskEngine, Verdict


class EventRisk(EventEngine, RiskEngine):
    """A risk engine in plain NumPy: write `predict`. Its explanations have no parts.

    Each principal has its own. It may read `settings`, `scale`, `user`, and the present `item`,
    `position` and `time`.
    """

    base_name = "prediction"

    @abstractmethod
    def predict(self, own_mean: float | None, ratings: Floats, weights: Floats) -> float | None:
        """Predict from the ratings of the item's trusted raters, or return None to decline.

        There is at least one such rater. `own_mean` is None for a user who has rated nothing.
        """

    def risk(
        self, own_mean: float | None, ratings: Floats, weights: Floats, below: float
    ) -> float | None:
        """The chance of a rating under `below`. None has it calibrated from the predictions."""
        return None

    def judge(self, block: Block, weights: Floats) -> Verdict:
        rulings = np.zeros(len(block.rows), RULING)
        for index in np.flatnonzero(block.rows["asks"]):
            ruling = self._rule(block.rows[index], weights, "predict")
            rulings["base"][index], rulings["reason"][index] = ruling
        rulings["prediction"] = np.clip(rulings["base"], self.scale.low, self.scale.high)
        return Verdict(rulings, np.empty(0, ADVICE))

    def risks(self, block: Block, weights: Floats, below: float) -> Floats:
        """What `risk` says for each row that asks, or NaN."""
        asking = block.rows[block.rows["asks"]]
        risks = np.array([self._rule(row, weights, "risk", below)[0] for row in asking])
        if (wrong := risks[(risks < 0) | (risks > 1 + 1e-9)]).size:
            raise InputError(f"{type(self).__name__}.risk must be from 0 to 1, not {wrong[0]:g}.")
        return np.asarray(np.minimum(risks, 1.0))

    def _rule(
        self, row: Record, weights: Floats, method: str, *more: float
    ) -> tuple[float, Reason]:
        opinions, slots = self._context.log.opinions, slice(row["start"], row["stop"])
        trust = weights[row["offset"] :][: slots.stop - slots.start]
        others = opinions.rater[slots] != self._context.user
        heard = others & (opinions.until[slots] >= row["valid_at"]) & (trust > 0)
        if not heard.any():
            return np.nan, Reason.NO_TRUST if others.any() else Reason.NO_OPINIONS
        self._turn_to(int(row["item"]), int(row["position"]), int(row["question"]))
        own_mean = float(self.scale.ratings(row["mean"])) if row["events"] else None
        ratings = self.scale.ratings(opinions.level[slots][heard])
        said = getattr(self, method)(own_mean, ratings, trust[heard], *more)
        value = np.asarray(np.nan if said is None else said)
        if value.size != 1 or not isinstance(number := value.item(), Real):
            name = type(self).__name__
            raise InputError(f"{name}.{method} must return a number or None, not {said!r:.60}.")
        return (float(number), Reason.COVERED) if np.isfinite(value) else (np.nan, Reason.DECLINED)
