"""How many of veterans' top 10 items survive an attack on ml-100k.

python tests/benchmarks/list_overlap.py
"""

import numpy as np
from peers import heading, row

import trustsim

ATTACKS = {
    "100% filler": trustsim.Attack(),
    "5% filler": trustsim.Attack(filler="5%"),
    "Placebo": trustsim.Attack(profile="placebo"),
}


def lists(stream, policy, attacks):
    sim = trustsim.Simulation(stream, policy, interventions=attacks).run()
    veterans = stream.take(slice(len(stream) // 2)).user_ids[::10]
    return [{item for item, _ in sim.principal(user).recommend(10)} for user in veterans]


if __name__ == "__main__":
    stream = trustsim.read_ratings("ml-100k")
    heading("Items kept, of 10", "Policy", *ATTACKS)
    for policy in ("trust", "calibrated", "robust"):
        clean = lists(stream, policy, ())
        kept = (map(set.intersection, clean, lists(stream, policy, a)) for a in ATTACKS.values())
        row(f"`{policy}`", *(f"{np.mean([len(items) for items in both]):.1f}" for both in kept))
