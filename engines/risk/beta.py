"""An item's reputation from all its feedback (Jøsang and Ismail 2002, The Beta Reputation System).

With r good and s bad outcomes, the chance of a good one is (r + 1) / (r + s + 2).
"""

import math

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records, count_below
from engines.compute.blocks import Block
from engines.compute.kernels import kernel, piece
from engines.risk.engine import ADVICE, RULING, RiskEngine, Scope, Verdict
from engines.risk.forecast import Cases, Forecaster
from engines.store.log import Opinions

PRIOR_RATINGS = 2.0  # The weight of the initial trust.
FORGOTTEN = 1e-12  # Older ratings than one of this weight are not read.


class BetaForecaster(Forecaster):
    """The model's own chance of a loss, calibrated unless it is to be taken at its word."""

    reads_predictions = False
    first_guess = (1, 0, 0)

    @property
    def learns(self) -> bool:
        return bool(self.settings.calibrate)

    def evidence(self, cases: Cases) -> Floats:
        risks = self._stated(cases).clip(1e-6, 1 - 1e-6)
        rated = self.log.items.joined[cases.item] < cases.position
        return np.column_stack([np.log(risks / (1 - risks)), rated, ~rated])

    def risks(self, cases: Cases) -> Floats:
        return super().risks(cases) if self.learns else self._stated(cases)

    def grounds(self, case: Cases) -> str:
        count = ratings_before(case.item[0], case.position[0], self.log.opinions)
        calibrated = ", and how earlier reputations turned out" * self.learns
        return f"the initial trust and {count:,} rating{'s' * (count != 1)}{calibrated}"

    def _stated(self, cases: Cases) -> Floats:
        log, rule = self.log, (self.cut, self.settings.memory, 1 - self.settings.beta)
        return _risks(cases.item, cases.position, *rule, log.opinions, log.silenced)


class FadingMean(RiskEngine):
    """Predicts the mean of all an item's ratings and a prior, the latest counting most.

    A second rating by one user is a second dealing, so it adds to the first.
    """

    class Settings(RiskEngine.Settings):
        memory: float = Field(
            0.9, gt=0, le=1, description="The weight that a rating keeps each time another comes"
        )

    settings: Settings
    base_name = "prior and own dealings"
    stateless = True

    def latest_heard(self) -> float:
        memory = self.settings.memory
        return math.inf if memory == 1 else 2 + math.log(FORGOTTEN) / math.log(memory)

    def priors(self, rows: Records) -> Floats:
        """For each row, the level that is expected of an item with no ratings."""
        scale = self.context.log.scale
        return np.where(rows["events"], rows["mean"], (scale.high - scale.low) / 2 / scale.tick)

    def judge(self, block: Block, weights: Floats) -> Verdict:
        log, scale = self.context.log, self.context.log.scale
        trust = weights if self.scope is Scope.RATERS else None
        rule = (self.latest_heard(), self.settings.memory, scale.low, scale.high, scale.tick)
        said = (log.opinions.rater, log.opinions.level, log.silenced)
        return Verdict(*_judge(block.rows, self.priors(block.rows), trust, *rule, *said))


class BetaReputation(FadingMean):
    """Predicts an item's reputation. A rating is part good and part bad, by its height."""

    class Settings(FadingMean.Settings):
        beta: float = Field(0.5, ge=0, le=1, description="Initial trust in a newcomer")
        calibrate: bool = Field(True, description="Correct its risks by how they have turned out")

    settings: Settings
    scope = Scope.NOBODY
    forecaster = BetaForecaster

    def priors(self, rows: Records) -> Floats:
        scale = self.context.log.scale
        return np.full(len(rows), self.settings.beta * (scale.high - scale.low) / scale.tick)


@piece
def ratings_before(item: int, position: int, opinions: Opinions) -> int:
    """How many ratings the item has as of the position."""
    start = opinions.start[item]
    return count_below(opinions.position[start : start + opinions.length[item]], position)


@kernel
def loss_share(
    item: int,
    position: int,
    cut: float,
    memory: float,
    faintest: float,
    prior: float,
    prior_ratings: float,
    opinions: Opinions,
    silenced: Ints,
) -> float:
    """The fading share of the item's ratings that are under the level `cut`, with a prior."""
    start, weight = opinions.start[item], 1.0
    lost, whole = prior * prior_ratings, prior_ratings
    for slot in range(start + ratings_before(item, position, opinions) - 1, start - 1, -1):
        if weight < faintest:
            break
        if silenced[opinions.rater[slot]] > position:
            lost += weight * (opinions.level[slot] < cut)
            whole += weight
            weight *= memory
    return lost / whole


@kernel
def _risks(
    items: Ints,
    positions: Ints,
    cut: float,
    memory: float,
    prior: float,
    opinions: Opinions,
    silenced: Ints,
) -> Floats:
    risks = np.empty(len(items))
    for case, item in enumerate(items):
        risks[case] = loss_share(
            item, positions[case], cut, memory, FORGOTTEN, prior, PRIOR_RATINGS, opinions, silenced
        )
    return risks


@kernel
def _judge(
    rows: Records,
    priors: Floats,
    trust: Floats | None,
    remembered: float,
    memory: float,
    low: float,
    high: float,
    tick: float,
    raters: Ints,
    levels: Ints,
    silenced: Ints,
) -> tuple[Records, Records]:
    room = 0
    for row in rows:
        room += row.asks * int(min(row.stop - row.start, remembered))
    rulings, advice = np.zeros(len(rows), RULING), np.empty(room, ADVICE)
    heard = 0
    for index, row in enumerate(rows):
        ruling, prior = rulings[index], low + priors[index] * tick
        ruling.begin = heard
        fading, norm, own, others = 1.0, PRIOR_RATINGS, 0.0, 0.0
        for slot in range(row.stop - 1, row.start - 1, -1):
            if fading < FORGOTTEN or not row.asks:
                break
            if silenced[raters[slot]] <= row.position:
                continue
            weight, rating = fading, low + levels[slot] * tick
            if raters[slot] == row.user:
                own += weight * (rating - prior)
            else:
                if trust is not None:
                    weight *= trust[row.offset + slot - row.start]
                one = advice[heard]
                one.slot, one.user, one.weight = slot, raters[slot], weight
                one.heard, one.opinion = rating, rating - prior
                others += weight * one.opinion
                heard += 1
            norm += weight
            fading *= memory
        ruling.end, ruling.norm, ruling.base = heard, norm, prior + own / norm
        ruling.prediction = max(low, min(high, ruling.base + others / norm))
    return rulings, advice[:heard]
