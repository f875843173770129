"""The simulation: a stream of ratings flowing through a community of principals."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, cast
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engines.compute.arrays import Flags, Ints, Records, copied, grown
from engines.compute.shortlists import NO_ITEM
from engines.errors import InputError
from engines.policies import PolicyLike, policy_named
from engines.policy import Policy
from engines.risk.selection import EDGE
from principals.arguments import event_of, events_of, indices, paired, require_count
from principals.community import Events
from principals.labels import GENUINE
from principals.playback import Intervention as Intervention
from principals.playback import Playback
from principals.prediction.crew import Crew, Threads
from principals.prediction.mixture import predictor_for
from principals.prediction.seam import ANSWER, Inquiry, Questions, Replies, Requests
from principals.principal import Principal
from principals.queries.decider import Decider
from principals.queries.decisions import Terms
from principals.queries.step import Step
from principals.stream import Stream, require_streams
from principals.web import signed_edges, web_of_trust

if TYPE_CHECKING:
    import networkx as nx

NO_QUESTIONS, NO_REQUESTS = Questions(), Requests()


class Simulation(Playback):
    """A stream of ratings flowing through a community of principals.

    Running and seeking only move a cursor. Predictions are made when they are read.

    Args:
        stream: The ratings, from `read_ratings`, or `Stream.empty` to start with none.
        policy: A policy or its name, a `Model`, or a `Mixed` community.
        interventions: SimPy processes: generator functions of the simulation that wait with
            `yield sim.at(time)`, and may read the simulation and append ratings.
        seed: Fixes every draw.
        threads: How many threads predict. By default, one for each core.
        crew: Who predicts, in place of threads: see `crew_at`.
        **settings: Changes to the policy's settings.

    Example:
        sim = Simulation(read_ratings("synthetic"), "trust", k=30).run()
        sim.principal("1").recommend(3)
    """

    def __init__(
        self,
        stream: Stream,
        policy: PolicyLike = "trust",
        *,
        interventions: Intervention | Iterable[Intervention] = (),
        seed: int = 0,
        threads: int | None = None,
        crew: Crew | None = None,
        **settings: Any,
    ) -> None:
        require_streams(stream, may_be_empty=True)
        if not isinstance(seed, int | np.integer):
            raise InputError(f"A seed is a whole number, not {seed!r}.")
        self.crew = crew or Threads(threads)
        self._principals: WeakValueDictionary[int, Principal] = WeakValueDictionary()
        processes = [interventions] if callable(interventions) else list(interventions)
        super().__init__(stream, policy_named(policy, **settings), processes, int(seed))

    def __repr__(self) -> str:
        data = self.stream.source.name
        return f"<Simulation of {self.policy.name!r} on {data} at position {self.position:,}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """SimPy processes cannot be copied, so a copy is run afresh to the same position."""
        return _rerun, self._rerun_arguments()

    def step(self) -> Step:
        """Consume one event, and say what was predicted and what was learnt."""
        position = self.position
        if self.finished:
            raise InputError(f"The stream has ended, at position {position:,}.")
        self.seek(position + 1)
        return self._step(position)

    def feed(self, events: Iterable[Sequence[Any]]) -> Iterator[Step]:
        """Take genuine events from a live source, one at a time and in the order given.

        Each (user, item, rating, timestamp) is pulled, predicted, learnt from and yielded as a
        `Step`. They follow the stream's own events, to whose end the simulation first runs.
        """
        for event in events.itertuples(index=False) if isinstance(events, pd.DataFrame) else events:
            yield self._step(self._take(event_of(self.community, event, self.clock)))

    def extend(
        self,
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        timestamps: ArrayLike | None = None,
    ) -> Self:
        """Take many genuine events at once, as `feed` does, and leave predicting until later."""
        times = self.run().clock.timestamp if timestamps is None else timestamps
        self._take(events_of(self.community, users, items, ratings, times))
        return self

    def fork(self) -> Self:
        """An independent simulation at the same position, made by copying.

        SimPy processes cannot be copied. A fork that is made inside one has none. Otherwise, if
        an intervention has yet to finish, the fork is run afresh with the same interventions.
        """
        if self.clock.busy and not self.clock.in_process:
            return cast(Self, _rerun(*self._rerun_arguments(), self.crew))
        fork = self._fork()
        fork.predictor = self.predictor.fork(fork.community, self.position)
        fork.decider = Decider(fork)
        fork._answers = copied(self._answers[: self._answered])
        fork._principals = WeakValueDictionary()
        return fork

    def principal(self, user: object) -> Principal:
        """The user with this id. It follows the simulation's position."""
        number = self.community.users.number(user)
        return self._principals.setdefault(number, Principal(self, number))

    def predictions(self, start: int = 0) -> pd.DataFrame:
        """The events so far, or those from a position on, each with its `prediction` or NaN."""
        community, log = self.community, self.community.log
        prediction = self._answers_from(start)["prediction"].copy()
        past = slice(self.position - len(prediction), self.position)
        rating, timestamp = self._as_given(past)
        columns = {
            "user": community.users.column(log.user[past]),
            "item": community.items.column(log.item[past]),
            "rating": rating,
            "timestamp": timestamp,
            "prediction": prediction,
        }
        return pd.DataFrame(columns, pd.RangeIndex(past.start, past.stop), copy=False)

    def decisions(self, below: float | None = None, stake: float = 1) -> pd.DataFrame:
        """`predictions`, with the `risk` and `act` that `Principal.decide` gave before each."""
        terms = Terms.of(self.stream.scale, below, stake)
        frame, risks = self.predictions(), self.decider.risks_of_events(terms.below)
        return frame.assign(risk=risks, act=terms.acts(risks))

    def lists(self, users: Any, positions: ArrayLike | None = None, n: int = 10) -> pd.DataFrame:
        """Users' top-n lists, as `user`, `position`, `rank` (from 1), `item` and `score`.

        Users and positions pair up, and one of either stands for all. The position is by default
        the present one, and may be any that the stream reaches.
        """
        community, when = self.community, self.position if positions is None else positions
        if (when := indices("position", when, 2**31 - 1)).max(initial=0) > community.log.size:
            return self.fork().seek(int(when.max())).lists(users, when, n)
        who, when = paired(community.users.numbers(np.array(users, object, ndmin=1)), when)
        listed = self.consult(requests=Requests(who, when, n)).lists
        request, place = np.nonzero(listed["item"] != NO_ITEM)
        columns = {
            "user": community.users.column(who[request]),
            "position": when[request].astype(np.int64),
            "rank": place + 1,
            "item": community.items.column(listed["item"][request, place]),
            "score": listed["score"][request, place],
        }
        return pd.DataFrame(columns, copy=False)

    def web_of_trust(self, top: int = 5, *, learnt: bool = False) -> "nx.DiGraph":
        """The users so far, each with an edge to its `top` most trusted.

        Among peers, unless the `learnt` trust is asked for, edges are signed: they lead to the
        `top` partners that a user rates best and worst, with `trust` from -1 to 1.
        """
        if self.community.peers and not learnt:
            edges = signed_edges(self.community, require_count("top", top), self.position)
        else:
            edges = self.edges(top, self.position)
        return web_of_trust(self.community, self.position, edges)

    def genuine(self) -> Flags:
        """Which of the events so far are genuine: the stream's own, or fed."""
        return np.asarray(self.community.labels.origins(0, self.position) == GENUINE)

    def answers(self, start: int = 0) -> Records:
        """For each event so far: `prediction`, `reason`, `opinions` used and their `fake_share`."""
        return copied(self._answers_from(start))

    def ask(self, questions: Questions) -> Records:
        """Answer many questions about the past. See `consult`."""
        return self.consult(questions).answers

    def consult(
        self,
        questions: Questions = NO_QUESTIONS,
        requests: Requests = NO_REQUESTS,
        *,
        predicting: bool = False,
        attack: str | None = None,
    ) -> Replies:
        """Answer questions and make lists as of past positions, all by number and in one walk.

        Args:
            questions: Each gets an answer like those of `answers`.
            requests: Each gets a row of n `item`, `score` and unclipped `prediction`, where n is
                at most the number of items. An empty place has the item -1.
            predicting: Whether to predict the events so far in the same walk.
            attack: The attack whose fakes `fake_share` counts. By default, all.
        """
        events = range(self._answered, self.position) if predicting else range(0)
        return self._answer(Inquiry(events, *self._checked(questions, requests), attack))

    def edges(self, top: int, positions: ArrayLike, users: Ints | None = None) -> Records:
        """Users' edges to their `top` most trusted, by position, truster and falling trust."""
        log = self.community.log
        when = np.unique(indices("position", positions, log.size + 1))
        asked = log.arrivals(when.max())[0] if users is None else users
        asked = indices("user", asked, len(self.community.users))
        pieces = self.predictor.edges(asked, when, require_count("top", top))
        web = np.concatenate([np.empty(0, EDGE), *pieces])
        seniority = log.seniority[web["trustee"]]
        return web[np.lexsort((seniority, -web["trust"], web["truster"], web["position"]))]

    def _reset_predictions(self) -> None:
        self.predictor = predictor_for(self.community, self.crew)
        self.decider = Decider(self)
        self._answers, self._answered = np.empty(len(self.stream), ANSWER), 0

    def _rerun_arguments(self) -> tuple[Stream, Policy, dict[str, Any], tuple[Any, ...], int]:
        fed = self.clock.genuine_events().cut(slice(len(self.stream), None))
        setup = {"interventions": self._all_interventions(), "seed": self.seed}
        return self.stream, self.policy, setup, self._with_ids(fed), self.position

    def _take(self, events: Events) -> int:
        """Consume genuine events that follow all others. Return the position of the first."""
        position = (self if self.finished else self.run()).position
        self.clock.extend(events)
        self._advance()
        self._position = self.community.log.size
        return position

    def _step(self, position: int) -> Step:
        if position >= self._answered:
            self._answers = grown(self._answers, position + 1)
            self.predictor.answer_event(position, self._answers)
            self._answered += position == self._answered
        community, log = self.community, self.community.log
        prediction, time = self._answers[position].item()[0], log.timestamp[position].item()
        return Step(
            position,
            community.users.ids[log.user[position]],
            community.items.ids[log.item[position]],
            log.scale.rating_of(int(log.level[position])),
            int(time) if time.is_integer() else time,
            None if prediction != prediction else prediction,
            self.predictor,
        )

    def _answers_from(self, start: int) -> Records:
        [start] = indices("position", start, self.position + 1).tolist()
        self._answer(Inquiry(range(max(start, self._answered), self.position)))
        return self._answers[start : self.position]

    def _answer(self, inquiry: Inquiry) -> Replies:
        events = inquiry.events or range(0)
        self._answers = grown(self._answers, events.stop)
        replies = self.predictor.answer(inquiry._replace(events=events), self._answers)
        if events.start <= self._answered:
            self._answered = max(self._answered, events.stop)
        return replies

    def _checked(self, questions: Questions, requests: Requests) -> tuple[Questions, Requests]:
        community, log = self.community, self.community.log
        community.enrol()
        users, items, positions = len(community.users), len(community.items), log.size + 1
        if questions is not NO_QUESTIONS:
            asked = map(indices, Questions._fields, questions, (users, items, positions))
            questions = Questions(*paired(*asked))
        if requests is not NO_REQUESTS:
            who, when = paired(
                indices("user", requests.user, users),
                indices("position", requests.position, positions),
            )
            requests = Requests(who, when, min(require_count("n", requests.n), max(items, 1)))
        return questions, requests


def _rerun(
    stream: Stream,
    policy: Policy,
    setup: dict[str, Any],
    fed: tuple[Any, ...],
    position: int,
    crew: Crew | None = None,
) -> Simulation:
    sim = Simulation(stream, policy, crew=crew, **setup)
    return (sim.extend(*fed) if len(fed[0]) else sim).seek(position)
