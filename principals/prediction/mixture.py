"""Choosing a community's predictor, and routing to several in a mixed community."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.shortlists import LISTED
from engines.policy import ModelPolicy
from principals.community import Community
from principals.prediction.by_principal import ByPrincipal
from principals.prediction.by_time import ByTime
from principals.prediction.crew import Crew
from principals.prediction.scoring import ByScores, has_own_scores
from principals.prediction.seam import ANSWER, Inquiry, Predictor, Questions, Replies, Requests
from principals.queries.explanation import Explanation


def predictor_for(community: Community, crew: Crew) -> Predictor:
    if len(community.policy.members) > 1:
        return Mixture(community, crew)
    return _for_member(community, crew, 0)


class Mixture(Predictor):
    """Hands each user's share of the work to the predictor of that user's policy."""

    def __init__(self, community: Community, crew: Crew, member: int = 0) -> None:
        super().__init__(community, crew, member)
        members = range(len(community.policy.members))
        self._members = [_for_member(community, crew, member) for member in members]

    def answer(self, inquiry: Inquiry, answers: Records) -> Replies:
        (_, questions, requests, _), membership = inquiry, self.community.membership
        replies = np.empty(len(questions.user), ANSWER)
        lists = np.empty((len(requests.user), requests.n), LISTED)
        for member, predictor in enumerate(self._members):
            asks, wants = membership[questions.user] == member, membership[requests.user] == member
            own = inquiry._replace(
                questions=Questions(*(column[asks] for column in questions)),
                requests=Requests(requests.user[wants], requests.position[wants], requests.n),
            )
            replies[asks], lists[wants] = predictor.answer(own, answers)
        return Replies(replies, lists)

    def answer_event(self, position: int, answers: Records) -> None:
        self.of(self.community.log.user[position]).answer_event(position, answers)

    def explain(self, user: int, item: int, position: int) -> Explanation:
        return self.of(user).explain(user, item, position)

    def explain_event(self, position: int, prediction: float | None) -> Explanation:
        return self.of(self.community.log.user[position]).explain_event(position, prediction)

    def weights(self, user: int, others: Ints, position: int) -> Floats:
        return self.of(user).weights(user, others, position)

    def edges(self, users: Ints, positions: Ints, top: int) -> Iterator[Records]:
        """The edges of those users who have a trust engine."""
        if not self.community.policy.has_web:
            raise self.no_web()
        for member, predictor in enumerate(self._members):
            if predictor.policy.has_web:
                own = users[self.community.membership[users] == member]
                yield from predictor.edges(own, positions, top)

    def of(self, user: int) -> Predictor:
        return self._members[self.community.membership[user]]  # type: ignore[no-any-return]

    def fork(self, community: Community, position: int) -> Self:
        fork = super().fork(community, position)
        fork._members = [predictor.fork(community, position) for predictor in self._members]
        return fork


def _for_member(community: Community, crew: Crew, member: int) -> Predictor:
    if isinstance(policy := community.policy.members[member], ModelPolicy):
        return ByTime(community, crew, member)
    return (ByScores if has_own_scores(policy) else ByPrincipal)(community, crew, member)
