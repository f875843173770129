"""Predicting in time order, with one model that all principals share."""

from bisect import bisect_left
from copy import deepcopy
from typing import Self, cast

import numpy as np

from engines.compute.arrays import Flags, Floats, Ints, Records
from engines.compute.shortlists import LISTED
from engines.ledgers.refits import Refits
from engines.models.model import checked_predictions
from engines.models.refitted import Refitted
from engines.policy import ModelPolicy
from engines.risk.engine import Reason
from engines.store.log import NEVER
from principals import progress
from principals.community import Community
from principals.labels import GENUINE
from principals.prediction.crew import Crew
from principals.prediction.lists import ListMaker
from principals.prediction.seam import (
    ANSWER,
    Inquiry,
    Predictor,
    Questions,
    Replies,
    Requests,
)
from principals.queries.explanation import Explanation

MOST_AT_ONCE = 20_000  # Events between progress reports.
NO_ANSWERS = np.empty(0, ANSWER)


class ByTime(Predictor):
    """Walks the model through the log, stopping wherever something is asked.

    The model stays where the last answer left it. An earlier question starts it again.
    """

    policy: ModelPolicy

    def __init__(self, community: Community, crew: Crew, member: int = 0) -> None:
        super().__init__(community, crew, member)
        self._lists = ListMaker(community.ledgers[member], self.policy.listing)
        self._position = NEVER  # The model has learnt the events before this.

    def answer(self, inquiry: Inquiry, answers: Records) -> Replies:
        events, questions, requests, _ = inquiry
        predictions = np.empty(len(questions.user))
        lists = np.empty((len(requests.user), requests.n), LISTED)
        asked, wanted = _by_position(questions.position), _by_position(requests.position)
        for position in sorted({*asked, *wanted}):
            self._walk(position, events, answers)
            if (here := asked.get(position)) is not None:
                predictions[here] = self._predict(Questions(*(part[here] for part in questions)))
            if (here := wanted.get(position)) is not None:
                own = Requests(requests.user[here], requests.position[here], requests.n)
                lists[here] = self._lists.lists(own, self._predict)
            events = range(max(events.start, position), events.stop)
        if events:
            self._walk(events.stop, events, answers)
        return Replies(self._answers(predictions), lists)

    def explain(self, user: int, item: int, position: int) -> Explanation:
        self._walk(position)
        said = self._predict(Questions(*np.array([[user], [item], [position]])))[0]
        return Explanation.of_model(self.community, user, item, position, float(said))

    def explain_event(self, position: int, prediction: float | None) -> Explanation:
        log, said = self.community.log, np.nan if prediction is None else prediction
        event = (log.user[position], log.item[position], position)
        return Explanation.of_model(self.community, *event, said)

    def fork(self, community: Community, position: int) -> Self:
        self._walk(position)
        fork = super().fork(community, position)
        fork._model, fork._position = deepcopy(self._model), position
        return fork

    def _walk(self, until: int, events: range = range(0), answers: Records = NO_ANSWERS) -> None:
        """Teach the model the log up to a position, and predict these events on the way."""
        if min(until, events.start if events else until) < self._position:
            self._start_again()
        log, start = self.community.log, self._position
        self._position = NEVER  # Until the model is through, even if it is interrupted.
        self._model.make_room(log.users.count + 1, log.items.count + 1)
        for stop in self._stops(start, until, events):
            self._prepare(start)
            predictions = self._teach(slice(start, stop), start in events)
            if start in events:
                own = self._own(log.user[start:stop])
                answers[start:stop][own] = self._answers(predictions)[own]
            if stop - start == MOST_AT_ONCE:
                progress.report(
                    f"Predicting with {self.policy.name}", stop, max(until, events.stop)
                )
            start = stop
        self._prepare(until)
        self._position = until

    def _start_again(self) -> None:
        model = self._model = deepcopy(self.policy.model)
        model.settings, model.seed = self.policy.model_settings, self.community.seed
        model.scale = self.community.log.scale
        model.make_room(1, 1)
        model.setup()
        self._position = 0

    def _stops(self, start: int, until: int, events: range) -> list[int]:
        """The ends of the stretches in which nothing happens but that events are learnt."""
        log = self.community.log
        stops = {*range(start, until, MOST_AT_ONCE), until, events.start, events.stop}
        if isinstance(self._model, Refitted):
            appended = self.community.labels.origins(start, until) != GENUINE
            resumed = start + 1 + np.flatnonzero(appended[:-1] & ~appended[1:])
            stops.update(self._refits, resumed.tolist())
        if log.any_silenced:
            unheard = start + np.flatnonzero(self._unheard(slice(start, until)))
            stops.update(np.concatenate([np.unique(log.silenced), unheard, unheard + 1]).tolist())
        return sorted(stop for stop in stops if start < stop <= until)

    def _prepare(self, position: int) -> None:
        """Tell the model of the quarantines and refits that are due at the position."""
        log, model = self.community.log, self._model
        if log.any_silenced:
            users = np.flatnonzero((log.silenced == position) & (log.joined < position))
            if len(users):
                model.forget(log.users.ranks(users))
        if isinstance(model, Refitted):
            due = bisect_left(self._refits, position)
            if position in self._refits[due : due + 1]:
                model.refit()

    def _teach(self, events: slice, predicting: bool) -> Floats:
        """Teach the model one of the stretches between `_stops`, and return its predictions."""
        log, model = self.community.log, self._model
        if isinstance(model, Refitted):
            after_fake = self._just_injected(events.start)
            if after_fake and not self._just_injected(events.start + 1):
                model.refit()
        users, items = log.users.ranks(log.user[events]), log.items.ranks(log.item[events])
        if log.any_silenced and self._unheard(events)[0]:
            said = model.predict(users, items) if predicting else np.nan
        else:
            ratings = log.scale.written(log.level[events])
            said = model.replay(users, items, ratings, log.timestamp[events].copy(), predicting)
        return checked_predictions(said, len(users), model)

    def _predict(self, questions: Questions) -> Floats:
        """Answer questions about the position that the model has reached, without clipping."""
        log, model, now = self.community.log, self._model, self._position
        pairs = log.users.ranks(questions.user, now), log.items.ranks(questions.item, now)
        afresh = isinstance(model, Refitted) and self._just_injected(now)
        said = cast(Refitted, model).predict_afresh(*pairs) if afresh else model.predict(*pairs)
        return checked_predictions(said, len(questions.user), model)

    def _answers(self, predictions: Floats) -> Records:
        scale, answers = self.community.log.scale, np.empty(len(predictions), ANSWER)
        answers["prediction"] = np.minimum(np.maximum(predictions, scale.low), scale.high)
        answers["reason"] = np.isnan(predictions) * Reason.DECLINED
        answers["fake_share"], answers["opinions"] = np.nan, -1
        return answers

    @property
    def _refits(self) -> list[int]:
        return cast(Refits, self.community.ledgers[self.member]).positions

    def _just_injected(self, position: int) -> bool:
        """Whether the event before the position was injected."""
        return position > 0 and self.community.labels.origins(position - 1, position)[0] != GENUINE

    def _unheard(self, events: slice) -> Flags:
        """Which of the events come from users in quarantine."""
        log = self.community.log
        return log.silenced[log.user[events]] <= np.arange(events.start, events.stop)

    def _own(self, users: Ints) -> Flags | slice:
        """Which of the users have this policy."""
        mixed = len(self.community.policy.members) > 1
        return self.community.membership[users] == self.member if mixed else slice(None)


def _by_position(positions: Ints) -> dict[int, Ints]:
    """The indices at which each distinct position stands."""
    if not len(positions):
        return {}
    order = np.argsort(positions, kind="stable")
    distinct, starts = np.unique(positions[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))
