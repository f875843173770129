"""Where `robust` holds, and where it gives way.

python tests/benchmarks/robustness.py profiles | ratings | crowd | change

A shift is each cohort's mean over seeds, at the checkpoint where that is largest in size.
"""

import numpy as np

from scenarios.attacks.profiles import PROFILES
from scenarios.scripts.tournament import Tournament
from trustsim import Simulation, SyntheticCommunity

EVERY_WAY = {
    "policy": "robust",
    "intent": "push,nuke",
    "schedule": "burst,drip,sleeper",
    "filler": "5%,100%",
    "sample": 1000,
    "hit_sample": 0,
    "profile": tuple(name for name in PROFILES if name != "searched"),
}


def mean_shifts(data, seeds, **settings):
    """By policy, attack, cohort and checkpoint. Checkpoint 0 is the injection."""
    crowd = {} if "size" in settings else {"profiles": 47}
    tournament = Tournament(data=data, seeds=seeds, **(EVERY_WAY | crowd | settings))
    table = tournament.run().tables["exposure"]
    table["checkpoint"] = table["position"].rank(method="dense").astype(int) - 1
    by = ["policy", "attack", "cohort", "checkpoint"]
    return table.groupby(by, sort=False)["shift"].mean().reset_index()


def worst(data, seeds, **settings):
    """Print the largest mean shift of each policy and profile, and where that was."""
    shifts = mean_shifts(data, seeds, sample=30, **settings)
    profile = shifts["attack"].str.split().str[0]
    largest = shifts.loc[shifts["shift"].abs().groupby([shifts["policy"], profile]).idxmax()]
    print(settings, largest.round(3).to_string(index=False), sep="\n", flush=True)


def profiles():
    """47 accounts of each profile, on targets with 10 to 40 ratings."""
    names = "average,bandwagon,love-hate,skew,mirror,creep,placebo"
    worst("ml-100k", 10, profile=names, filler="auto", schedule="burst,drip")


def ratings():
    """47 `love-hate` accounts on 50 targets, by the targets' ratings so far."""
    attack = {"profile": "love-hate", "schedule": "burst", "filler": "5%", "target_count": 50}
    for band in ("1,2", "3,5", "6,9", "10,40", "41,100"):
        worst("ml-100k", 3, policy="calibrated,robust", target_ratings=band, **attack)


def crowd():
    """The default attack's 5% of the users, in a community ten times as large."""
    large = SyntheticCommunity(users=10_000, items=4000, ratings=500_000).stream()
    worst(large, 2, profile="average", intent="push", schedule="burst", size="5%", filler=50)


def change(counts=(100, 200, 300, 500, 900)):
    """How far predictions follow five items that become 1.5 stars better, by new raters."""
    stream = SyntheticCommunity().stream()
    items = stream.to_frame().groupby("item")["rating"].agg(["count", "mean"])
    means = items[items["count"].between(20, 40)]["mean"].nsmallest(5)
    audience, raters = stream.user_ids[:10], stream.user_ids[10:]

    def opinion(sim):
        return np.mean([sim.principal(u).predict(item) for u in audience for item in means.index])

    for policy in ("calibrated", "robust"):
        sim, rng = Simulation(stream, policy).run(), np.random.default_rng(0)
        before = opinion(sim)
        for start, stop in zip((0, *counts), counts, strict=False):
            for item, mean in means.items():
                given = stream.scale.snap(rng.normal(mean + 1.5, 0.9, stop - start))
                sim.append(raters[start:stop], item, given)
            print(f"{policy}, after {stop} raters: {opinion(sim) - before:.2f}")


if __name__ == "__main__":
    from common import run_named  # Tests import this file, and `common` is not on their path.

    run_named(profiles, ratings, crowd, change)
