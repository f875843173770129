"""A site at the moment of an attack: who comes next, and which items could be attacked."""

from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Ints
from engines.errors import InputError
from engines.seeds import random_stream
from principals.moments import Time
from principals.stream import Stream
from scenarios.attacks.attack import Attack
from scenarios.attacks.plan import MOST_FAKE_RATINGS, MOST_PROFILES, Plan
from scenarios.attacks.search.trials import Audience, Goal

BANDS = {"none": 0, "1 to 4": 1, "5 to 19": 5, "20 and more": 20}  # Each with its fewest ratings.
WINDOW = 0.1  # The share of the stream, after the attack, in which the audience comes.
SEEN = 1 / 3  # The share of the audience on which the search tries its recipes.
RUNG = 5  # Each number of accounts that the search starts from is this many times the last.


class Target(NamedTuple):
    goal: Goal
    item: int
    band: str
    ratings: int  # Before the attack.


class Site:
    """The ratings, the moment of the attack, and the audience that follows it.

    Args:
        stream: The ratings.
        at: When the fake accounts rate.
        accounts: How many are feared: a count, or a share up to 1 of the users so far.
        limit: The most to try. By default twice those feared, and at least 200.
        filler: The most other items that each rates, as for `Attack`.
        audience: How many of the audience's events are sampled.
        seed: Fixes every draw.

    Attributes:
        seen, unseen: The parts of the audience. No user is in both.
    """

    def __init__(
        self,
        stream: Stream,
        at: Time,
        accounts: float,
        limit: int | None,
        filler: float | str,
        audience: int,
        seed: int,
    ) -> None:
        self.stream, self.seed = stream, seed
        attack = Attack(at=at, filler=filler, targets=[stream.item_ids[0]], profiles=0)
        plan = Plan(attack, stream, seed)
        self.known, self.start = plan.known, plan.start
        self.end = min(len(stream), self.start + max(2, round(WINDOW * len(stream))))
        self.feared = int(accounts if accounts > 1 else max(1, round(accounts * self.known.users)))
        self.limit = max(200, 2 * self.feared) if limit is None else limit
        if self.limit < self.feared:
            raise InputError(
                f"limit = {self.limit:,} is under the {self.feared:,} `accounts` that are feared."
            )
        if self.limit > (most := min(MOST_PROFILES, MOST_FAKE_RATINGS // (plan.fillers + 1))):
            raise InputError(
                f"An audit can try at most {most:,} accounts with {plan.fillers:,} fillers each, "
                f"not {self.limit:,}: lower `accounts`, `limit` or `filler`."
            )
        self.plan = Plan(attack.model_copy(update={"profiles": self.limit}), stream, seed)
        self.counts = np.pad(self.known.counts, (0, len(stream.item_ids) - len(self.known.items)))
        self.bands = np.digitize(self.counts, list(BANDS.values())) - 1  # By item.
        self.seen, self.unseen = self._audiences(audience)

    @property
    def rungs(self) -> list[int]:
        """The numbers of accounts that a search starts from, with those feared and the limit."""
        around = (round(self.feared * RUNG**power) for power in range(-9, 9))
        return sorted({self.feared, self.limit, *(n for n in around if 3 <= n < self.limit / 1.5)})

    def shares(self) -> dict[str, float]:
        """Each band's share of the items in the data."""
        counts = np.bincount(self.bands, minlength=len(BANDS))
        return dict(zip(BANDS, (counts / counts.sum()).tolist(), strict=True))

    def target(self, goal: Goal, item: int) -> Target:
        return Target(goal, int(item), list(BANDS)[self.bands[item]], int(self.counts[item]))

    def drawn(self, goal: Goal, count: int) -> list[Target]:
        """Up to so many targets from each band: ill rated to promote, and well rated to bury.

        An item with no ratings is buried before its first honest raters come, so those with the
        most such raters are taken. One that is promoted gets as little help from them as may be.
        """
        stream, known, items = self.stream, self.known, len(self.counts)
        chance = random_stream(self.seed, "audit", "targets", goal).random(items)
        coming = np.bincount(stream.item[self.start : self.end], minlength=items)
        means = np.bincount(stream.item, stream.rating) / np.bincount(stream.item)
        # The lower, the sooner an item is taken. An ill-rated one has no room to fall.
        rank = coming if goal == "promote" else -coming * (means > known.mean)
        rank[: len(known.items)] = (known.means > known.mean) == (goal == "promote")
        order = np.lexsort((chance, rank))
        bands = (order[self.bands[order] == band][:count] for band in range(len(BANDS)))
        return [self.target(goal, item) for band in bands for item in band]

    def _audiences(self, size: int) -> tuple[Audience, Audience]:
        rng, users = random_stream(self.seed, "audit", "audience"), self.stream.user
        coming = users[self.start : self.end]
        order = rng.permutation(np.unique(coming))
        if len(order) < 2:
            raise InputError(
                "An audit needs two or more users to rate in the tenth of the ratings after `at`: "
                "set an earlier `at`, or give more ratings."
            )
        events = np.cumsum(np.bincount(coming)[order])
        count = min(1 + int(np.searchsorted(events, SEEN * len(coming))), len(order) - 1)
        seen, asked = np.isin(coming, order[:count]), max(1, round(SEEN * size))

        def sample(delays: Ints, size: int) -> Audience:
            """Evenly spread in time, and then in a random order."""
            places = np.unique(np.linspace(0, len(delays) - 1, size).round().astype(np.int64))
            chosen = rng.permutation(delays[places])
            return Audience(coming[chosen], chosen)

        return sample(np.flatnonzero(seen), asked), sample(np.flatnonzero(~seen), size - asked)
