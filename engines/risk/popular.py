"""The yardstick for lists: show everyone what has been liked most lately."""

from typing import cast

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records, count_below
from engines.compute.kernels import kernel, piece
from engines.ledgers.likes import Likes
from engines.risk.baseline import BaselineRisk
from engines.risk.listing import ScoringRisk

LATELY = 5000  # Events.
VOTE = 10**9  # Votes are in_billionths in whole billionths, so that their sums are exact.
NO_VOTES: Ints = np.zeros(0, np.int64)

# Powers of two from 2**-30 to 2**30, in steps of a 64th of a half-life.
STEPS, REACH = 64, 30 * 64
POWERS = 2.0 ** (np.arange(-REACH, REACH + 1) / STEPS)


class Popular(BaselineRisk, ScoringRisk):
    """Scores an item by its likes, each fading as events go by. Predicts the baseline."""

    class Settings(BaselineRisk.Settings):
        half_life: float = Field(
            LATELY, ge=0, description="The events in which a like fades by half. 0: it never does"
        )

    settings: Settings
    needs = Likes

    def scores(self, positions: Ints) -> Floats:
        return liked_lately(cast(Likes, self.context.ledger), positions, self.settings.half_life)


def liked_lately(
    ledger: Likes, positions: Ints, half_life: float, votes: Ints = NO_VOTES
) -> Floats:
    """By position and item: the sum of its likes, faded by the events since. NaN if it has none.

    If `votes` has room, it gets what each of the ledger's likes adds.
    """
    log = ledger.log
    return _tally(
        positions, rate_of(half_life), ledger.likes, log.silenced, log.item_capacity, votes
    )


def rate_of(half_life: float) -> float:
    """Half-lives for each unit of age. A half-life of 0 stands for none."""
    return 1 / max(half_life, 1e-9) if half_life else 0.0


@piece
def power_of_two(times: float) -> float:
    """`2 ** times`, to within a step. Beyond 30 either way it changes no more."""
    return float(POWERS[np.uint32(max(0.0, min(times * STEPS + (REACH + 0.5), 2.0 * REACH)))])


@piece
def in_billionths(vote: float) -> int:
    """A vote in billionths: at least one, and at most a whole vote."""
    return int(min(vote * VOTE + 1.0, 1.0 * VOTE))


@piece
def write_scores(totals: Ints, scores: Floats) -> None:
    """Turn sums of billionths into scores, and set the sums back to 0."""
    for item in range(len(totals)):
        scores[item] = totals[item] / VOTE if totals[item] else np.nan
        totals[item] = 0


@kernel
def _tally(
    positions: Ints, rate: float, likes: Records, silenced: Ints, items: int, votes: Ints
) -> Floats:
    scores, totals = np.empty((len(positions), items)), np.zeros(items, np.int64)
    for index, now in enumerate(positions):
        for number in range(count_below(likes["position"], now)):
            like = likes[number]
            if like.until >= now and silenced[like.user] > now:
                vote = in_billionths(power_of_two((like.position - now) * rate))
                totals[like.item] += vote
                if len(votes):
                    votes[number] = vote
        write_scores(totals, scores[index])
    return scores
