"""`ewcf`'s ranking measures for many alphas and emphases at once.

Expertise changes how much each rater counts, but not who is heard. So `cosine` gathers a user's
advice once, and each cell of the grid averages that advice with its own weights.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.kernels import kernel
from engines.ledgers.expert_scores import emphasised, knowledge, ratings_in
from engines.store.log import NEVER
from principals import progress
from principals.community import Community
from principals.prediction.engines import Engines
from principals.simulation import Simulation
from scenarios.measures.ranking import Ranking, RankingCase, catalogue, mean_over_users, measures_of

CASES_A_PART = 20


class Shared(NamedTuple):
    community: Community
    catalogue: Ints
    weights: Floats  # By user and cell.
    top: Sequence[int]


def expert_grid(
    cosine: Simulation,
    cases: Sequence[RankingCase],
    ranking: Ranking,
    alphas: Sequence[float],
    emphases: Sequence[float],
) -> pd.DataFrame:
    """A row for each alpha and emphasis. The cases are at the simulation's position."""
    community = cosine.community
    ratings = ratings_in(community.log, cosine.position, ranking.area)
    known = [knowledge(ratings, len(community.users), alpha) for alpha in alphas]
    weights = np.column_stack([emphasised(*cell) for cell in product(known, emphases)])
    listed = catalogue(cosine, ranking.area)
    shared = Shared(community, listed, weights, ranking.top)

    parts = [cases[at : at + CASES_A_PART] for at in range(0, len(cases), CASES_A_PART)]
    found: dict[int, list[Floats]] = {}
    for index, measures in cosine.crew.work(_judge, shared, parts):
        found[index] = measures
        progress.report("Ranking under each alpha and emphasis", len(found), len(parts))
    means = mean_over_users(one for index in sorted(found) for one in found[index])
    cells = pd.DataFrame(product(alphas, emphases), columns=["alpha", "emphasis"])
    return cells.join(pd.DataFrame(means, columns=ranking.measures))


def _judge(shared: Shared, cases: Sequence[RankingCase]) -> list[Floats]:
    return [_measures(shared, case) for case in cases]


def _measures(shared: Shared, case: RankingCase) -> Floats:
    """The case's measures in each cell."""
    user, position, relevant = case
    items = shared.catalogue[~np.isin(shared.catalogue, shared.community.log.rated(user, position))]
    principal, predictions, scores = Engines(shared.community, 0, user), [], []
    for rows, verdict in principal.consume(position, NEVER, np.full_like(items, position), items):
        rulings = verdict.rulings[rows["asks"]]
        predictions.append(rulings["prediction"])
        scores.append(_averages(rulings[rulings["reason"] == 0], verdict.advice, shared.weights))

    listed = items[~np.isnan(np.concatenate(predictions))]  # The same in every cell.
    first_rated = shared.community.log.items.joined[listed]
    ahead = _ahead(np.concatenate(scores), first_rated, np.flatnonzero(np.isin(listed, relevant)))
    return measures_of(np.sort(ahead.T) + 1, len(relevant), len(listed), len(items), shared.top)


@kernel
def _averages(rulings: Records, advice: Records, weights: Floats) -> Floats:
    """Eq. 7 by ruling and cell, in billionths, since lists round their scores to those."""
    cells = weights.shape[1]
    scores, total, norm = np.empty((len(rulings), cells)), np.empty(cells), np.empty(cells)
    for index, ruling in enumerate(rulings):
        total[:] = norm[:] = 0
        for one in advice[ruling.begin : ruling.end]:
            factors, similarity, opinion = weights[one.user], one.weight, one.opinion
            for cell in range(cells):
                weight = similarity * factors[cell]
                total[cell] += weight * opinion
                norm[cell] += weight
        for cell in range(cells):
            scores[index, cell] = np.rint(total[cell] / norm[cell] * 1e9)
    return scores


@kernel
def _ahead(scores: Floats, first_rated: Ints, wanted: Ints) -> Ints:
    """How many items a list would put before each wanted one, in each cell."""
    ahead = np.zeros((len(wanted), scores.shape[1]), np.int64)
    for item, rival in enumerate(scores):
        for index, own in enumerate(wanted):
            count, score = ahead[index], scores[own]
            tie_break = 0.5 * (first_rated[item] < first_rated[own])
            for cell in range(len(rival)):
                count[cell] += rival[cell] - score[cell] + tie_break > 0
    return ahead
