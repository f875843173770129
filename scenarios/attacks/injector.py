"""Putting an attack's ratings into a simulation."""

from typing import Any

import numpy as np

from engines.compute.arrays import Floats, Ints
from engines.errors import InputError
from principals.simulation import Simulation
from scenarios.attacks.plan import Plan

MOST_WAITING = 500_000


class Injector:
    """Gathers an attack's ratings in order, since one large append is far quicker than many."""

    def __init__(self, sim: Simulation, plan: Plan) -> None:
        self.sim, self.plan = sim, plan
        self._ids = np.array(plan.ids, dtype=object)
        self._joined = np.zeros(len(plan.ids), np.bool_)
        self._waiting: list[tuple[Ints, Ints, Floats]] = []
        self._count = 0
        self.shared: dict[str, Any] = {}

    def add(self, fake: int, items: Ints, ratings: Floats) -> None:
        self._waiting.append((np.full(len(items), fake), items, ratings))
        self._count += len(items)
        if self._count > MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        """Make the waiting ratings happen now."""
        if self._count:
            fakes, items, ratings = map(np.concatenate, zip(*self._waiting, strict=True))
            self._require_new(np.unique(fakes[~self._joined[fakes]]))
            self._joined[fakes] = True
            ratings = self.sim.stream.scale.snap(ratings)
            self.sim.append(
                self._ids[fakes], self.plan.item_ids[items], ratings, fake=self.plan.attack.name
            )
        self._waiting, self._count = [], 0

    def enrol(self, fakes: Ints) -> Ints:
        """The simulation's numbers for these fakes, even before they have rated."""
        numbers = self.sim.community.users.enter(self._ids[fakes])
        self.sim.community.enrol()
        return numbers

    def _require_new(self, fakes: Ints) -> None:
        numbers = self.enrol(fakes)
        if (present := self.sim.community.log.joined[numbers] < self.sim.position).any():
            remedy = "its file other ids" if self.plan.from_file else "the attack another name"
            user = self._ids[fakes[present][0]]
            raise InputError(f"There is a user {user!r} already: give {remedy}.")
