"""Attack profiles. Each rates a fake user's selected and filler items; targets come later.

`random` and `average` are from Lam and Riedl, "Shilling recommender systems for fun and profit"
(WWW 2004). `bandwagon`, `reverse-bandwagon`, `segment`, `love-hate` and `probe` are as in Mobasher,
Burke, Bhaumik and Williams, "Toward trustworthy recommender systems" (ACM TOIT 7(4), 2007).
`popular` and `clone` are the "AoP" and "power user" attacks in Table 1 of "Multiview ensemble
method for detecting shilling attacks in collaborative recommender systems" (2018).
"""

from collections.abc import Callable

import numpy as np

from engines.compute.arrays import Ints
from principals.simulation import Simulation
from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.knowledge import Knowledge
from scenarios.attacks.settings import name_of

Profile = Callable[[FakeUser], None]
PROFILES: dict[str, Profile] = {}

CLONED_USERS = 10
MOST_POLLED = 1000  # Users asked whom they trust, to find those worth cloning.


def attack_profile(profile: Profile) -> Profile:
    """Let a profile be chosen by its function's name, with hyphens for underscores."""
    PROFILES[name_of(profile)] = profile
    return profile


def uses(*settings: str) -> Callable[[Profile], Profile]:
    """Register a profile that reads only these settings, so that an attack can refuse others."""

    def register(profile: Profile) -> Profile:
        profile.uses = settings  # type: ignore[attr-defined]
        return attack_profile(profile)

    return register


@uses()
def bare(fake: FakeUser) -> None:
    """Nothing but the targets."""


@uses("filler")
def random(fake: FakeUser) -> None:
    """Any items, rated around the global mean."""
    items, known = fake.draw_fillers(), fake.known
    fake.rate_fillers(items, fake.rng.normal(known.mean, known.deviation, len(items)))


@uses("filler")
def average(fake: FakeUser) -> None:
    """Any items, each rated around its own mean."""
    _rate_around_means(fake, fake.draw_fillers())


@uses("filler", "popular")
def popular(fake: FakeUser) -> None:
    """As average, from the most-rated items."""
    _rate_around_means(fake, fake.draw_fillers(_most_rated(fake, at_least=fake.plan.fillers)))


@uses("filler", "selected")
def bandwagon(fake: FakeUser) -> None:
    """The most-rated items at the top, then as random."""
    fake.rate_selected(fake.most_rated(fake.attack.selected), fake.scale.high)
    random(fake)


@uses("filler", "selected", "popular")
def reverse_bandwagon(fake: FakeUser) -> None:
    """Often-rated, disliked items at the bottom, then as random."""
    often = _most_rated(fake, at_least=fake.attack.selected)
    worst = often[np.argsort(fake.known.means[often], kind="stable")]
    fake.rate_selected(worst[: fake.attack.selected], fake.scale.low)
    random(fake)


@uses("filler", "selected", "segment")
def segment(fake: FakeUser) -> None:
    """A segment's favourites at the top, and fillers at the bottom."""
    fake.rate_selected(fake.free(fake.plan.favourites), fake.scale.high)
    fake.rate_fillers(fake.draw_fillers(), fake.scale.low)


@uses("filler")
def love_hate(fake: FakeUser) -> None:
    """Fillers at the opposite end from the targets."""
    fake.rate_fillers(fake.draw_fillers(), fake.scale.low + fake.scale.high - fake.plan.aim)


@uses("filler")
def clone(fake: FakeUser) -> None:
    """A copy of a much-trusted user's profile."""
    copy_user(fake, fake.rng.choice(fake.known.once(_most_trusted)))


@uses("filler", "selected", "popular")
def probe(fake: FakeUser) -> None:
    """A few seed ratings, then whatever the running system predicts."""
    means, often = fake.known.means, _most_rated(fake, at_least=fake.attack.selected)
    seeds = fake.rng.permutation(often)[: fake.attack.selected]
    fake.rate_selected(seeds, means[seeds])
    items = fake.draw_fillers()
    predicted = fake.predictions(items)
    fake.rate_fillers(items, np.where(np.isnan(predicted), means[items], predicted))


def copy_user(fake: FakeUser, user: int) -> None:
    """Rate as a genuine user has, as far as the budget of fillers goes."""
    known = fake.known
    theirs = known.by_user[user]
    ratings = np.zeros(len(known.items))
    ratings[known.item[theirs]] = known.rating[theirs]
    items = fake.draw_fillers(known.item[theirs])
    fake.rate_fillers(items, ratings[items])


def _rate_around_means(fake: FakeUser, items: Ints) -> None:
    fake.rate_fillers(items, fake.rng.normal(fake.known.means[items], fake.known.deviations[items]))


def _most_rated(fake: FakeUser, at_least: int) -> Ints:
    count = max(at_least, round(fake.attack.popular * len(fake.known.items)))
    return fake.most_rated(count)


def _most_trusted(known: Knowledge) -> Ints:
    """The most trusted users: always under `trust`, so that every policy meets the same clones."""
    sim = Simulation(known.past()).run()
    polled = np.arange(0, known.users, -(-known.users // MOST_POLLED))
    edges = sim.edges(5, known.time, polled)
    received = np.bincount(edges["trustee"], edges["trust"], known.users)
    return np.argsort(-received, kind="stable")[:CLONED_USERS]
