"""A simulation that someone steers by hand, and that can be saved as a scenario."""

from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from engines.errors import InputError
from principals.moments import events_before
from principals.queries.decisions import Decision, Terms
from principals.queries.step import Step
from principals.simulation import Intervention, Simulation
from scenarios.attacks.attack import Attack, named_apart
from scenarios.attacks.plan import Plan
from scenarios.attacks.refitting import Refitting
from scenarios.data.formats import expanded
from scenarios.framework.scenario import Scenario
from scenarios.framework.sources import Arrival
from scenarios.framework.stored import scenario_toml
from scenarios.measures.exposure import TOP_EDGES, Measuring, Survey
from scenarios.runs.files import drafting
from scenarios.scripts.attack import AttackScenario
from scenarios.scripts.dealings import Dealings
from scenarios.scripts.market import MarketScenario
from scenarios.scripts.replay import Replay

COURSE = Measuring(sample=50, hit_sample=0, trust_edges=False)


class Session:
    """Steps through a scenario, under its first policy.

    `scenario` always holds what has been done, and `sim` is always a simulation of it: each
    intervention, and each removal of one, gives a new `sim`.
    """

    def __init__(self, scenario: Scenario) -> None:
        if not isinstance(scenario, Replay | AttackScenario | Dealings | MarketScenario):
            raise InputError(
                f"Only replay, attack, dealings and market can be stepped through, "
                f"not {scenario.name}."
            )
        self._opened, self.stream = scenario, scenario.stream()
        self.terms = None  # What a loss is and costs, where the users deal with one another.
        if self.stream.source.peers:
            below, stake = getattr(scenario, "below", None), getattr(scenario, "stake", 1)
            self.terms = Terms.of(self.stream.scale, below, stake)
        self._adopt(scenario, self._simulate(scenario.interventions()))

    @property
    def closed(self) -> str:
        """Why nobody can intervene, or empty text if one can."""
        if isinstance(self._opened, MarketScenario):
            return "This market has finished trading, so nobody could react to an intervention."
        return ""

    @property
    def attacks(self) -> tuple[Attack, ...]:
        return getattr(self.scenario, "attacks", ())

    @cached_property
    def plans(self) -> list[Plan]:
        """Each attack's accounts, targets and times."""
        return [Plan(attack, self.stream, self.scenario.seed) for attack in self.attacks]

    def back(self) -> Step | None:
        """Undo a step. Return the account of the event that is now the last, if there is one."""
        if not self.sim.position:
            raise InputError("This is the start of the stream.")
        self.sim.seek(self.sim.position - 1)
        return self.last_step()

    def last_step(self) -> Step | None:
        """The account of the latest event, if there is one."""
        return self.sim.seek(self.sim.position - 1).step() if self.sim.position else None

    def decision(self, step: Step) -> Decision | None:
        """Among peers, what the step's user would have decided from the events before it."""
        if not self.terms:
            return None
        risk = self._risks[step.position]
        return Decision(step.item, bool(self.terms.acts(risk)), float(risk), self.terms)

    def run_to(self, user: object = None, item: object = None) -> Step:
        """Step through the next event of a user, or else of an item."""
        sim, community = self.sim, self.sim.community
        kind, name = ("item", item) if user is None else ("user", user)
        start, stop = sim.position, sim.position_at(1.0)
        number = (community.items if user is None else community.users).number(name)
        found = np.flatnonzero(getattr(community.log, kind)[start:stop] == number)
        if not len(found):
            raise InputError(f"The {kind} {str(name)!r} has no later event.")
        return sim.seek(start + int(found[0])).step()

    def trusters(self, user: object) -> dict[str, float]:
        """Those who have the user among their five most trusted, the most trusting first."""
        users, edges = self.sim.community.users, self.sim.edges(TOP_EDGES, self.sim.position)
        edges = edges[edges["trustee"] == users.number(user)]
        edges = edges[np.argsort(-edges["trust"], kind="stable")]
        return {users.ids[edge["truster"]]: float(edge["trust"]) for edge in edges}

    def twin(self) -> Simulation | None:
        """The same run without its attacks, at the same moment. None if there are none."""
        if not self.attacks:
            return None
        fake = self.sim.community.labels.fake_events()[: self.sim.position]
        return self._twin.seek(int((~fake).sum()))

    @cached_property
    def course(self) -> pd.DataFrame:
        """The targets' mean `prediction`, by `attack`, `position`, `cohort` and `twin`."""
        tables = []
        for plan in self.plans:
            survey = Survey(plan, COURSE)
            for twin, sim in (("attacked", self.sim), ("clean", self._twin)):
                table = survey.observe(sim, predicting=False).means()
                tables.append(table.assign(attack=plan.attack.name, twin=twin))
        return pd.concat(tables, ignore_index=True)

    def inject(self, **settings: Any) -> Plan:
        """Start an attack now."""
        if not (now := self.sim.time):
            raise InputError("An attack needs some ratings to imitate: step or seek forward first.")
        *_, attack = named_apart((*self.attacks, Attack(**(settings | {"at": now}))))
        if not Plan(attack, self.stream, self.scenario.seed).ids:
            raise InputError("An attack needs at least one fake user.")
        opened = self._opened
        watch = opened.watch if isinstance(opened, AttackScenario) and opened.detectors else None
        if watch and now <= (trained := events_before(watch.trained, self.stream)):
            raise InputError(
                f"The detectors take their thresholds at event {trained:,}: attack after that."
            )
        self._revise((*self.attacks, attack), self.scenario.arrivals)
        return self.plans[-1]

    def add_newcomer(self, user: object, ratings: dict[str, float]) -> None:
        """Have a new user rate these items now."""
        arrival, arrivals = (
            Arrival(at=self.sim.time, user=user, ratings=ratings),
            self.scenario.arrivals,
        )
        added = [one.user for one in arrivals] + [name for plan in self.plans for name in plan.ids]
        if arrival.user in added or arrival.user in self.sim.community.users.ids:
            raise InputError(f"There is a user {arrival.user!r} already: choose a new id.")
        self.sim.community.items.numbers(arrival.ratings)  # A mistyped item is no new item.
        self._revise(self.attacks, (*arrivals, arrival))

    def remove(self, kind: str, name: str) -> None:
        """Take back the "attack" of this name, or the "newcomer" with this id."""
        attacks = [one for one in self.attacks if (kind, name) != ("attack", one.name)]
        arrivals = [one for one in self.scenario.arrivals if (kind, name) != ("newcomer", one.user)]
        if len(attacks) + len(arrivals) == len(self.attacks) + len(self.scenario.arrivals):
            raise InputError(f"There is no {kind} {name!r} to remove.")
        self._revise(tuple(attacks), tuple(arrivals))

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a scenario file that replays what was done, and return where it is."""
        settings = self.scenario.using(policies=[self.sim.policy]).resolved(self.stream)
        if "data" not in settings:
            raise InputError("A scenario file needs its ratings in a file: save those first.")
        if (path := expanded(path)).suffix.lower() != ".toml":
            raise InputError(f"Choose a name that ends in .toml, not {str(path)!r}.")
        if path.exists():
            raise InputError(f"{path} exists already: choose a new name.")
        with drafting(path) as draft:
            draft.write_text(scenario_toml(settings), "utf-8")
        return path

    @cached_property
    def _risks(self) -> Floats:
        position = self.sim.position
        try:
            return np.asarray(self.sim.run().decisions(*self.terms or ())["risk"])
        finally:
            self.sim.seek(position)

    @cached_property
    def _twin(self) -> Simulation:
        injections = (time for plan in self.plans for time in plan.injections)
        kept = [one for one in self.scenario.interventions() if not isinstance(one, Attack)]
        return self._simulate([Refitting.beside(self.sim.policy, injections), *kept])

    def _simulate(self, interventions: Iterable[Intervention]) -> Simulation:
        policy, seed = self._opened.policies[0], self._opened.seed
        sim = Simulation(self.stream, policy, interventions=interventions, seed=seed)
        if sim.community.peers:  # Those who are rated can be asked about, even if they never rate.
            sim.community.introduce(sim.community.items.ids)
        return sim

    def _revise(self, attacks: tuple[Attack, ...], arrivals: tuple[Arrival, ...]) -> None:
        if self.closed:
            raise InputError(self.closed)
        kind: type[Scenario] = type(self._opened)
        if bool(attacks) != isinstance(self._opened, AttackScenario):
            kind = AttackScenario if attacks else Replay
        settings = dict(self._opened) | {"attacks": attacks, "arrivals": arrivals}
        scenario = kind(**{name: settings[name] for name in settings if name in kind.model_fields})
        sim = self._simulate(scenario.interventions()).run()  # If it fails, nothing has changed.
        self._adopt(scenario, sim.seek(sim.position_at(self.sim.time)))

    def _adopt(self, scenario: Scenario, sim: Simulation) -> None:
        self.sim: Simulation = sim
        self.scenario: Scenario = scenario
        for stale in ("plans", "course", "_risks", "_twin"):
            vars(self).pop(stale, None)
