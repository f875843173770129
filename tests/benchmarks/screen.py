"""What `screen` finds: on real ratings, on planted attacks, and on a large sparse site.

python tests/benchmarks/screen.py real | planted | large
"""

import numpy as np
import pandas as pd
from common import published_attacks, run_named, timed

import trustsim
from scenarios.attacks.plan import Plan
from scenarios.attacks.profiles import PROFILES
from scenarios.detectors.detector import DETECTORS
from scenarios.measures.decisions import auc_and_precision

UNLABELLED = ("ml-100k", "ml-latest-small", "filmtrust", "ciaodvd")
LABELLED = ("amazon-labelled", "bitcoin-otc")
VARIANTS = {
    "nuke": {"intent": "nuke"},
    "target-shift": {"disguises": "target-shift"},
    "sleeper": {"schedule": "sleeper"},
    "drip": {"schedule": "drip"},
    "drip, 2 targets": {"schedule": "drip", "target_count": 2},
    "1 target": {"target_count": 1},
    "10 accounts": {"profiles": 10},
    "5 accounts": {"profiles": 5},
    "12 accounts, 1 rating each": {"profile": "bare", "profiles": 12, "target_count": 1},
}


def real():
    rows = {name: trustsim.run("screen", data=name) for name in UNLABELLED}
    for name in LABELLED:
        rows[name] = trustsim.run("screen", data=name, labels=name, detectors=list(DETECTORS))
    table = pd.DataFrame({name: result.summary.iloc[0] for name, result in rows.items()}).T
    print(table.round(3).to_string())
    for name in LABELLED:
        fake = pd.Series(trustsim.read_labels(name))
        means = trustsim.read_ratings(name).to_frame().groupby("user")["rating"].mean()
        fake, means = fake.align(means, join="inner")
        auc = auc_and_precision(means.to_numpy(), fake.to_numpy())["auc"]
        print(f"{name}: {fake.mean():.0%} are fake, and the mean rating has an AUC of {auc:.2f}")


def found_of(stream, attack):
    """Fakes, honest accounts and targets named, with the ratings' times and then without."""
    plan = Plan(attack, stream, seed=0)
    events = trustsim.Simulation(stream, "bias", interventions=[attack]).run().predictions()
    fakes, targets = set(plan.ids), set(plan.item_ids[plan.targets])
    row = {"fakes": len(fakes), "targets": len(targets)}
    for kind, columns in (("timed", ["timestamp"]), ("untimed", [])):
        ratings = events[["user", "item", "rating", *columns]]
        tables = trustsim.run("screen", data=ratings, pictures=0).tables
        members, items = tables["members"], tables["items"]
        caught = members[members["user"].isin(fakes)]
        named = items.loc[items["target"] & items["group"].isin(caught["group"]), "item"]
        row[f"{kind}: fakes"], row[f"{kind}: honest"] = len(caught), len(members) - len(caught)
        row[f"{kind}: targets"] = len(targets & set(named))
        row[f"{kind}: other items"] = named.nunique() - row[f"{kind}: targets"]
    return row


def planted():
    stream = trustsim.read_ratings("ml-100k")
    attacks = {profile: {"profile": profile} for profile in PROFILES} | VARIANTS
    attacks |= published_attacks()
    rows = {name: found_of(stream, trustsim.Attack(**chosen)) for name, chosen in attacks.items()}
    print(pd.DataFrame(rows).T.to_string())


def large(users=300_000, items=50_000):
    """Most accounts rate once, a few items take most ratings, and 12 fakes push a new item."""
    rng = np.random.default_rng(0)
    user = rng.permutation(np.repeat(np.arange(users), rng.zipf(2.2, users).clip(max=2000)))
    item = (items ** rng.random(len(user))).astype(int)
    rating = rng.choice([1, 2, 3, 4, 5], len(user), p=[0.08, 0.05, 0.1, 0.2, 0.57])
    honest = np.column_stack([user, item, rating, np.arange(len(user))])
    fakes = [(users + n, items, 5, len(user) // 2 + 20 * n) for n in range(12)]
    stream = trustsim.Stream.of(*np.vstack([honest, fakes]).T)
    trustsim.run("screen", data=stream.take(slice(2000)))  # Compiles.
    result, _, cpu = timed(trustsim.run, "screen", data=stream)
    print(stream, result.finding, f"{cpu:.1f} s of CPU", sep="\n")


if __name__ == "__main__":
    run_named(real, planted, large)
