"""The paper's risk engine: select, transpose, aggregate (Lathia, Hailes and Capra 2008)."""

from typing import Literal

import numpy as np
from pydantic import Field

from engines.arrays import Floats, Records, kernel
from engines.blocks import Block
from engines.log import Histories
from engines.profiles import PROFILE, look_up
from engines.risk import selection, transposition
from engines.risk.engine import Reason, RiskEngine, Scope, Verdict
from engines.trust.engine import ColdStart

STANDING = np.dtype(np.float64)


class Recommenders(RiskEngine):
    class Settings(RiskEngine.Settings):
        select: Literal["knr", "knn", "threshold"] = Field(
            "knr", description="The k best raters, the k best of everyone, or all good raters"
        )
        k: int = Field(30, ge=1, le=10**9, description="How many users to listen to")
        threshold: float = Field(0.0, ge=0, description="The weight that `threshold` must exceed")
        transpose: bool = Field(False, description="Learn what others' ratings mean (Eq. 6)")
        aggregate: Literal["eq4", "eq5"] = Field(
            "eq5", description="Average ratings (Eq. 4), or deviations from means (Eq. 5)"
        )
        positive_only: bool = Field(False, description="Predict only if someone likes the item")
        clip: Literal["both", "top"] = Field("both", description="Which ends of the scale bind")

    settings: Settings
    base_name = "own mean"

    def setup(self) -> None:
        settings, tables = self.settings, self.seat.tables
        self.profiles = tables.zeros(PROFILE)
        self.tally = None
        if settings.transpose:
            self.tally = tables.zeros(transposition.tally_type(self.seat.log.sum_type))
        if settings.select == "knn":
            self.scope = Scope.EVERYONE
            self.standing = tables.zeros(STANDING)

    def judge(self, block: Block, weights: Floats) -> Verdict:
        settings, log, trust = self.settings, self.seat.log, self.trust
        scale = log.scale
        rulings, advice = self._select(block, weights)
        transposition.hear(
            block.rows, rulings, advice, self.tally, trust.credits_later, scale.span_ticks,
            log.opinions,
        )  # fmt: skip
        bottom = scale.low if settings.clip == "both" else -np.inf
        _aggregate(
            block.rows, rulings, advice, settings.aggregate == "eq5", settings.positive_only,
            int(trust.cold_start), scale.low, scale.tick, bottom, scale.high, self.profiles,
            log.histories,
        )  # fmt: skip
        return Verdict(rulings, advice)

    def transposition(self, user: int) -> Floats | None:
        if self.tally is None:
            return None
        return transposition.shifts(self.tally, user, self.seat.log.scale)

    def _select(self, block: Block, weights: Floats) -> tuple[Records, Records]:
        settings, me, log = self.settings, self.seat.user, self.seat.log
        shared = (self.trust.cold_start == ColdStart.REPUTATION, log.seniority, log.opinions)
        if settings.select == "knn":
            k = settings.k
            return selection.nearest_neighbours(block, weights, me, k, *shared, self.standing)
        terms = (settings.k, 0.0) if settings.select == "knr" else (selection.ALL, settings.threshold)
        return selection.nearest_recommenders(block, weights, me, *terms, *shared)


@kernel
def _aggregate(
    rows: Records,
    rulings: Records,
    advice: Records,
    centred: bool,
    positive_only: bool,
    cold_start: int,
    low: float,
    tick: float,
    bottom: float,
    top: float,
    profiles: Records,
    histories: Histories,
) -> None:
    """Eq. 4, or Eq. 5 if `centred`. Advice arrives in levels and leaves in ratings."""
    start, length, entry, end = histories
    for index, row in enumerate(rows):
        ruling, newcomer = rulings[index], row.events == 0
        from_means, picky = centred and not newcomer, positive_only and not newcomer
        total = norm = 0.0
        positive = False
        for one in advice[ruling.begin : ruling.end]:
            profile = profiles[one.user]
            if (from_means or picky) and profile.expires <= row.position:
                look_up(profile, one.user, row.position, start, length, entry, end)
            deviation = (one.heard - profile.mean) * tick
            positive |= deviation > 1e-9 * (top - low)
            one.heard = low + one.heard * tick
            one.opinion = deviation if from_means else one.heard
            if newcomer and cold_start == ColdStart.REPUTATION.value:
                one.weight = 1.0
            total += one.weight * one.opinion
            norm += one.weight

        ruling.prediction = np.nan
        if row.stop - row.start <= (row.replaced >= 0 and row.question < 0):
            ruling.reason = Reason.NO_OPINIONS.value
        elif newcomer and cold_start == ColdStart.UNCOVERED.value:
            ruling.reason = Reason.NO_PROFILE.value
        elif norm == 0:
            ruling.reason = Reason.NO_TRUST.value
        elif picky and not positive:
            ruling.reason = Reason.NO_POSITIVE_OPINION.value
        else:
            ruling.base, ruling.norm = (low + row.mean * tick) * from_means, norm
            ruling.prediction = max(bottom, min(top, ruling.base + total / norm))
