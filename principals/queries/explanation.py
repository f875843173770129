"""The account of a prediction."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engines.compute.arrays import Record, Records
from engines.risk.engine import Reason
from principals.community import Community

MODEL = "shared model's prediction"


class Part(NamedTuple):
    """One recommender's share in a prediction."""

    user: str
    rating: float
    transposed: float  # The rating as the principal understands it.
    weight: float
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """Why a user was told what it was of an item.

    `base`, the `parts`' contributions and `clipping` add up to the `prediction`. If there is
    none, `reason` says why. A shared model's prediction is all base, and has no parts.
    """

    user: str
    item: str
    title: str
    position: int
    prediction: float | None
    reason: str
    base_name: str
    base: float = 0.0
    parts: tuple[Part, ...] = ()  # The heaviest first.
    clipping: float = 0.0
    norm: float = 1.0  # What the parts' weighted opinions are divided by.

    @classmethod
    def of(
        cls,
        community: Community,
        user: int,
        base_name: str,
        row: Record,
        ruling: Record,
        advice: Records,
    ) -> Self:
        ids, item, log = community.users.ids, int(row["item"]), community.log
        subject = (ids[user], community.items.ids[item], community.title(item))
        position, reason = int(row["position"]), str(Reason(ruling["reason"]))
        if math.isnan(prediction := float(ruling["prediction"])):
            return cls(*subject, position, None, reason, base_name)
        advice = advice[ruling["begin"] : ruling["end"]]
        advice = advice[np.lexsort((log.seniority[advice["user"]], -np.abs(advice["weight"])))]
        contributions = advice["weight"] * advice["opinion"] / ruling["norm"]
        ratings = log.scale.written(log.opinions.level[advice["slot"]])
        users = [ids[number] for number in advice["user"].tolist()]
        figures = (ratings, advice["heard"], advice["weight"], contributions)
        parts = tuple(map(Part, users, *(column.tolist() for column in figures)))
        base = float(ruling["base"])
        unclipped = base + float(contributions.sum())
        clipping = prediction - unclipped if prediction in (log.scale.low, log.scale.high) else 0.0
        norm = float(ruling["norm"])
        return cls(*subject, position, prediction, reason, base_name, base, parts, clipping, norm)

    @classmethod
    def of_model(
        cls, community: Community, user: int, item: int, position: int, said: float
    ) -> Self:
        """The account of what a shared model said, which has no parts."""
        subject = (community.users.ids[user], community.items.ids[item], community.title(item))
        if math.isnan(said):
            return cls(*subject, position, None, str(Reason.DECLINED), MODEL)
        prediction = min(max(said, community.log.scale.low), community.log.scale.high)
        return cls(
            *subject, position, prediction, str(Reason.COVERED), MODEL, said, (), prediction - said
        )
