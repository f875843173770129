"""How high a user's list puts the items that the user goes on to like.

P@N, MAP and `auc` are the expertise paper's Eq. 8, 9 and 10.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from engines.compute.arrays import Floats, Ints
from engines.ledgers.expert_scores import area_items
from engines.ledgers.likes import Liked, liked_level
from engines.seeds import random_stream
from engines.settings import Settings, Several
from engines.store.log import NEVER
from principals import progress
from principals.prediction.seam import Requests
from principals.simulation import Simulation

MOST_PLACES = 1_000_000  # Listed at a time, to bound memory.

Lengths = Annotated[
    Several[Annotated[int, Field(ge=1, le=NEVER)]],
    Field(min_length=1),
    AfterValidator(lambda lengths: tuple(sorted(set(lengths)))),
]


class Ranking(Settings):
    area: str | None = Field(None, description="Rank this area's items, and hear its experts")
    relevant: Literal["liked", "rated"] = Field(
        "liked", description="Which of a user's later items count. The expertise paper's: rated"
    )
    liked: Liked = None
    top: Lengths = Field((5, 10), description="The N of each measure at N")
    sample: int | None = Field(None, ge=1, description="The most users to ask. By default, all")

    @property
    def measures(self) -> list[str]:
        cut = [f"{name}_at_{n}" for name in ("precision", "recall", "ndcg") for n in self.top]
        return [*cut, "map", "auc", "standard_auc"]


class RankingCase(NamedTuple):
    """A user's list as of a position, and the items on it that are relevant. All are numbers."""

    user: int
    position: int
    relevant: Ints


def catalogue(sim: Simulation, area: str | None) -> Ints:
    """The area's items, whether or not anyone has rated them."""
    everything = np.arange(len(sim.community.items), dtype=np.int32)
    return everything if area is None else np.unique(area_items(sim.community.log, area))


def cases_at(
    sim: Simulation, position: int, users: Ints, items: Ints, ratings: Floats, ranking: Ranking
) -> tuple[list[RankingCase], int]:
    """Cases for a sample of the users with a relevant new item in the area, and their number."""
    log = sim.community.log
    pairs = users.astype(np.int64) << 32 | items
    known = log.user[:position].astype(np.int64) << 32 | log.item[:position]
    new = ~pd.Index(pairs).isin(known) & np.isin(items, catalogue(sim, ranking.area))
    if ranking.relevant == "liked":
        likes = log.scale.levels(ratings) >= liked_level(log.scale, ranking.liked)
        new &= likes & ~pd.Index(pairs).duplicated(keep="last")
    pairs = np.unique(pairs[new])
    raters, starts = np.unique(pairs >> 32, return_index=True)
    relevant = np.split(pairs.astype(np.int32), starts[1:])
    lots = random_stream(sim.seed, "ranking").random(len(sim.community.users))
    asked = np.sort(np.argsort(lots[raters])[: ranking.sample])
    return [RankingCase(int(raters[one]), position, relevant[one]) for one in asked], len(raters)


def score_lists(
    sim: Simulation, cases: Sequence[RankingCase], ranking: Ranking
) -> tuple[Floats, int]:
    """The mean measures of the cases' whole lists, and how many of these are empty."""
    log, items = sim.community.log, len(sim.community.items)
    eligible = np.zeros(items + 1, np.bool_)  # The last stands for an empty place.
    eligible[catalogue(sim, ranking.area)] = True
    size, empty = max(1, MOST_PLACES // items), 0
    measures: list[Floats] = []
    for batch in (cases[start : start + size] for start in range(0, len(cases), size)):
        progress.report("Ranking whole lists", len(measures), len(cases))
        users, positions = np.array([case[:2] for case in batch]).T
        lists = sim.consult(requests=Requests(users, positions, items)).lists["item"]
        for (user, position, relevant), row in zip(batch, lists, strict=True):
            listed = row[eligible[row]]
            length = int(eligible.sum() - eligible[log.rated(user, position)].sum())
            places = np.flatnonzero(np.isin(listed, relevant)) + 1
            measures.append(measures_of(places, len(relevant), len(listed), length, ranking.top))
            empty += not len(listed)
    progress.report("Ranking whole lists", len(cases), len(cases))
    return mean_over_users(measures), empty


def measures_of(
    places: Ints, relevant: int, listed: int, length: int, top: Sequence[int]
) -> Floats:
    """`Ranking.measures` of a list, or of several that are stacked and differ only in `places`.

    Args:
        places: Those of the relevant items that are listed, ascending and counted from 1.
        relevant: How many items are relevant, listed or not.
        listed: How many items are listed.
        length: How many could be. The rest follow in no order: none of them is a hit, and the
            relevant ones have the places that they would have on average.
        top: The N of each measure at N.
    """
    best, missed = np.arange(1, relevant + 1), relevant - places.shape[-1]
    hits = [(places <= n).sum(axis=-1) for n in top]
    gains, best_gains = 1 / np.log2(places + 1), 1 / np.log2(best + 1)
    last = listed + best[:missed] * (length - listed + 1) / (missed + 1)
    ranks = np.concatenate([places, np.broadcast_to(last, (*places.shape[:-1], missed))], axis=-1)
    overtaken = (ranks - best).mean(axis=-1)  # By irrelevant items.
    measures = [
        *(found / n for found, n in zip(hits, top, strict=True)),
        *(found / relevant for found in hits),
        *((gains * (places <= n)).sum(axis=-1) / best_gains[:n].sum() for n in top),
        (best / ranks).mean(axis=-1),
        1 - ranks.mean(axis=-1) / length,
        1 - overtaken / (length - relevant or np.nan),
    ]
    return np.stack(measures, axis=-1)


def mean_over_users(measures: Iterable[Floats]) -> Floats:
    """The mean of each measure, leaving out NaN, as where every item in a list is relevant."""
    total, users = np.zeros(1), np.zeros(1)
    for one in measures:
        total, users = total + np.nan_to_num(one), users + ~np.isnan(one)
    return total / np.where(users, users, np.nan)


def ranking_over_time(sim: Simulation, times: Iterable[int], ranking: Ranking) -> pd.DataFrame:
    """At each time, the lists of the users so far against their later ratings."""
    stream, rows = sim.stream, []
    for time in times:
        position = sim.clock.position_at(time)
        later = time + np.flatnonzero(sim.community.log.joined[stream.user[time:]] < position)
        events = (stream.user[later], stream.item[later], stream.rating[later])
        cases, users = cases_at(sim, position, *events, ranking)
        if cases:
            means, empty = score_lists(sim, cases, ranking)
            rows.append([time, users, len(cases), empty, *means])
    return pd.DataFrame(
        rows, columns=["position", "users", "users_asked", "users_without_list", *ranking.measures]
    )
