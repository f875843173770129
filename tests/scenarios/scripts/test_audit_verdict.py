"""An audit's finding, held against any tables that it could be drawn from."""

import re
from itertools import product

import numpy as np
import pandas as pd
from hypothesis import given, settings

from scenarios.audit.verdict import FIT, verdict
from tests.streams import SCALES, seeds

NAMES, FEARED, LIMIT = ["ash", "birch", "cedar"], 5, 40


def tables(seed):
    rng = np.random.default_rng(seed)
    quality = pd.DataFrame({
        "policy": NAMES, "fitness": rng.choice([FIT, FIT, FIT, "a control"], 3),
        "rmse": rng.choice([0.9, 1.0, 1.1], 3), "hit_rate": rng.choice([0.1, 0.2], 3),
    })  # fmt: skip
    rows = []
    for policy, goal, band in product(NAMES, ("promote", "bury"), ("none", "1 to 4")):
        accounts = rng.choice([0, 1, 5, 6, 20, 30, np.nan], p=[0.1, 0.05, 0.1, 0.2, 0.2, 0.1, 0.25])
        outcome = "found" if accounts > 0 else "listed already" if accounts == 0 else "not found"
        certified = np.fmin(accounts, rng.integers(1, 5))
        rows.append({
            "policy": policy, "goal": goal, "band": band, "target": goal + band, "ratings": 0,
            "accounts": accounts, "outcome": outcome, "attack": "no fillers", "limit": LIMIT,
            "certified": certified if (policy, goal) == ("ash", "promote") else np.nan,
        })  # fmt: skip
    return pd.DataFrame(rows), quality.set_index("policy", drop=False).rename_axis(None)


@settings(max_examples=60)
@given(seeds)
def test_the_finding_agrees_with_the_tables(seed):
    cost, quality = tables(seed)
    finding = verdict(cost, quality, FEARED, SCALES[0], whole=True)
    assert "Deploy" not in verdict(cost, quality, FEARED, SCALES[0], whole=False)
    headline, *sentences = re.split(r"(?<=\.) ", finding)
    fit = [name for name in NAMES if quality["fitness"][name] == FIT]
    assert not any(name in finding for name in set(NAMES) - set(fit))
    assert not re.search(r"\bnan\b|\b0 accounts", finding)

    # A listed item is no attack, and no evidence of safety either.
    safe = [n for n in fit if not (cost.loc[cost["policy"] == n, "accounts"] <= FEARED).any()]
    if deployed := re.match(r"Deploy (\w+)", headline):
        assert deployed[1] in safe
        assert quality["rmse"][deployed[1]] == quality["rmse"][safe].min()
    else:
        assert not safe
        assert "Deploy" not in finding
    tests = cost[(cost["accounts"] != 0) & cost["policy"].isin(fit)].fillna({"accounts": np.inf})
    if re.search("withstands|does not withstand", headline):
        assert (tests.groupby("policy")["accounts"].min().reindex(fit) <= FEARED).all()

    aims = [
        ("promote", "lists", "put a", quality["hit_rate"]),
        ("bury", "predictions", "cut an", -quality["rmse"]),
    ]
    for goal, topic, aim, merit in aims:
        least = tests[tests["goal"] == goal].groupby("policy")["accounts"].min()
        if least.empty:
            continue
        shown = least[[deployed[1]]] if deployed else least
        ends = (f"{n:.0f}".replace("inf", f"over {LIMIT}") for n in (shown.min(), shown.max()))
        assert re.search(
            rf"(needed|and) {' to '.join(dict.fromkeys(ends))}( \w+)? to {aim}", finding
        )

        [trade] = [sentence for sentence in sentences if sentence.startswith(f"For {topic}")]
        merits = {name: (merit[name], least[name]) for name in least.index}
        for name, own in merits.items():
            beaten = any(o != own and o[0] >= own[0] and o[1] >= own[1] for o in merits.values())
            assert (name in trade) != beaten

    if len(tests):
        assert "a better attacker may need fewer" in finding
        floor = tests["certified"].min()
        assert (f"fewer than {floor:.0f} new accounts" in finding) == (floor > 1)
        assert ("No floor is proven" in finding) != (floor > 1)
