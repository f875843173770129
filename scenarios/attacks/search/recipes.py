"""Recipes: ways to fill any number of fake accounts, among which a search chooses."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from math import log
from typing import Protocol, cast

import numpy as np

from engines.compute.arrays import Floats, Ints
from engines.seeds import random_stream
from principals.simulation import Simulation
from scenarios.attacks.attack import Attack
from scenarios.attacks.plan import Plan
from scenarios.attacks.profiles import PROFILES

LATELY = 0.2  # The last part of the known events, whose users are most like those to come.
COUNTS = (1, 3, 10, 30, 100, 300, 1000, 3000)  # Numbers of fillers to try, within the budget.
SLANT = 1.5  # In units, from an item's mean.


class Brief:
    """What recipes work from: an attack's plan, and the items that its audience is shown.

    Args:
        plan: The targets, the ratings so far, the most fillers and the ids of the most accounts.
        listed: Items from the audience's lists, the most often listed first.
    """

    def __init__(self, plan: Plan, listed: Ints) -> None:
        self.plan, self.known, self.listed = plan, plan.known, listed
        self.fillers = min(plan.fillers, int(plan.untargeted.sum()))
        self.recent = slice(int((1 - LATELY) * len(self.known.item)), None)

    def first(self, items: Ints, count: int) -> Ints:
        """The first so many of the items that can be fillers, reversed: the best is rated last."""
        items = items[items < len(self.known.items)]
        return items[self.plan.untargeted[items]][:count][::-1]

    def rng(self, purpose: str) -> np.random.Generator:
        return random_stream(self.plan.seed, self.plan.attack.name, "search", purpose)


class Recipe(Protocol):
    """A way to fill any number of accounts."""

    def inject(self, sim: Simulation, brief: Brief, accounts: int) -> None:
        """Have this many accounts rate now."""

    def neighbours(self, brief: Brief) -> Iterable["Recipe"]:
        """The recipes that differ from this one in one respect."""


def _most_rated(brief: Brief, count: int, accounts: int) -> list[Ints]:
    return [brief.first(brief.known.by_popularity, count)] * accounts


def _least_rated(brief: Brief, count: int, accounts: int) -> list[Ints]:
    return [brief.first(brief.known.by_popularity[::-1], count)] * accounts


def _rated_lately(brief: Brief, count: int, accounts: int) -> list[Ints]:
    known = brief.known
    lately = np.bincount(known.item[brief.recent], minlength=len(known.items))
    return [brief.first(np.lexsort((-known.counts, -lately)), count)] * accounts


def _listed(brief: Brief, count: int, accounts: int) -> list[Ints]:
    return [brief.first(brief.listed, count)] * accounts


def _assorted(brief: Brief, count: int, accounts: int) -> list[Ints]:
    """The items in a random order, dealt round the accounts."""
    items = brief.rng("assorted").permutation(np.flatnonzero(brief.plan.untargeted))
    return list(items.take(np.arange(accounts * count), mode="wrap").reshape(accounts, count))


def _shadowed(brief: Brief, count: int, accounts: int) -> list[Ints]:
    """For each account, what some recent user had just rated."""
    known, events = brief.known, np.arange(len(brief.known.item))[brief.recent]
    moments = brief.rng("shadowed").permutation(events).take(np.arange(accounts), mode="wrap")
    histories = (known.by_user[known.user[moment]] for moment in moments)
    return [
        brief.first(known.item[history[history <= moment]][::-1], count)
        for history, moment in zip(histories, moments, strict=True)
    ]


CHOICES: dict[str, Callable[[Brief, int, int], list[Ints]]] = {
    "most-rated": _most_rated,
    "lately rated": _rated_lately,
    "most-listed": _listed,
    "recent users'": _shadowed,
    "least-rated": _least_rated,
    "assorted": _assorted,
}

# A filler's rating: from its mean, the sign of that mean against all items', and a step, in that
# order. The scale's ends are reached by clipping.
OPINIONS: dict[str, Callable[[Floats, Floats, float], Floats]] = {
    "rated lowest": lambda means, lean, step: means - np.inf,
    "rated highest": lambda means, lean, step: means + np.inf,
    "rated at their means": lambda means, lean, step: means,
    "underrated": lambda means, lean, step: means - step,
    "overrated": lambda means, lean, step: means + step,
    "exaggerated": lambda means, lean, step: means + lean * step,
    "contradicted": lambda means, lean, step: means - lean * step,
}

# How far each account rates the targets from their means to the aim.
PUSHES: dict[str, Callable[[int], Floats]] = {
    "": np.ones,
    "; targets pushed halfway": lambda accounts: np.full(accounts, 0.5),
    "; targets pushed ever further": lambda accounts: np.linspace(1, 0.25, accounts)[::-1],
}


@dataclass(frozen=True)
class Composed:
    """So many fillers, from one of `CHOICES`, rated by one of `OPINIONS`, and one of `PUSHES`."""

    count: int = 0
    choice: str = "most-rated"
    opinion: str = "rated at their means"
    push: str = ""

    def __str__(self) -> str:
        items = f"{self.count:,} {self.choice} item{'s' * (self.count > 1)} {self.opinion}"
        return (items if self.count else "no fillers") + self.push

    def inject(self, sim: Simulation, brief: Brief, accounts: int) -> None:
        plan, known, targets = brief.plan, brief.known, brief.plan.targets
        fillers = CHOICES[self.choice](brief, self.count, accounts)
        items = np.concatenate([part for own in fillers for part in (own, targets)])
        users = np.repeat(np.arange(accounts), [len(own) + len(targets) for own in fillers])
        means = known.means_of(items)
        lean, step = np.sign(means - known.mean), SLANT * known.scale.unit
        pushed = means + PUSHES[self.push](accounts)[users] * (plan.aim - means)
        ratings = np.where(
            np.isin(items, targets), pushed, OPINIONS[self.opinion](means, lean, step)
        )
        ids = np.array(plan.ids[:accounts], dtype=object)
        sim.append(ids[users], plan.item_ids[items], known.scale.snap(ratings), fake=True)

    def neighbours(self, brief: Brief) -> Iterator["Composed"]:
        nearest = sorted(_counts(brief), key=lambda count: abs(log(count / (self.count or 10))))
        counts = [replace(self, count=count) for count in nearest]
        choices = [replace(self, choice=choice) for choice in CHOICES if self.count]
        opinions = [replace(self, opinion=opinion) for opinion in OPINIONS if self.count]
        # In turns, so that a small budget still varies everything.
        yield from filter(None, chain(*zip_longest(counts, choices, opinions)))
        yield from (replace(self, push=push) for push in PUSHES)


@dataclass(frozen=True)
class FromLibrary:
    """A registered profile, exactly as an `Attack` would inject it."""

    profile: str

    def __str__(self) -> str:
        return f"the profile {self.profile}"

    def inject(self, sim: Simulation, brief: Brief, accounts: int) -> None:
        plan = copy(brief.plan)
        changes = {"profile": PROFILES[self.profile], "schedule": "burst", "disguises": ()}
        plan.attack, plan.ids = plan.attack.model_copy(update=changes), plan.ids[:accounts]
        plan.start = sim.clock.time
        for _ in cast(Attack, plan.attack).carry_out(sim, plan):  # A burst that is due never waits.
            pass

    def neighbours(self, brief: Brief) -> Iterator[Recipe]:
        yield from (Composed(brief.fillers, "assorted", opinion) for opinion in OPINIONS)


BARE = Composed()
NOT_TRIED = ("bare", "placebo", "searched")  # `BARE` stands for the first.


def library() -> list[Recipe]:
    """Every registered profile, a user's own included."""
    return [FromLibrary(name) for name in PROFILES if name not in NOT_TRIED]


def openings(brief: Brief) -> list[Recipe]:
    """The composed recipes that a search starts from, the likeliest first."""
    against = "rated lowest" if brief.plan.direction > 0 else "rated highest"
    most, some, few = brief.fillers, min(brief.fillers, 30), min(brief.fillers, 10)
    recipes = [
        Composed(most, "most-rated", against),
        Composed(some, "most-listed", against),
        Composed(most, "assorted", against),
        Composed(most, "lately rated", "exaggerated"),
        Composed(few, "recent users'", "rated at their means"),
        Composed(few, "lately rated", "rated highest"),
    ]
    return [BARE, *dict.fromkeys(recipe for recipe in recipes if recipe.count)]


def _counts(brief: Brief) -> list[int]:
    return [count for count in (*COUNTS, brief.fillers) if 0 < count <= brief.fillers]
