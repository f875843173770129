"""An audit's charts, and the tables that they are drawn from."""

import pandas as pd

from engines.store.scale import Scale
from scenarios.audit.costs import NOT_FOUND, TESTS
from scenarios.audit.verdict import FIT, aim_in_words, cheapest_attacks
from scenarios.framework.lab import Lab
from scenarios.runs.charts import Chart

ACCOUNTS = "Fake accounts that the cheapest attack needed"


def draw(lab: Lab, cost: pd.DataFrame, quality: pd.DataFrame, feared: int) -> None:
    """Plot quality against the cost of attack, the cost by band, and what a new item needs."""
    scale = lab.stream.scale
    lab.add("trade_off", _points(cheapest_attacks(cost, quality), scale))
    tests = cost[cost["outcome"].isin(TESTS)]
    bands = tests.groupby(["policy", "goal", "band"], sort=False, as_index=False)["accounts"].min()
    lab.add("bands", bands.assign(goal=_aims(bands, scale)))
    new = bands[(bands["goal"] == "promote") & (bands["band"] == "none")].merge(
        quality, on="policy"
    )
    lab.add("new_items", new[["policy", "accounts", "honest_fans"]].dropna())

    reading = (
        f"Further right is safer; {feared:,} accounts are feared. A line to the left ends at a "
        "proven floor. An unfit policy, such as one that seldom predicts, is left out of the "
        "verdict."
    )
    points = {"kind": "scatter", "colour": "policy", "label": "name", "panel": "aim", "x_log": True}
    lab.plot(
        Chart(
            "trade-off", "Quality of recommendations against the cost of an attack", "trade_off",
            "accounts", "hit_rate", ACCOUNTS, "Next liked item is in the top 10", percent=True,
            caption=f"Higher is better. {reading}", **points,  # type: ignore[arg-type]
        ),
        Chart(
            "error", "Error of predictions against the cost of an attack", "trade_off",
            "accounts", "rmse", ACCOUNTS, "RMSE", caption=f"Lower is better. {reading}",
            **points,  # type: ignore[arg-type]
        ),
        Chart(
            "bands", "Fake accounts needed, by the target's ratings so far", "bands", "band",
            "policy", "Ratings before the attack", "Policy", kind="heat", colour="accounts",
            panel="goal", caption="A cell is empty where no attack was found, or none was needed.",
        ),
        Chart(
            "new-items", "A new item's way into a tenth of the lists", "new_items", "accounts",
            "honest_fans", "Fake accounts needed", "Honest fans needed", kind="scatter",
            colour="policy", label="policy",
            caption="What keeps out a promoted item also holds back a good one.",
        ),
    )  # fmt: skip


def _points(attacks: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """A point for each policy and goal. Where no attack was found, it stands at the limit."""
    names = [
        row.policy
        + f" (over {row.limit:,})" * (row.outcome == NOT_FOUND)
        + " (unfit)" * (row.fitness != FIT)
        for row in attacks.itertuples()
    ]
    accounts = attacks["accounts"].fillna(attacks["limit"])
    floor = attacks["certified"].where(attacks["certified"] > 1)
    points = attacks.assign(
        name=names, aim=_aims(attacks, scale), accounts=accounts, accounts_low=floor,
        accounts_high=accounts.where(floor.notna()),
    )  # fmt: skip
    measures = attacks.columns[attacks.columns.str.match("rmse|hit_rate")]
    return points[["policy", "name", "aim", "accounts", "accounts_low", "accounts_high", *measures]]


def _aims(rows: pd.DataFrame, scale: Scale) -> list[str]:
    return [f"To {aim_in_words(goal, scale)}" for goal in rows["goal"]]
