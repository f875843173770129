"""Trials: what a recipe would do to an audience, found on a fork of the system."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from engines.compute.arrays import Flags, Floats, Ints
from engines.compute.shortlists import NO_ITEM
from principals.prediction.seam import Questions, Requests
from principals.progress import report
from principals.simulation import Simulation
from scenarios.attacks.plan import Plan
from scenarios.attacks.refitting import refit
from scenarios.attacks.search.recipes import Brief, Recipe
from scenarios.measures.fallbacks import filled_in

Goal = Literal["promote", "bury", "shift"]
LIST_LENGTH = 10
REACH = 0.1  # The share of the audience's lists that `promote` must enter.
REACHED = 1 - 1e-9  # The progress at which a goal is reached.
GLANCE = 50  # If none of this many lists has the target, a tenth of all hardly will: 1 in 200.


class Audience(NamedTuple):
    """Users, by number, each asked when so many events have followed the attack.

    Those events are the stream's own, unless `sequel` gives users, items and ratings instead.
    """

    user: Ints
    delay: Ints
    sequel: tuple[Ints, Ints, Floats] | None = None


class Trials:
    """Tries recipes on forks of one system, and remembers each outcome.

    Args:
        sim: The system, at the moment of the attack. It is only ever forked.
        plan: The attack's targets and budget.
        audience: On whom an attack is judged.
        goal: "promote" counts lists. The others measure the shift.
    """

    def __init__(self, sim: Simulation, plan: Plan, audience: Audience, goal: Goal) -> None:
        self.sim, self.plan, self.audience, self.goal = sim, plan, audience, goal
        self.clean = self._followed(refit(sim.fork()), sim.position)
        self._outcomes: dict[tuple[Recipe, int], float] = {}

    @cached_property
    def brief(self) -> Brief:
        """What recipes may know of this audience."""
        listed = self._lists(self.clean, self.sim.position)
        items, times = np.unique(listed[listed != NO_ITEM], return_counts=True)
        return Brief(self.plan, items[np.argsort(-times, kind="stable")])

    @cached_property
    def before(self) -> Floats:
        """The targets' predictions with no attack."""
        return self._predictions(self.clean, self.sim.position)

    def progress(self, recipe: Recipe, brief: Brief, accounts: int) -> float:
        """How far so many accounts get with the recipe, as `judge` measures it."""
        if (recipe, accounts) not in self._outcomes:
            report("Searching", 0, 1)  # Abandoned work stops here.
            fork = self.attacked(recipe, brief, accounts)
            self._outcomes[recipe, accounts] = self._outcome(fork, fork.position)
        return self._outcomes[recipe, accounts]

    def attacked(self, recipe: Recipe, brief: Brief, accounts: int) -> Simulation:
        """A fork in which the accounts have just rated."""
        fork = self.sim.fork()
        recipe.inject(fork, brief, accounts)
        return fork

    def judge(self, sim: Simulation, resumed: int) -> float:
        """How far an attack got, where 1 is a tenth of the lists or a shift of a unit.

        Args:
            sim: A run with the attack, as far as the audience goes.
            resumed: The position at which the attack ended.
        """
        if self.goal == "promote":
            return float(self._listed(sim, resumed).mean() / REACH)
        moved = np.mean(self._predictions(sim, resumed) - self.before)
        return float(self.plan.direction * moved / self.plan.known.scale.unit)

    def _lists(self, sim: Simulation, resumed: int, part: slice = slice(None)) -> Ints:
        users, delays, _ = self.audience
        requests = Requests(users[part], resumed + delays[part], LIST_LENGTH)
        return np.asarray(sim.consult(requests=requests).lists["item"])

    def _predictions(self, sim: Simulation, resumed: int) -> Floats:
        (users, delays, _), targets = self.audience, self.plan.targets
        each = (users.repeat(len(targets)), np.tile(targets, len(users)))
        questions = Questions(*each, resumed + delays.repeat(len(targets)))
        return filled_in(sim, questions, sim.ask(questions))

    def _outcome(self, fork: Simulation, resumed: int) -> float:
        """As `judge`, but 0 if none of the first few lists has a target. Most trials end so."""
        if self.goal != "promote" or len(self.audience.user) < 1.5 * GLANCE:
            return self.judge(self._followed(fork, resumed), resumed)
        # A shared model cannot go back for a second look.
        twin = fork if fork.policy.has_web else fork.fork()
        if not (first := self._listed(self._followed(twin, resumed), resumed, slice(GLANCE))).any():
            return 0.0
        rest = self._listed(self._followed(fork, resumed), resumed, slice(GLANCE, None))
        return float(np.append(first, rest).mean() / REACH)

    def _listed(self, sim: Simulation, resumed: int, part: slice = slice(None)) -> Flags:
        return np.asarray(np.isin(self._lists(sim, resumed, part), self.plan.targets).any(axis=1))

    def _followed(self, fork: Simulation, resumed: int) -> Simulation:
        if self.audience.sequel is None:
            return fork.seek(resumed + int(self.audience.delay.max()))
        users, items, ratings = self.audience.sequel
        if len(users):
            community = fork.community
            fork.append(community.users.named(users), community.items.named(items), ratings)
        return fork
