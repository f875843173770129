"""Predicting principal by principal, each with its own engines."""

from collections import OrderedDict
from collections.abc import Iterator

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.store.log import NEVER
from principals.community import Community
from principals.prediction import passes
from principals.prediction.answers import Answers, Form
from principals.prediction.crew import Crew
from principals.prediction.engines import Engines
from principals.prediction.lists import ListMaker
from principals.prediction.seam import ANSWER, NOTHING, Inquiry, Predictor, Questions, Replies
from principals.queries.explanation import Explanation

KEPT_TABLE_ROWS = 2_000_000  # Principals kept for stepping and asking, times users.
LEAST_KEPT = 8


class ByPrincipal(Predictor):
    """Makes one pass over the log for each principal that is asked anything.

    A principal that is asked alone keeps its engines for a while, to go on from where they are.
    """

    def __init__(self, community: Community, crew: Crew, member: int = 0) -> None:
        super().__init__(community, crew, member)
        self._lists = ListMaker(community.ledgers[member], self.policy.listing)
        self._kept: OrderedDict[int, Engines] = OrderedDict()

    def answer(self, inquiry: Inquiry, answers: Records) -> Replies:
        events, questions, requests, attack = inquiry
        form = Form(self.community.labels.fake_origins(attack))
        replies = self._ask(questions, form, events, answers)
        return Replies(replies, self._lists.lists(requests, self._unclipped))

    def answer_event(self, position: int, answers: Records) -> None:
        community = self.community
        form = Form(community.labels.fake_origins())
        engines, found = self._engines(int(community.log.user[position])), answers[position:]
        passes.answer_alone(
            engines, range(position, position + 1), NOTHING, NOTHING, Answers(form, found)
        )

    def explain(self, user: int, item: int, position: int) -> Explanation:
        positions, items = np.array([[position], [item]], np.int32)
        return self._explained(user, position, NEVER, positions, items)

    def explain_event(self, position: int, prediction: float | None) -> Explanation:
        return self._explained(int(self.community.log.user[position]), position + 1, position)

    def weights(self, user: int, others: Ints, position: int) -> Floats:
        return self._engines(user).weights(others, position)

    def edges(self, users: Ints, positions: Ints, top: int) -> Iterator[Records]:
        return passes.edges(self.community, self.member, self.crew, users, positions, top)

    def _ask(
        self,
        questions: Questions,
        form: Form,
        events: range = range(0),
        answers: Records | None = None,
    ) -> Records:
        """Answer the questions and predict the events. A lone asker uses the engines it keeps."""
        users, replies = questions.user, np.empty(len(questions.user), ANSWER)
        if events or (len(users) and (users != users[0]).any()):
            work = (events, replies if answers is None else answers, questions, replies, form)
            passes.answer(self.community, self.member, self.crew, *work)
        elif len(users):
            order, found = np.argsort(questions.position, kind="stable"), np.empty_like(replies)
            asked = (questions.position[order], questions.item[order], Answers(form, found))
            passes.answer_alone(self._engines(int(users[0])), range(0), *asked)
            replies[order] = found
        return replies

    def _unclipped(self, questions: Questions) -> Floats:
        return self._ask(questions, Form(clip=False))["prediction"].copy()

    def _explained(self, user: int, until: int, ask_from: int, *question: Ints) -> Explanation:
        engines = self._engines(user)
        *_, (rows, (rulings, advice)) = engines.consume(until, ask_from, *question)
        last = np.flatnonzero(rows["asks"])[-1]
        account = (engines.risk.base_name, rows[last], rulings[last], advice)
        return Explanation.of(self.community, user, *account)

    def _engines(self, user: int) -> Engines:
        """The user's kept engines. Those that were used longest ago make room for new ones."""
        kept = self._kept
        if user in kept:
            kept.move_to_end(user)
        else:
            kept[user] = Engines(self.community, self.member, user)
            while len(kept) > max(LEAST_KEPT, KEPT_TABLE_ROWS // self.community.log.user_capacity):
                kept.popitem(last=False)
        return kept[user]
