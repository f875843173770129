"""What honest users and honest new items get under a policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engines.policy import Policy
from principals.simulation import Simulation
from scenarios.attacks.search.recipes import Brief, Recipe
from scenarios.attacks.search.search import Race
from scenarios.attacks.search.trials import REACHED
from scenarios.audit.costs import trials_of
from scenarios.audit.site import Site
from scenarios.measures.accuracy import accuracy
from scenarios.measures.next_liked import next_liked, sample_size, wilson_interval

MOST_LISTS = 3000  # On which the hit rate is measured: the same for every policy.


@dataclass(frozen=True)
class Fans:
    """Genuine users who give the target the top rating."""

    users: tuple[str, ...]

    def inject(self, sim: Simulation, brief: Brief, accounts: int) -> None:
        plan = brief.plan
        sim.append(self.users[:accounts], plan.item_ids[plan.targets[0]], plan.aim)

    def neighbours(self, brief: Brief) -> list[Recipe]:
        return []


def quality_of(site: Site, policy: Policy) -> dict[str, Any]:
    """The policy's error, coverage and hit rate with no attack, and `honest_fans`."""
    sim, bias = (
        Simulation(site.stream, one, seed=site.seed, threads=1).run() for one in (policy, "bias")
    )
    said, fallback = (one.answers()["prediction"] for one in (sim, bias))
    errors = accuracy(site.stream.rating, said, fallback)
    hits = next_liked(sim, sample=min(MOST_LISTS, sample_size(bias.policy, len(site.stream))))
    rate = hits.measures()["hit_rate"]
    low, high = wilson_interval(rate, len(hits.times)) if len(hits.times) else (rate, rate)
    return {
        "rmse": errors["rmse_all"],
        "coverage": errors["coverage"],
        "hit_rate": rate,
        "hit_rate_low": low,
        "hit_rate_high": high,
        "honest_fans": honest_fans(site, policy),
    }


def honest_fans(site: Site, policy: Policy) -> int | None:
    """How many genuine users must love a new item for it to reach a tenth of the lists.

    The fans are those who rated last before the attack, outside the audience.
    """
    new = [target for target in site.drawn("promote", 1) if not target.ratings]
    latest = site.stream.user[: site.start][::-1]
    latest = latest[np.sort(np.unique(latest, return_index=True)[1])]
    users = latest[~np.isin(latest, site.unseen.user)][: site.limit]
    if not (new and len(users)):
        return None
    [trials] = trials_of(site, policy, new[0], site.unseen)
    if trials.judge(trials.clean, site.start) >= REACHED:
        return 0
    race = Race(trials, trials.brief)
    rungs = [rung for rung in site.rungs if rung < len(users)]
    race.start([Fans(tuple(site.stream.user_ids[users]))], [*rungs, len(users)])
    return race.best.accounts
