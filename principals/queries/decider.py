"""Working out principals' risks of a loss, from their policies' forecasters."""

from contextlib import suppress
from typing import TYPE_CHECKING, cast
from weakref import proxy

import numpy as np

from engines.compute.arrays import Floats, Ints, grown
from engines.errors import InputError
from engines.risk.event import EventRisk
from engines.risk.forecast import Cases, Forecaster
from engines.store.log import NEVER
from principals.prediction.engines import Engines
from principals.prediction.mixture import predictor_for
from principals.prediction.seam import ANSWER, Inquiry, Questions
from principals.queries.decisions import Decision, Terms

if TYPE_CHECKING:
    from principals.simulation import Simulation

MOST_AT_ONCE = 200_000  # Events whose evidence is held in memory.


class Decider:
    """Gives a simulation's risks. It keeps what it has learnt for the latest `below`."""

    def __init__(self, sim: "Simulation") -> None:
        self.sim: Simulation = proxy(sim)  # No cycle, so that a dropped simulation is freed.
        self._forecasts: dict[int, Forecasts] = {}  # By policy.

    def decide(self, user: int, item: object, terms: Terms) -> Decision:
        community = self.sim.community
        if community.peers:
            with suppress(InputError):  # A user whom nobody has rated yet is a partner too.
                community.introduce([community.users.ids[community.users.number(item)]])
        users, items = np.array([user], np.int32), community.items.numbers([item])
        forecasts = self._of(int(community.membership[user]), terms.below)
        cases = forecasts.cases(users, items)
        risks, own = forecasts.risks(cases), forecasts.own_risks(cases)
        grounds = forecasts.forecaster.grounds(cases) if np.isnan(own[0]) else "its risk engine"
        name = community.items.ids[items[0]]
        return Decision(name, bool(terms.acts(risks)[0]), float(risks[0]), terms, grounds)

    def risks(self, users: Ints, items: Ints, below: float) -> Floats:
        """Each user's present risk in each item, by number."""
        risks, members = np.empty(len(users)), self.sim.community.membership[users]
        for member in np.unique(members).tolist():
            own, forecasts = members == member, self._of(member, below)
            risks[own] = forecasts.risks(forecasts.cases(users[own], items[own]))
        return risks

    def risks_of_events(self, below: float) -> Floats:
        """The risk of each event so far, as it stood before the event."""
        community = self.sim.community
        members = community.membership[community.log.user[: self.sim.position]]
        risks = np.empty(len(members))
        for member in np.unique(members).tolist():
            own = np.flatnonzero(members == member)
            risks[own] = self._of(member, below).risks_of_events(own)
        return risks

    def _of(self, member: int, below: float) -> "Forecasts":
        if member not in self._forecasts:
            self._forecasts[member] = Forecasts(self.sim, member)
        self._forecasts[member].catch_up(below)
        return self._forecasts[member]


class Forecasts:
    """One policy's forecaster, taught by everybody's events as if everybody had that policy."""

    forecaster: Forecaster

    def __init__(self, sim: "Simulation", member: int) -> None:
        self.sim, self.member, self.policy = sim, member, sim.policy.members[member]
        self._mixed = len(sim.policy.members) > 1
        self._answers, self._answered = np.empty(0, ANSWER), 0  # Kept only in a mixture.
        self._predictor = sim.predictor
        if self._mixed:
            self._predictor = predictor_for(sim.community.all_under(member), sim.crew)
        self._risks, self._learnt = np.empty(0), NEVER

    def catch_up(self, below: float) -> None:
        """Have the forecaster know the events before the simulation's position, and no others."""
        log, now, policy = self.sim.community.log, self.sim.position, self.policy
        if now < self._learnt or below != self.forecaster.below:
            self.forecaster = policy.risk.forecaster(log, policy.risk_settings, below)
            self._learnt = 0
        first, self._learnt = self._learnt, NEVER  # Until it is through, even if interrupted.
        if self.forecaster.learns and first < now:
            predictions, self._risks = self._predictions(first, now), grown(self._risks, now)
            for start in range(first, now, MOST_AT_ONCE):
                at = np.arange(start, min(now, start + MOST_AT_ONCE), dtype=np.int32)
                events = Cases(log.user[at], log.item[at], at, predictions[at - first])
                self._risks[at] = self.forecaster.learn(events)
        self._learnt = now

    def cases(self, users: Ints, items: Ints) -> Cases:
        asked = Questions(users, items, np.full(len(users), self.sim.position, np.int32))
        if self.forecaster.reads_predictions:
            return Cases(*asked, self.sim.ask(asked)["prediction"].copy())
        return Cases(*asked, np.full(len(users), np.nan))

    def risks(self, cases: Cases) -> Floats:
        own = self.own_risks(cases)
        return np.where(np.isnan(own), self.forecaster.risks(cases), own)

    def risks_of_events(self, positions: Ints) -> Floats:
        log, at = self.sim.community.log, positions.astype(np.int32)
        events = Cases(log.user[at], log.item[at], at, np.full(len(at), np.nan))
        if not self.forecaster.learns:
            return self.risks(events)
        own = self.own_risks(events)
        return np.where(np.isnan(own), self._risks[at], own)

    def own_risks(self, cases: Cases) -> Floats:
        """What each user's own risk engine says, or NaN. A user's cases come in time order."""
        risks, engine = np.full(len(cases.user), np.nan), self.policy.risk
        if issubclass(engine, EventRisk) and engine.risk is not EventRisk.risk:
            order = np.argsort(cases.user, kind="stable")
            for own in np.split(order, np.flatnonzero(np.diff(cases.user[order])) + 1):
                engines = Engines(self.sim.community, self.member, int(cases.user[own[0]]))
                risk, below = cast(EventRisk, engines.risk), self.forecaster.below
                blocks = engines.weighed(cases.position[own], cases.item[own])
                risks[own] = np.concatenate([risk.risks(*block, below) for block in blocks])
        return risks

    def _predictions(self, start: int, stop: int) -> Floats:
        if not self.forecaster.reads_predictions:
            return np.broadcast_to(np.nan, stop - start)
        if not self._mixed:
            return self.sim.answers(start)["prediction"]
        if stop > self._answered:
            self._answers = grown(self._answers, stop)
            self._predictor.answer(Inquiry(range(self._answered, stop)), self._answers)
            self._answered = stop
        return self._answers["prediction"][start:stop]
