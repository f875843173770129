"""The scores of a risk engine that has its own for every item, and the lists that they make."""

from collections.abc import Iterator
from itertools import pairwise
from typing import cast

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.kernels import kernel
from engines.compute.shortlists import LISTED, NO_ITEM, Shortlists
from engines.errors import InputError
from engines.policy import Policy
from engines.risk.listing import ScoringRisk
from engines.store.log import Opinions
from principals.community import Community
from principals.prediction.by_principal import ByPrincipal
from principals.prediction.crew import share_out
from principals.prediction.engines import Engines
from principals.prediction.seam import Inquiry, Questions, Replies, Requests

MOST_SCORES = 2**18  # Asked of an engine at a time.
PART_WORK = 20_000_000  # In events that are read for each list.


class ByScores(ByPrincipal):
    """Answers as `ByPrincipal` does, but takes the order of lists from the risk engine."""

    def answer(self, inquiry: Inquiry, answers: Records) -> Replies:
        replies = super().answer(inquiry._replace(requests=Requests()), answers)
        users, positions, _ = inquiry.requests
        lists = self._scored_lists(inquiry.requests)
        listed = np.nonzero(lists["item"] != NO_ITEM)
        questions = Questions(users[listed[0]], lists["item"][listed], positions[listed[0]])
        lists["prediction"][listed] = self._unclipped(questions)
        return replies._replace(lists=lists)

    def _scored_lists(self, requests: Requests) -> Records:
        (users, positions, n), log = requests, self.community.log
        order, lists = np.argsort(users, kind="stable"), np.empty((len(users), n), LISTED)
        size = 1 + PART_WORK // (1 + log.size + log.item_capacity)
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        parts = [(self.member, Requests(users[batch], positions[batch], n)) for batch in batches]
        for index, found in share_out(self.crew, "Making lists", _lists, self.community, parts):
            lists[batches[index]] = found
        return lists


def has_own_scores(policy: Policy) -> bool:
    """Whether the policy's lists are ordered by its risk engine's `scores`."""
    return issubclass(policy.risk, ScoringRisk) and policy.listing.rank == "supported"


def scores_for(
    community: Community, member: int, users: Ints, positions: Ints
) -> Iterator[tuple[Ints, ScoringRisk, Floats]]:
    """Yield the indices of some of one user's requests, its engine, and a row of scores each."""
    items, order = community.log.item_capacity, np.lexsort((positions, users))
    size = max(1, MOST_SCORES // max(items, 1))
    for start, stop in pairwise(np.flatnonzero(np.diff(users[order], prepend=-1, append=-1))):
        risk = cast(ScoringRisk, Engines(community, member, int(users[order[start]])).risk)
        for first in range(start, stop, size):
            batch = order[first : min(first + size, stop)]
            scores = np.require(risk.scores(positions[batch]), np.float64, ["C", "W"])
            if scores.shape != (len(batch), items):
                raise InputError(
                    f"{type(risk).__name__}.scores must give a row for each position and a column "
                    f"for each of log.item_capacity items, not the shape {scores.shape}."
                )
            yield batch, risk, scores


def best_scored(
    community: Community, member: int, user: int, positions: Ints, scores: Floats, n: int
) -> Records:
    """The user's list as of each position, from that position's row of scores."""
    log, least = community.log, community.policy.members[member].listing.least_raters
    terms = (log.history(user), least, log.items.joined, log.opinions, log.silenced)
    shortlists = Shortlists(len(positions), n, log.items.joined)
    shortlists.offer_rows(_listable(scores, positions, *terms))
    return shortlists.finished()


def _lists(community: Community, part: tuple[int, Requests]) -> Records:
    member, (users, positions, n) = part
    lists = np.empty((len(users), n), LISTED)
    for batch, _, scores in scores_for(community, member, users, positions):
        lists[batch] = best_scored(community, member, users[batch[0]], positions[batch], scores, n)
    return lists


@kernel
def _listable(
    scores: Floats,
    positions: Ints,
    history: Records,
    least: int,
    first_rated: Ints,
    opinions: Opinions,
    silenced: Ints,
) -> Floats:
    """The scores, with NaN for items that the user has rated or that have too few raters."""
    scores = scores.copy()
    for index, now in enumerate(positions):
        row = scores[index]
        for item in range(len(row)):
            if item >= len(first_rated) or first_rated[item] >= now:
                row[item] = np.nan
        if least > 1:
            for item in range(len(row)):
                if raters_lacking(item, now, least, opinions, silenced):
                    row[item] = np.nan
        for own in history:
            if own.position < now:
                row[own.item] = np.nan
    return scores


@kernel
def raters_lacking(item: int, now: int, least: int, opinions: Opinions, silenced: Ints) -> int:
    """How many more raters the item needs, as of now, to have the least."""
    for slot in range(opinions.start[item], opinions.start[item] + opinions.length[item]):
        if not least or opinions.position[slot] >= now:
            break
        if opinions.until[slot] >= now and silenced[opinions.rater[slot]] > now:
            least -= 1
    return least
