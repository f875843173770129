"""The paper's risk engine: select, transpose, aggregate (Lathia, Hailes and Capra 2008)."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.blocks import Block, asking
from engines.compute.kernels import brief_kernel, lean_kernel
from engines.risk import selection, transposition
from engines.risk.engine import Reason, RiskEngine, Scope, Verdict, Weighed
from engines.risk.selection import ALL, Choice
from engines.store.log import Histories
from engines.store.profiles import look_up
from engines.trust.engine import Newcomer

WEIGHT, PLACE, PLACED = np.dtype(np.float64), np.dtype(np.uint32), np.dtype(np.uint8)
LARGE_COMMUNITY = 20_000  # Users. Above this, a tally for each overflows the processor's cache.


class Recommenders(RiskEngine):
    """Predicts from the ratings of the most trusted users."""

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
    reads_excerpts = takes_turns = True

    def setup(self) -> None:
        settings, tables = self.settings, self.context.tables
        self.places: Ints | None = None  # By user: its row in a tally of recommenders alone...
        self.placed: Ints | None = None  # ...and whether it has one, which is quicker to read.
        if tables.one_pass and tables.users > LARGE_COMMUNITY:
            self.places, self.placed = tables.zeros(PLACE), tables.zeros(PLACED)
        else:
            self._open_tally(tables.zeros)
        hear_all = self.trust.newcomer_rule != Newcomer.UNCOVERED
        if settings.select == "threshold":
            self.choice = Choice(ALL, settings.threshold, hear_all)
        else:
            self.choice, self.most_heard = Choice(settings.k, 0.0, hear_all), settings.k
        if settings.select == "knn":
            self.scope, self.takes_turns = Scope.EVERYONE, False
            self.neighbours = tables.zeros(WEIGHT)

    def judge(self, block: Block, weights: Floats) -> Verdict:
        return self._conclude(block.rows, *self._select(block, weights))

    def judge_pass(self, weighed: Weighed) -> Iterable[tuple[Records, Verdict]]:
        """In a large community, choose all recommenders first, and then tally those alone."""
        if self.trust.hears_later and not self.settings.transpose:
            weighed = ((asking(block), weights) for block, weights in weighed)
        if self.places is None or self.placed is None:
            return super().judge_pass(weighed)
        chosen = [(block.rows, *self._select(block, weights)) for block, weights in weighed]
        advisers = 0
        for _, _, advice in chosen:
            advisers = _give_places(advice, self.places, self.placed, advisers)
        self._open_tally(partial(np.zeros, advisers))
        return [(rows, self._conclude(rows, *selected)) for rows, *selected in chosen]

    def transposition(self, user: int) -> Floats | None:
        if self.tally is None:
            return None
        return transposition.shifts(self.tally, user, self.context.log.scale)

    def _open_tally(self, zeros: Callable[[Any], Records]) -> None:
        tally_type = transposition.tally_type(self.context.log.sum_type)
        self.tally = zeros(tally_type).reshape(-1) if self.settings.transpose else None

    def _select(self, block: Block, weights: Floats) -> Verdict:
        if self.scope is Scope.EVERYONE:
            terms = (self.context.log, self.choice, self.neighbours)
            return selection.nearest_neighbours(block, weights, *terms)
        return selection.nearest_recommenders(block, weights, self.context.log, self.choice)

    def _conclude(self, rows: Records, rulings: Records, advice: Records) -> Verdict:
        """Transpose the chosen recommenders' ratings, and aggregate them into predictions."""
        settings, log, trust = self.settings, self.context.log, self.trust
        scale, opinions = log.scale, log.opinions
        transposition.hear(
            rows, rulings, advice, self.tally, self.places, self.placed, trust.credits_later,
            scale.span_ticks, opinions.rater, opinions.level, opinions.band, opinions.until,
        )  # fmt: skip
        bottom = scale.low if settings.clip == "both" else -np.inf
        _aggregate(
            rows, rulings, advice, settings.aggregate == "eq5", settings.positive_only,
            int(trust.newcomer_rule), scale.low, scale.tick, bottom, scale.high,
            self.context.tables.profiles, *log.histories,
        )  # fmt: skip
        return Verdict(rulings, advice)


@brief_kernel
def _give_places(advice: Records, places: Ints, placed: Ints, next_place: int) -> int:
    """Give each recommender who has none the next place in the tally. Return the place after."""
    for one in advice:
        if not placed[one.user]:
            places[one.user], placed[one.user] = next_place, 1
            next_place += 1
    return next_place


@lean_kernel
def _aggregate(
    rows: Records,
    rulings: Records,
    advice: Records,
    centred: bool,
    positive_only: bool,
    newcomer_rule: int,
    low: float,
    tick: float,
    bottom: float,
    top: float,
    profiles: Records,
    start: Ints,
    length: Ints,
    entry: Records,
    horizon: int,
) -> None:
    """Eq. 4, or Eq. 5 if `centred`. Advice arrives in levels and leaves in ratings."""
    histories = Histories(start, length, entry, horizon)  # From Python, a tuple is slow to pass.
    for index, row in enumerate(rows):
        ruling, newcomer = rulings[index], row.events == 0
        from_means, picky = centred and not newcomer, positive_only and not newcomer
        total = norm = 0.0
        positive = False
        for one in advice[ruling.begin : ruling.end]:
            profile = profiles[one.user]
            if from_means or picky:
                look_up(profile, one.user, row.position, histories)
            deviation = (one.heard - profile.mean) * tick
            positive |= deviation > 1e-9 * (top - low)
            one.heard = low + one.heard * tick
            one.opinion = deviation if from_means else one.heard
            if newcomer and newcomer_rule == Newcomer.REPUTATION.value:
                one.weight = 1.0
            total += one.weight * one.opinion
            norm += one.weight

        ruling.prediction = np.nan
        if row.earlier <= (row.replaced >= 0 and row.question < 0):
            ruling.reason = Reason.NO_OPINIONS.value
        elif newcomer and newcomer_rule == Newcomer.UNCOVERED.value:
            ruling.reason = Reason.NO_PROFILE.value
        elif norm == 0:
            ruling.reason = Reason.NO_TRUST.value
        elif picky and not positive:
            ruling.reason = Reason.NO_POSITIVE_OPINION.value
        else:
            ruling.base, ruling.norm = (low + row.mean * tick) * from_means, norm
            ruling.prediction = max(bottom, min(top, ruling.base + total / norm))
