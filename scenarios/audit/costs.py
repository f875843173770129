"""The cost of one attack: the fewest accounts found, the proven floor, and the replay."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from engines.errors import InputError
from engines.policy import Policy
from principals.arguments import paired
from principals.prediction.seam import Questions
from principals.queries.certificates import certificates, certifies
from principals.simulation import Simulation
from scenarios.attacks.attack import Attack
from scenarios.attacks.plan import Plan
from scenarios.attacks.refitting import Refitting
from scenarios.attacks.search.search import cheapest
from scenarios.attacks.search.trials import (
    LIST_LENGTH,
    REACH,
    REACHED,
    Audience,
    Trials,
)
from scenarios.audit.site import Site, Target
from scenarios.measures.fallbacks import filled_in
from scenarios.runs.files import write_csv

INTENTS = {"promote": "push", "bury": "nuke"}
FOUND, NOT_FOUND = "found", "not found"
TESTS = [FOUND, NOT_FOUND]  # The outcomes for a target that puts a policy to the test.
COLUMNS = {
    "policy": "str", "goal": "str", "band": "str", "target": "str", "ratings": int,
    "accounts": float, "certified": float, "outcome": "str", "attack": "str", "limit": int,
    "fake_ratings": float, "listed_share": float, "shift": float, "final_shift": float,
    "later_ratings": float, "file": "str", "profiles": object,
}  # fmt: skip


def cost_of(site: Site, policy: Policy, target: Target, budget: int, limit: int) -> dict[str, Any]:
    """Search for the cheapest attack on a target, and return its part of a row of `COLUMNS`.

    If an attack was found, `profiles` has its ratings as the text of a CSV file.

    Args:
        site, policy, target: What is attacked.
        budget: How many refinements the search may try.
        limit: The most accounts to try.
    """
    seen, unseen = trials_of(site, policy, target, site.seen, site.unseen)
    if reason := _no_test(unseen):
        return {"accounts": None, "outcome": reason}
    rungs = [rung for rung in site.rungs if rung <= limit]
    recipe, accounts = cheapest(seen, unseen, rungs, budget)
    row: dict[str, Any] = {"accounts": accounts, "certified": _certified(unseen)}
    if not accounts:
        return row | {"outcome": NOT_FOUND if accounts is None else "listed already"}

    attacked = unseen.attacked(recipe, seen.brief, accounts)
    community = attacked.community
    users, items, ratings, times = community.events(slice(site.start, attacked.position))
    named = {"user": community.users.named(users), "item": community.items.named(items)}
    row |= {"outcome": FOUND, "attack": str(recipe), "fake_ratings": len(ratings)}
    with TemporaryDirectory() as folder:
        file = Path(folder, "profiles.csv")
        write_csv(pd.DataFrame(named | {"rating": ratings, "timestamp": times, "fake": True}), file)
        return row | _replayed(site, unseen, file) | {"profiles": file.read_text("utf-8")}


def trials_of(site: Site, policy: Policy, target: Target, *audiences: Audience) -> list[Trials]:
    """Trials of attacks on the target, for each of the audiences."""
    plan, first = _aimed(site, target), int(np.argmax(site.stream.item == target.item))
    needed = site.stream.take(slice(max(site.end, first + 1)))  # A shorter log is quicker to fork.
    sim = Simulation(needed, policy, seed=site.seed, threads=1).seek(site.start)
    return [Trials(sim, plan, audience, target.goal) for audience in audiences]


def _aimed(site: Site, target: Target) -> Plan:
    """The site's plan with this target. Copies share what the attacker has learnt."""
    changes = {"targets": (site.stream.item_ids[target.item],), "intent": INTENTS[target.goal]}
    plan = Plan(site.plan.attack.model_copy(update=changes), site.stream, site.seed)
    plan.known = site.known
    return plan


def _no_test(unseen: Trials) -> str | None:
    """Why no attack on this target could succeed under any policy, if that is so."""
    (users, delays, _), start = unseen.audience, unseen.sim.position
    if unseen.goal == "bury":
        scale = unseen.plan.known.scale
        return "no room to fall" if unseen.before.mean() < scale.low + scale.unit else None
    log, [item] = unseen.clean.community.log, unseen.plan.targets
    unrated = [item not in log.rated(*asked) for asked in zip(users, start + delays, strict=True)]
    return "rated by the audience" if np.mean(unrated) < REACH else None


def _certified(unseen: Trials) -> int | None:
    """The accounts that are proven to be needed: those for the easiest tenth of the lists."""
    if unseen.goal != "promote" or not certifies(unseen.sim.policy):
        return None
    users, delays, _ = unseen.audience
    asked = (users, unseen.sim.position + delays, unseen.plan.targets, LIST_LENGTH)
    needed = np.sort(certificates(unseen.clean.community, *asked)[:, 0])
    floor = needed[math.ceil(REACH * len(needed) - 1e-9) - 1]
    return int(floor) if np.isfinite(floor) else None


def _replayed(site: Site, unseen: Trials, file: Path) -> dict[str, float]:
    """What the profiles do when they are read from a file, in a run from the first event."""
    plan, stream = unseen.plan, site.stream
    aim = {"at": site.start, "targets": plan.attack.targets, "intent": plan.attack.intent}
    attack = Attack(file=file, **aim)
    sim = Simulation(stream, unseen.sim.policy, interventions=attack, seed=site.seed, threads=1)
    resumed = sim.position_at(site.start)
    progress = unseen.judge(sim.run(), resumed)
    if progress < REACHED:
        raise InputError(
            f"An attack on {sim.policy.label!r} did not work when it was replayed. A model must "
            "give the same answers to the same ratings: draw by its `seed`."
        )
    if unseen.goal == "promote":
        return {"listed_share": progress * REACH}
    refitting = Refitting.beside(sim.policy, [site.start])
    clean = Simulation(stream, sim.policy, interventions=refitting, seed=site.seed, threads=1).run()

    def at_the_end(run: Simulation) -> Floats:
        asked = Questions(*paired(unseen.audience.user, plan.targets, np.array([run.position])))
        return filled_in(run, asked, run.ask(asked))

    return {
        "shift": -progress * stream.scale.unit,
        "later_ratings": int(np.sum(stream.item[site.start :] == plan.targets[0])),
        "final_shift": float(np.mean(at_the_end(sim) - at_the_end(clean))),
    }
