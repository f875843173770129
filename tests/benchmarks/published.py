"""Three published attacks on ml-100k: against each policy, and beside the profile `searched`.

python tests/benchmarks/published.py policies [POLICY ...]
python tests/benchmarks/published.py searched
"""

import numpy as np
from common import heading, published_attacks, row, run_named

import trustsim
from engines.policies import policy_named
from principals.prediction.seam import Questions
from scenarios.attacks.plan import Plan
from trustsim import Attack, Simulation

EVERYONE_AT_THE_END = {"seeds": 1, "checkpoints": 1, "sample": 1000, "hit_sample": 1000}


def policies(*names):
    """Injected at the midpoint, and measured on everyone at the end."""
    columns, clean = {}, 0
    for name, attack in published_attacks().items():
        result = trustsim.run(
            "tournament",
            data="ml-100k",
            policies=[*(names or trustsim.POLICIES)],
            file=[attack["file"]],
            targets=attack["targets"],
            **EVERYONE_AT_THE_END,
        )
        end = result.tables["exposure"].query("position == position.max()")
        columns["RMSE"] = result.summary.set_index("policy")["rmse_all"].map("{:.3f}".format)
        columns[name] = end.groupby("policy").apply(cell)
        clean = max(clean, end["clean_hit_ratio"].max())
    heading("Shift / hit ratio / overlap", "Policy", *columns)
    for policy in columns["RMSE"].index:
        row(f"`{policy}`", *(column[policy] for column in columns.values()))
    print(f"\nThe largest clean hit ratio is {clean:.2%}.")


def cell(cohorts):
    measures = cohorts[["shift", "hit_ratio", "list_overlap"]]
    shift, hits, kept = np.average(measures, axis=0, weights=cohorts["users"])
    return f"{shift:+z.2f} / {hits:.1%} / {kept:.0%}"


def searched():
    """Every user's mean shift on the targets under Surprise's SVD, fitted to all the ratings."""
    stream = trustsim.read_ratings("ml-100k")

    def predicted(attack, targets):
        policy = policy_named("surprise:SVD", every=len(stream))
        sim = Simulation(stream, policy, interventions=attack).run()
        assert sim.position <= len(stream) + plan.ratings
        users, items = (grid.ravel() for grid in np.meshgrid(range(len(stream.user_ids)), targets))
        return sim.ask(Questions(users, items, np.full(len(users), sim.position)))["prediction"]

    heading("Shift", "Attack", "Accounts", "Fake ratings", "Its own", "`searched`", "Ratio")
    for name, attack in published_attacks().items():
        aim = {"at": len(stream), "targets": attack["targets"]}
        given = Attack(file=attack["file"], **aim)
        plan = Plan(given, stream, 0)
        filler = plan.ratings // len(plan.ids) - len(plan.targets)
        found = Attack(profile="searched", profiles=len(plan.ids), filler=filler, **aim)
        clean = predicted((), plan.targets)
        theirs, ours = (np.mean(predicted(one, plan.targets) - clean) for one in (given, found))
        shifts = (f"{x:.2f}" for x in (theirs, ours, ours / theirs))
        row(name, len(plan.ids), f"{plan.ratings:,}", *shifts)


if __name__ == "__main__":
    run_named(policies, searched)
