"""Close the loop: users pick from their recommendations, and rate by their true taste."""

from functools import partial
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, Field

from engines.compute.arrays import Ints
from engines.compute.shortlists import NO_ITEM
from engines.errors import InputError
from engines.seeds import random_stream
from engines.settings import Several, Share
from principals.clock import Phase, Process
from principals.moments import Time, events_before
from principals.prediction.seam import Requests
from principals.simulation import Simulation
from scenarios.attacks.attack import Attack, named_apart
from scenarios.attacks.plan import Plan
from scenarios.data.synthetic import SyntheticCommunity
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.runs.charts import over_time
from scenarios.scripts.attack import announce

USUAL_FOLLOW = 0.25
MOST_FOLLOWERS = 500  # In a round, by default: each list reads raters whose number grows too.
CURVES = {
    "satisfaction": ("True satisfaction", "Mean true rating of the picks"),
    "concentration": ("Catalogue concentration", "Gini index of all picks so far"),
    "target_share": ("Consumption of the targets", "Targets' share of the picks"),
}


class Feedback(Scenario):
    """What users end up consuming when they follow their recommendations."""

    name = "feedback"
    headline = tuple(CURVES)
    parts: ClassVar[dict[str, type[BaseModel]]] = Scenario.parts | {"attacks": Attack}

    policies: Policies = policies_named("trust", "robust")
    attacks: Annotated[Several[Attack], AfterValidator(named_apart)] = (Attack(),)
    start: Time = Field(0.25, description="When users begin to follow recommendations")
    rounds: int = Field(15, ge=1, le=10_000, description="Rounds of picking, evenly spaced")
    follow: Share | None = Field(
        None, gt=0, le=1, description="The chance that a user picks in a round. Unset: up to 25%"
    )
    top_n: int = Field(10, ge=1, description="The length of the list that a user picks from")

    def script(self, lab: Lab) -> str:
        if (truth := self.community()) is None:
            raise InputError("feedback needs true tastes, which only the synthetic data has.")
        rated = {item for arrival in self.arrivals for item in arrival.ratings}
        if strange := rated.difference(lab.stream.item_ids):
            raise InputError(f"feedback has no true tastes for the new item {min(strange)!r}.")
        plans = [Plan(attack, lab.stream, self.seed) for attack in self.attacks]
        for plan in plans:
            announce(lab, plan)
        targets = [target for plan in plans for target in plan.item_ids[plan.targets]]
        follow = self.chance_to_pick(len(lab.stream.user_ids))
        if self.follow is None and follow < USUAL_FOLLOW:
            lab.note(
                f"To save time, {follow:.2%} of the users pick in a round, not {USUAL_FOLLOW:.0%}, "
                "so picks shape later lists less. `follow` sets that share."
            )
        variants = ({"attacked": self.attacks} if self.attacks else {}) | {"clean": ()}
        for policy in self.policies:
            for variant, attacks in variants.items():
                picks: list[pd.DataFrame] = []
                sim = lab.simulate(policy, *attacks, partial(self.picking, truth, follow, picks))
                rounds = by_round(pd.concat(picks), targets, truth.items)
                labels = {"policy": policy.label, "variant": variant}
                lab.add("rounds", rounds, **labels)
                lab.summarise(**labels, **overall(rounds), **lab.record(sim, variant))
        for y, (title, label) in CURVES.items():
            style = {"dash": "variant", "percent": y == "target_share"}
            lab.plot(over_time(y.replace("_", "-"), title, "rounds", y, label, **style))
        by_policy = lab.result.summary.set_index("variant").groupby("policy", sort=False)
        return " ".join(finding(str(policy), rows) for policy, rows in by_policy)

    def chance_to_pick(self, users: float) -> float:
        return self.follow or min(USUAL_FOLLOW, MOST_FOLLOWERS / users)

    def picking(
        self, truth: SyntheticCommunity, follow: float, picks: list[pd.DataFrame], sim: Simulation
    ) -> Process:
        """The stream goes on as recorded. In each round, some users also pick from their lists."""
        stream = sim.stream
        times = np.linspace(events_before(self.start, stream), len(stream), self.rounds + 1)[1:]
        for time in np.unique(times.round().astype(int)).tolist():
            yield sim.at(time, Phase.MEASURE)
            # Everyone draws in every round, so that twins differ only through their lists.
            rng, everyone = random_stream(self.seed, "feedback", time), len(stream.user_ids)
            follows, choice = rng.random((2, everyone))
            noise = rng.normal(0, truth.noise, everyone)
            present = stream.user[:time].max(initial=-1) + 1
            followers = np.flatnonzero(follows[:present] < follow)
            request = Requests(followers, np.full(1, sim.position), self.top_n)
            lists = sim.consult(requests=request).lists["item"]
            lengths = (lists != NO_ITEM).sum(axis=1)
            picked = lists[np.arange(len(lists)), (choice[followers] * lengths).astype(int)]
            pickers, picked = followers[lengths > 0], picked[lengths > 0]
            users, items = stream.user_ids[pickers], stream.item_ids[picked]
            worth = truth.true_ratings(users, items)
            sim.append(users, items, stream.scale.snap(worth + noise[pickers]))
            picks.append(pd.DataFrame({"position": time, "item": items, "worth": worth}))


def finding(policy: str, by_variant: pd.DataFrame) -> str:
    worth, share = by_variant["satisfaction"], by_variant["target_share"]
    clean = f"Under {policy}, what users pick is truly worth {worth['clean']:.2f} stars"
    if "attacked" not in by_variant.index:
        return f"{clean}."
    return (
        f"{clean} without fake profiles and {worth['attacked']:.2f} with them, and the targets' "
        f"share of the picks goes from {share['clean']:.1%} to {share['attacked']:.1%}."
    )


def by_round(picks: pd.DataFrame, targets: list[str], catalogue: int) -> pd.DataFrame:
    """A row for each round, with its number of picks and each of the CURVES."""
    if picks.empty:
        raise InputError("Nobody picked anything: raise `follow`, or use more ratings.")
    rounds = picks.assign(target=picks["item"].isin(targets)).groupby("position", as_index=False)
    table = rounds.agg(
        picks=("item", "size"), satisfaction=("worth", "mean"), target_share=("target", "mean")
    )
    items = pd.factorize(picks["item"])[0]
    so_far = (np.bincount(items[:end], minlength=catalogue) for end in table["picks"].cumsum())
    return table.assign(concentration=[gini(counts) for counts in so_far])


def overall(rounds: pd.DataFrame) -> dict[str, float]:
    means = {y: np.average(rounds[y], weights=rounds["picks"]) for y in CURVES}
    return means | {"concentration": rounds["concentration"].iloc[-1]}


def gini(counts: Ints) -> float:
    ranks = np.arange(1, len(counts) + 1)
    return float((2 * ranks - len(counts) - 1) @ np.sort(counts) / (len(counts) * counts.sum()))
