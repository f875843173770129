"""The interface of a risk engine, and the form of its answers."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Floats, Records, record
from engines.compute.blocks import Block
from engines.context import Context
from engines.engine import Engine
from engines.risk.forecast import Forecaster
from engines.trust.engine import TrustEngine

Weighed = Iterable[tuple[Block, Floats]]


class Scope(Enum):
    """Whom a risk engine needs to have weighed for a prediction."""

    NOBODY = "nobody"
    RATERS = "the item's raters"
    EVERYONE = "everyone"


class Reason(IntEnum):
    """Why there is, or is not, a prediction."""

    COVERED = 0
    NO_PROFILE = 1
    NO_OPINIONS = 2
    NO_TRUST = 3
    NO_POSITIVE_OPINION = 4
    DECLINED = 5

    def __str__(self) -> str:
        return (
            "covered",
            "the user has rated nothing yet",
            "nobody else has rated the item",
            "no trusted user has rated the item",
            "no recommender thinks well of the item",
            "the engine or model declined to predict",
        )[self]


# A prediction is `base + sum(weight * opinion) / norm` over `advice[begin:end]`, then clipped.
RULING = record(
    prediction=np.float64,  # NaN when uncovered.
    base=np.float64,
    norm=np.float64,
    begin=np.int64,
    end=np.int64,
    reason=np.uint8,
)
ADVICE = record(
    slot=np.uint32,  # Of `Opinions`.
    user=np.uint32,
    weight=np.float64,
    heard=np.float64,  # The rating, as the principal understands it.
    opinion=np.float64,
)


class Verdict(NamedTuple):
    """A ruling for each row of a block, and the advice behind the rulings."""

    rulings: Records
    advice: Records


class RiskEngine(Engine):
    """One principal's way from weights to predictions, a block of events at a time.

    Args:
        context: Who the principal is, and what it may read.
        settings: An instance of the engine's own `Settings` class.
        trust: The same principal's trust engine.
    """

    forecaster: type[Forecaster] = Forecaster  # What gives its decisions their risks.
    scope = Scope.RATERS
    most_heard: int | None = None  # If it reads only so many top weights: see `TrustEngine.rank`.
    base_name = "baseline"  # What explanations call a ruling's base.

    def __init__(self, context: Context, settings: Engine.Settings, trust: TrustEngine) -> None:
        self.context = context
        self.settings = settings
        self.trust = trust
        self.setup()

    def latest_heard(self) -> float:
        """How many of an item's latest ratings can matter to a ruling."""
        return math.inf

    @abstractmethod
    def judge(self, block: Block, weights: Floats) -> Verdict:
        """For each row in turn: rule on it if it asks, then learn its lesson."""

    def judge_pass(self, weighed: Weighed) -> Iterable[tuple[Records, Verdict]]:
        """Judge all the blocks of a pass, and give each one's rows with their verdict."""
        return ((block.rows, self.judge(block, weights)) for block, weights in weighed)

    def transposition(self, user: int) -> Floats | None:
        """What is added to the user's ratings in each fifth of the scale, if anything is."""
        return None
