"""A fake user: what a profile function has to work with."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engines.compute.arrays import Flags, Floats, Ints
from engines.errors import InputError
from engines.seeds import random_stream
from principals.prediction.seam import Questions
from principals.simulation import Simulation
from scenarios.attacks.disguises import DISGUISES
from scenarios.attacks.injector import Injector


class FakeUser:
    """One account of an attack, which a profile function makes rate items.

    Wherever a method takes items, text is an item's id, and an integer is an item's number, which
    indexes the arrays of `known`. Methods return numbers.

    known: the genuine ratings before the attack, with `means`, `counts` and `deviations` by item.
    scale: the rating scale. Ratings are rounded to it.
    rng: this account's own random generator.
    id, index: its user id, and its place among the attack's accounts, from 0.
    aim: what it will give the targets: one rating, or one for each.
    shared: a dictionary that the accounts of this attack share, in this run alone.
    attack, plan: the attack's settings, and its targets and budget.
    """

    def __init__(self, injector: Injector, index: int) -> None:
        self._injector = injector
        self.plan = plan = injector.plan
        self.attack, self.known, self.scale = plan.attack, plan.known, plan.known.scale
        self.shared = injector.shared
        self.index, self.id = index, plan.ids[index]
        self.aim: float | Floats = plan.aim
        self._targets = plan.targets
        self._rated: list[Ints] = []
        self._disguises = [DISGUISES[name](plan, index, name) for name in self.attack.disguises]

    @cached_property
    def rng(self) -> np.random.Generator:
        return random_stream(self.plan.seed, self.attack.name, "profile", self.index)

    @property
    def sim(self) -> Simulation:
        """The running system, with all that the attack has rated so far."""
        self._injector.flush()
        return self._injector.sim

    def numbers(self, ids: ArrayLike) -> Ints:
        """The numbers of the items with these ids. Here 50 and "50" are both the id 50."""
        return self._checked(self.plan.numbers(np.array(ids, dtype=object).ravel()))

    def free(self, items: ArrayLike | None = None) -> Ints:
        """Those of the items, or of all, that are no target and that it has not rated."""
        if items is None:
            return np.flatnonzero(self._free())
        numbers = self._checked(items)
        numbers = numbers[numbers < len(self.known.items)]
        return numbers[self._free()[numbers]]

    def draw_fillers(self, among: ArrayLike | None = None) -> Ints:
        """The budget of filler items, or as many as are left, drawn without replacement."""
        if among is not None:
            pool = self.free(among)
            return pool[self._places(len(pool))]
        # Stepping over the few that are taken spares each account a pass over the catalogue.
        taken = np.unique(np.concatenate([self.plan.targets, *self._rated]))
        taken = taken[taken < len(self.known.items)]
        places = self._places(len(self.known.items) - len(taken))
        return places + np.searchsorted(taken - np.arange(len(taken)), places, side="right")

    def most_rated(self, count: int) -> Ints:
        """So many of the free items, the most rated first."""
        taken = len(self.plan.targets) + sum(map(len, self._rated))
        return self.free(self.known.by_popularity[: count + taken])[:count]

    def rate_selected(self, items: ArrayLike, ratings: ArrayLike) -> None:
        """Rate the items, with one rating or one for each. No disguise changes these."""
        numbers = self._claim(items)
        self._injector.add(self.index, numbers, _one_each(ratings, numbers))

    def rate_fillers(self, items: ArrayLike, ratings: ArrayLike) -> None:
        """Rate the items, with one rating or one for each, under the attack's disguises."""
        numbers = self._claim(items)
        self._disguised(numbers, _one_each(ratings, numbers))

    def rate_from_file(self) -> None:
        """Rate as its profile in the attack's file does, keeping the targets for their time."""
        _, items, ratings = self.plan.from_file[self.index]
        aimed = np.isin(items, self.plan.targets)
        self._targets, self.aim = items[aimed], ratings[aimed]
        self._disguised(items[~aimed], ratings[~aimed])

    def rate_targets(self) -> None:
        """Rate the targets at `aim`. The schedule calls this."""
        shortfall = sum(disguise.shortfall() for disguise in self._disguises)
        ratings = _one_each(self.aim, self._targets) - self.plan.direction * shortfall
        self._injector.add(self.index, self._targets, ratings)

    def relent(self) -> None:
        """Rate the targets at their means before the attack. The schedule on-off calls this."""
        self._injector.add(self.index, self._targets, self.known.means_of(self._targets))

    def predictions(self, items: ArrayLike) -> Floats:
        """What the running system predicts for this user now. NaN where it cannot."""
        numbers, sim = self._checked(items), self.sim
        users = self._injector.enrol(np.array([self.index])).repeat(len(numbers))
        questions = Questions(users, numbers, np.full(len(numbers), sim.position))
        return np.asarray(sim.ask(questions)["prediction"])

    def _checked(self, items: ArrayLike) -> Ints:
        """The items' numbers. Each is a target, or was rated before the attack."""
        given = np.array(list(items) if isinstance(items, set | dict) else items, ndmin=1)
        if given.dtype == object:
            given = np.array(given.tolist())
        if given.ndim > 1 or (len(given) and given.dtype.kind not in "iuU"):
            raise InputError(f"Items are ids as text, or whole numbers, not {items!r:.80}.")
        numbers = self.plan.numbers(given) if given.dtype.kind == "U" else given.astype(np.int64)
        outside = (numbers < 0) | (numbers >= len(self.known.items))
        if outside.any() and (outside := outside & ~np.isin(numbers, self.plan.targets)).any():
            raise InputError(
                f"The item {given[outside][0].item()!r} is not among the {len(self.known.items):,} "
                "that were rated before the attack. Numbers count from 0; give an id as text."
            )
        return numbers

    def _places(self, pool: int) -> Ints:
        return np.asarray(self.rng.choice(pool, min(self.plan.fillers, pool), replace=False))

    def _free(self) -> Flags:
        free = self.plan.untargeted.copy()
        for items in self._rated:
            free[items] = False
        return free

    def _claim(self, items: ArrayLike) -> Ints:
        numbers = self._checked(items)
        if len(set(self.free(numbers).tolist())) < len(numbers):
            raise InputError("A profile may rate an item once, and must leave the targets alone.")
        self._rated.append(numbers)
        return numbers

    def _disguised(self, items: Ints, ratings: Floats) -> None:
        for disguise in self._disguises:
            ratings = disguise.fillers(ratings)
        self._injector.add(self.index, items, ratings)


def _one_each(ratings: ArrayLike, items: Ints) -> Floats:
    try:
        values = np.full(len(items), ratings, np.float64)
    except (ValueError, TypeError):
        raise InputError(
            f"{len(items):,} items need one rating, or one each, not {ratings!r:.80}."
        ) from None
    if np.isnan(values).any():
        raise InputError("A profile gave NaN as a rating. Replace the missing predictions first.")
    return values
