"""How often a user's top 10, just before it likes an item, has that item."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags, Ints
from engines.compute.kernels import kernel
from engines.compute.shortlists import NO_ITEM
from engines.ledgers.likes import liked_level
from engines.policy import ModelPolicy, Policy
from engines.risk.beta import ratings_before
from engines.seeds import random_stream
from engines.store.log import NO_LEVEL, Opinions
from principals.prediction.seam import Requests
from principals.simulation import Simulation

TOP = 10
MOST_LISTS, LEAST_LISTS = 5000, 200  # In a sample of the default size.
WORK = 500_000_000  # Lists times events.
SLOW = 5  # How many times fewer lists a slow policy is asked for.
MOST_AT_ONCE = 200_000  # Lists, to bound memory.
MEASURES = ["hit_rate", "hit_ndcg", "catalogue_coverage", "median_raters", "no_list_share"]


class Hits(NamedTuple):
    """The lists that were made just before some liked events, in time order."""

    times: Ints  # Of the events, in genuine events.
    places: Ints  # Of each event's item in its list, from 1. A miss is 0.
    items: Ints  # A row for each list, with NO_ITEM in its empty places.
    raters: Ints  # Of those items, at the time.
    catalogue: Ints  # How many items had been rated by then.
    liked_events: int  # How many there were to choose from.

    @property
    def sampled(self) -> bool:
        return len(self.times) < self.liked_events

    def measures(self, among: Flags | slice = slice(None)) -> dict[str, float]:
        """The MEASURES of all the lists, or of some. Without any lists they are NaN."""
        places, items = self.places[among], self.items[among]
        if not len(places):
            return dict.fromkeys(MEASURES, math.nan)
        listed = items != NO_ITEM
        figures = (
            np.mean(places > 0),
            np.sum(1 / np.log2(places[places > 0] + 1)) / len(places),
            len(np.unique(items[listed])) / max(1, self.catalogue[among].max()),
            np.median(self.raters[among][listed]) if listed.any() else math.nan,
            np.mean(~listed.any(axis=1)),
        )
        return dict(zip(MEASURES, map(float, figures), strict=True))

    def over_time(self, ends: Ints) -> pd.DataFrame:
        """The measures in the windows that end at these times, with the hit rate's interval."""
        window, rows = np.searchsorted(ends, self.times, side="right"), []
        for number, lists in zip(*np.unique(window, return_counts=True), strict=True):
            measures = self.measures(window == number)
            rows.append([ends[number], lists, *measures.values()])
            rows[-1] += wilson_interval(measures["hit_rate"], lists)
        return pd.DataFrame(
            rows, columns=["position", "lists", *MEASURES, "hit_rate_low", "hit_rate_high"]
        )


def next_liked(
    sim: Simulation,
    liked: float | None = None,
    sample: int | None = None,
    among: Flags | None = None,
) -> Hits:
    """Make a user's list just before each genuine liked event after the stream's first fifth.

    Args:
        sim: A simulation that has been run as far as is to be measured.
        liked: The lowest rating that is a like. By default 4 of 5 stars, or the like of it.
        sample: The most events to try, and by default `sample_size`. The draw is always the same,
            and a smaller sample is part of a larger one.
        among: Which of the genuine events to consider. By default, all.
    """
    log, genuine = sim.community.log, np.flatnonzero(sim.genuine())
    wanted = log.level[genuine] >= liked_level(log.scale, liked)
    wanted[: len(genuine) // 5] = False
    times = np.flatnonzero(wanted if among is None else wanted & among)
    count = len(times)
    size = sample_size(sim.policy, len(genuine)) if sample is None else sample
    if size < count:
        times = np.sort(random_stream(0, "next liked").permutation(times)[:size])

    positions, items = genuine[times], np.full((len(times), TOP), NO_ITEM, np.int32)
    for start in range(0, len(times), MOST_AT_ONCE):
        when = positions[start : start + MOST_AT_ONCE]
        listed = sim.consult(requests=Requests(log.user[when], when, TOP)).lists["item"]
        items[start : start + len(when), : listed.shape[1]] = listed
    places = (items == log.item[positions, None]) @ np.arange(1, TOP + 1)
    raters = _raters(items, positions, log.opinions, log.rerated)
    catalogue = np.searchsorted(log.items.before(sim.position)[1], positions)
    return Hits(times, places, items, raters, catalogue, count)


def sample_size(policy: Policy, events: int) -> int:
    """How many lists to make by default: fewer in a long stream, or under a slow policy."""
    size = min(MOST_LISTS, WORK // max(events, 1))
    return max(LEAST_LISTS, size // SLOW if any(map(_is_slow, policy.members)) else size)


def wilson_interval(rate: float, lists: int) -> tuple[float, float]:
    """Wilson's 95% interval for a hit rate."""
    pull = 1.96**2 / lists
    centre, margin = rate + pull / 2, math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)
    return (low if rate > 0 else 0.0), (high if rate < 1 else 1.0)


def _is_slow(policy: Policy) -> bool:
    """Whether a list takes it a call in Python, a look at every user, or every prediction."""
    return (
        isinstance(policy, ModelPolicy)
        or not policy.built_in
        or policy.settings.get("select") == "knn"
        or policy.listing.rank == "prediction"
    )


@kernel
def _raters(items: Ints, positions: Ints, opinions: Opinions, rerated: Flags) -> Ints:
    """How many users had rated each listed item, as of its list's position."""
    raters = np.zeros(items.shape, np.int32)
    for row, now in enumerate(positions):
        for place, item in enumerate(items[row]):
            if item != NO_ITEM:
                start, ratings = opinions.start[item], ratings_before(item, now, opinions)
                raters[row, place] = ratings
                if rerated[item]:
                    for replaced in opinions.replaced[start : start + ratings]:
                        raters[row, place] -= replaced != NO_LEVEL
    return raters
