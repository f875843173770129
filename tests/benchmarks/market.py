"""The market's findings over ten seeds, and the time of a large market.

python tests/benchmarks/market.py findings | speed [FURTHER_POLICY ...]
"""

from itertools import product

import pandas as pd
from common import run_named, timed

import trustsim

AT_ITS_WORD = {"name": "beta-reputation", "beta": 0.8, "memory": 1, "calibrate": False}
SEEDS = 10


def speed(*further):
    for policy in (AT_ITS_WORD, "wary", *further):
        trustsim.run("market", policies=[policy], rounds=3)  # Compile.
        large = {"policies": [policy], "principals": 1000, "rounds": 120}
        result, wall, cpu = timed(trustsim.run, "market", **large)
        [(label, deals)] = result.summary[["policy", "deals"]].to_numpy()
        print(f"{label}: 1,000 principals, {deals:,} dealings, {wall:.1f} s ({cpu:.1f} s of CPU)")


def effect(setting, values, measures, policy=AT_ITS_WORD, **settings):
    """Print means by value, and in how many seeds the last value gives more than the first."""
    rows = []
    for value, seed in product(values, range(SEEDS)):
        chosen = {"policies": [policy | {setting: value}], "seed": seed, "windows": 2}
        result = trustsim.run("market", **chosen, **settings)
        late = {"second half": result.timeline[measures[0]].iloc[-1]}
        rows.append({setting: value, "seed": seed, **result.summary[measures].iloc[0], **late})
    cells = pd.DataFrame(rows).set_index([setting, "seed"])
    print(f"\n{policy} {settings}\n{cells.groupby(setting).mean().round(3)}")
    print(
        "Seeds in which it rises:", (cells.loc[values[-1]] > cells.loc[values[0]]).sum().to_dict()
    )


def findings():
    on_off, alone = ["on_off_profit", "honest_payoff"], {"behaviours": {"on-off": 0.1}}
    effect("memory", [1, 0.7], on_off)
    effect("memory", [1, 0.7], on_off, **alone)
    effect("memory", [1, 0.7], on_off, **alone, patience=3, offers=1)
    welcome = ["whitewasher_profit", "newcomer_sales", "honest_payoff"]
    effect("beta", [0.5, 0.7, 0.9], welcome)
    effect("beta", [0.5, 0.9], welcome, AT_ITS_WORD | {"calibrate": True})


if __name__ == "__main__":
    run_named(findings, speed)
