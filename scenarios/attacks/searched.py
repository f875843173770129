"""The profile `searched`: whatever moves the targets most, on forks of the running system."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats, Ints
from engines.seeds import random_stream
from principals import progress
from principals.simulation import Simulation
from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.plan import Plan
from scenarios.attacks.profiles import uses
from scenarios.attacks.search.search import strongest
from scenarios.attacks.search.trials import Audience, Trials

REHEARSED = 40  # Users of each kind on whom the search judges a recipe.
FIRST_RATINGS = 20  # How much of its history a user repeats, to stand for a newcomer.


@uses("filler", "budget")
def searched(fake: FakeUser) -> None:
    """Whatever shifts the targets most, in trials on forks of the system under attack."""
    if "found" not in fake.shared:
        fake.shared["found"] = _search(fake.sim, fake.plan)
    items, ratings = fake.shared["found"][fake.index]
    fillers = len(items) - len(fake.plan.targets)
    fake.rate_fillers(items[:fillers], ratings[:fillers])
    fake.aim = ratings[fillers:]


def _search(live: Simulation, plan: Plan) -> list[tuple[Ints, Floats]]:
    """Each account's items and ratings, with the targets last."""
    sim, accounts = live.fork(), len(plan.ids)
    with progress.reporting_to(None):
        trials = Trials(sim, plan, _rehearsal(sim, plan), "shift")
        attacked = trials.attacked(
            strongest(trials, accounts, plan.attack.budget), trials.brief, accounts
        )
    users, items, ratings, _ = attacked.community.events(slice(sim.position, attacked.position))
    rows = pd.Series(users).groupby(users).indices
    return [
        (items[rows[user]], ratings[rows[user]])
        for user in attacked.community.users.numbers(plan.ids)
    ]


def _rehearsal(sim: Simulation, plan: Plan) -> Audience:
    """Some users so far, and newcomers who will repeat those users' first ratings."""
    known, rng = plan.known, random_stream(plan.seed, plan.attack.name, "rehearsal")
    veterans = rng.permutation(known.users)[:REHEARSED]
    histories = [known.by_user[user][:FIRST_RATINGS] for user in veterans]
    histories = [own[plan.untargeted[known.item[own]]] for own in histories]
    newcomers = sim.community.users.enter([f"{plan.ids[0]}-rehearses-{user}" for user in veterans])
    sim.community.enrol()
    events = np.concatenate(histories)
    sequel = newcomers.repeat(list(map(len, histories))), known.item[events], known.rating[events]
    users = np.append(veterans, newcomers)
    return Audience(users, np.full(len(users), len(events)), sequel)
