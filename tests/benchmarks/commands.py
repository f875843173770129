"""The time and memory of long commands, as a user types them.

python tests/benchmarks/commands.py sparse | classic | audit [DATA]
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import row, run_named, timed
from growth import cost

CLASSIC = (
    "run tournament --data ml-100k --set protocol=classic --set size=1%,5% "
    "--set profile=random,average,bandwagon,love-hate"
)


def sparse_ratings(users=90_000, items=30_000):
    """One to three ratings for each user, of items with a long tail of popularity."""
    rng = np.random.default_rng(0)
    user = rng.permutation(np.repeat(np.arange(users), rng.integers(1, 4, users)))
    item = (items * rng.random(len(user)) ** 3).astype(int)
    rating = rng.choice([1, 2, 3, 4, 5], len(user), p=[0.08, 0.05, 0.1, 0.22, 0.55])
    return pd.DataFrame({"user": user, "item": item, "rating": rating})


def measure(name, command):
    used, wall, _ = timed(cost, command)
    row(name, f"{wall:.0f} s of wall time", f"CPU: {used}")


def sparse():
    with tempfile.TemporaryDirectory() as folder:
        sparse_ratings().to_csv(file := Path(folder, "sparse.csv"), index=False)
        measure("`run` on 90,000 users with 1 to 3 ratings", f"run --data {file}")


def classic():
    measure("The classic table: 6 policies, 4 profiles, 2 sizes, 5 seeds", CLASSIC)


def audit(data="ml-100k"):
    measure(f"The default audit of {data}", f"audit --data {data}")


if __name__ == "__main__":
    run_named(sparse, classic, audit)
