"""Trust as the mean value of a user's past advice (Lathia, Hailes and Capra 2008, Eq. 2, 3, 7)."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Numbers, Records, count_below
from engines.compute.blocks import Block, teaches
from engines.compute.kernels import kernel, lean_kernel
from engines.compute.tables import wipe
from engines.errors import InputError
from engines.store.log import Histories, Opinions
from engines.store.profiles import look_up
from engines.trust.co_ratings import CoRatings, learn
from engines.trust.engine import Newcomer, TrustEngine
from engines.trust.fading import Fading
from engines.trust.half_life import HalfLife

STRETCH = 512  # Raters who are valued together, and then visited while those values are at hand.


class ValueTrust(TrustEngine):
    """Rewards the raters of each item that the principal rates, by how near their ratings were."""

    class Settings(TrustEngine.Settings):
        beta: float = Field(0.0, ge=0, le=1, description="Initial trust in everyone")
        beta_clock: Literal["user", "pair"] = Field(
            "user", description="Count all the user's events, or those since the other joined"
        )
        potential: float = Field(0.0, ge=0, le=1, description="Reward for each unshared item")
        sharpness: float = Field(1.0, gt=0, le=16, description="Exponent of an opinion's value")
        evidence: Literal["prior", "all"] = Field(
            "prior", description="Who earns trust: earlier raters, or later ones too"
        )
        half_life: HalfLife | None = Field(
            None, description="Own events, or a time, after which evidence counts half"
        )

        def model_post_init(self, _: Any) -> None:
            if self.half_life and (self.evidence == "all" or self.beta_clock == "pair"):
                raise InputError('half_life needs evidence = "prior" and beta_clock = "user".')

    settings: Settings
    ceiling = 1.0

    def setup(self) -> None:
        settings, context = self.settings, self.context
        self.credits_later = settings.evidence == "all"
        self.hears_later = self.credits_later or settings.potential > 0
        self.trusts_strangers = settings.beta > 0 or settings.potential > 0
        self.newcomer_rule = Newcomer.REPUTATION if settings.beta else Newcomer.UNCOVERED
        if context.priors:
            self.trusts_strangers, self.newcomer_rule = True, Newcomer.WEIGHTED
        self.reads_excerpts = not (settings.half_life or context.priors)
        self.takes_turns = self.reads_excerpts and not settings.potential
        # Extras are terms of Eq. 7 that differ from user to user, besides what each has earned.
        self.has_extras = settings.beta_clock == "pair" or settings.potential or context.priors

        # Values are whole numbers up to `perfect`, so that equal trust compares equal.
        span, curve = context.log.scale.span_ticks, None
        self.perfect = float(span) ** settings.sharpness
        if settings.sharpness != 1:
            curve = (settings.sharpness, 2.0 ** (38 - math.ceil(math.log2(self.perfect))))
            self.perfect *= curve[1]
        self.rule = (span, curve, self.credits_later)
        self.earned = context.tables.zeros(np.dtype(np.float64 if curve else context.log.sum_type))
        if settings.half_life:
            self.fading = Fading(context, settings.half_life, settings.sharpness, self.perfect)
        if settings.potential:
            self.shared = CoRatings.blank(context)
            self.profiles = context.tables.profiles

    def weigh(self, block: Block) -> Floats:
        settings, log = self.settings, self.context.log
        prior = (settings.beta * self.perfect, self.newcomer_rule != Newcomer.UNCOVERED)
        extras = None
        if self.has_extras:
            extras = np.zeros((2, block.size))
            if self.context.priors:
                initial, me = np.full(block.size, settings.beta), self.context.user
                for source in self.context.priors:
                    source.overwrite(me, int(log.joined[me]), block, initial)
                extras[0] = (initial - settings.beta) * self.perfect
            if settings.beta_clock == "pair":
                own = self.context.ledger.log.histories  # An excerpt has only the raters'.
                _start_clocks_at_arrival(block, own.start, own.entry, log.joined, extras[1])
            if settings.potential:
                tables = (self.shared, self.profiles, log.opinions, log.histories)
                _reward_potential(block, settings.potential * self.perfect, *tables, extras)
        if settings.half_life:
            return self.fading.weigh(block, *prior, extras)
        return _weights(block.rows, self._read_and_reward(block), self.perfect, *prior, extras)

    def rank(self, block: Block, k: int) -> tuple[Block, Numbers]:
        """Give 32-bit sums undivided where trust is Eq. 3, whose divisor is the same for all."""
        settings = self.settings
        if self.has_extras or settings.beta or settings.half_life or self.earned.itemsize > 4:
            return super().rank(block, k)
        return block, self._read_and_reward(block, self.perfect)

    def _read_and_reward(self, block: Block, unit: float = 0.0) -> Numbers:
        """Return what each user to be weighed had earned by its row, and learn the lessons."""
        opinions, sums = self.context.log.opinions, np.empty(block.size, self.earned.dtype)
        _visit(
            block.rows, block.pool, block.pool is opinions.rater, sums, unit, self.earned,
            *self.rule, opinions.rater, opinions.level, opinions.until,
        )  # fmt: skip
        return sums


@lean_kernel
def _visit(
    rows: Records,
    pool: Ints,
    pool_is_raters: bool,
    sums: Numbers,
    unit: float,
    earned: Numbers,
    span: int,
    curve: tuple[float, float] | None,
    credits_later: bool,
    raters: Ints,
    levels: Ints,
    untils: Ints,
) -> None:
    """For each row, copy what its users have earned into `sums`, then reward its item's raters.

    If the sums are to stand as weights, `unit` is full agreement's value, and rows get a divisor.
    """
    narrow = levels.dtype.type  # Numba would work in 64 bits, and so on fewer values at a time.
    for row in rows:
        if row.opens:
            wipe(earned)
        if unit:
            row.divisor = unit * max(row.events, 1)
        own, valid_at, learns = row.level, row.valid_at, teaches(row, credits_later)
        first, offset, named = np.uint64(row.first), np.uint64(row.offset), row.last - row.first
        names_raters = pool_is_raters and row.last == row.stop
        if learns and names_raters and valid_at == 0:  # One visit both reads and rewards.
            for start in range(0, named, STRETCH):
                stretch = range(np.uint64(start), np.uint64(min(start + STRETCH, named)))
                for at in stretch:
                    sums[offset + at] = _value(narrow(own - levels[first + at]), span, curve)
                for at in stretch:
                    user, value = raters[first + at], sums[offset + at]
                    earned[user], sums[offset + at] = earned[user] + value, earned[user]
            continue
        for at in range(np.uint64(named)):
            sums[offset + at] = earned[pool[first + at]]
        for slot in range(np.uint64(row.start), np.uint64(row.stop if learns else 0)):
            if valid_at == 0 or untils[slot] >= valid_at:
                earned[raters[slot]] += _value(narrow(own - levels[slot]), span, curve)


@lean_kernel
def _value(gap: Any, span: int, curve: tuple[float, float] | None) -> float:
    """Eq. 2, in whole numbers. `curve` is the sharpness and a magnification."""
    closeness: int = span - abs(gap)
    if curve is None:
        return closeness
    return float(np.rint(float(closeness) ** curve[0] * curve[1]))


@kernel
def _weights(
    rows: Records,
    sums: Numbers,
    perfect: float,
    prior: float,
    prior_events: bool,
    extras: Floats | None,
) -> Floats:
    """Eq. 7. `extras` holds, for each weight, what to add above and below its line."""
    weights = np.empty(len(sums))
    for row in rows:
        events = float(row.events + prior_events)
        for at in range(np.uint64(row.offset), np.uint64(row.offset + row.last - row.first)):
            above, below = prior + sums[at], events
            if extras is not None:
                above += extras[0, at]
                below += extras[1, at]
            weights[at] = above / (perfect * max(below, 1.0))
    return weights


@kernel
def _start_clocks_at_arrival(
    block: Block, start: Ints, entry: Records, joined: Ints, below: Floats
) -> None:
    """Take from below the line of Eq. 7 the principal's events from before each user joined."""
    for row in block.rows:
        own = entry[start[row.user] :][: row.events]["position"]
        for index, user in enumerate(block.pool[row.first : row.last]):
            below[row.offset + index] -= count_below(own, joined[user])


@kernel
def _reward_potential(
    block: Block,
    reward: float,
    shared: CoRatings,
    profiles: Records,
    opinions: Opinions,
    histories: Histories,
    extras: Floats,
) -> None:
    """Count each item that only the other user has rated as an event that earned `reward`."""
    _, _, rater, level, _, replaced, _, until = opinions
    for row in block.rows:
        for index, user in enumerate(block.pool[row.first : row.last]):
            profile = profiles[user]
            look_up(profile, user, row.position, histories)
            unshared = profile.count - shared.n[user]
            extras[0, row.offset + index] += reward * unshared
            extras[1, row.offset + index] += unshared
        learn(row, shared, None, rater, level, replaced, until)
