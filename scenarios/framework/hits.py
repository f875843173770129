"""Recording the next liked item's measures in a scenario, with their charts and their sentence."""

from typing import Annotated

import pandas as pd
from pydantic import Field

from engines.compute.arrays import Flags
from principals.simulation import Simulation
from scenarios.framework.by_member import members_of, split
from scenarios.framework.lab import Lab
from scenarios.measures.accuracy import window_ends
from scenarios.measures.next_liked import next_liked, wilson_interval
from scenarios.runs.charts import Chart, over_time

LikedEvents = Annotated[
    int | None, Field(ge=0, description="The most liked events to make a list for. 0: none")
]
MOST_WINDOWS = 10  # A hit rate needs hundreds of lists.


def record_hits(
    lab: Lab,
    sim: Simulation,
    liked: float | None,
    sample: int | None,
    among: Flags | None = None,
    **labels: object,
) -> dict[str, float]:
    """Add the measures over time to the table `hits`, and return those of the whole stream."""
    if sample == 0:
        return {}
    hits = next_liked(sim, liked, sample, among)
    if len(hits.times):
        table = hits.over_time(window_ends(len(lab.stream), min(lab.windows, MOST_WINDOWS)))
        lab.add("hits", table, policy=sim.policy.label, **labels)
    if hits.sampled:
        lab.note("Hit rates are from a sample of the liked events. `liked_events` sets its size.")
    askers, whole = lab.stream.user[hits.times], {"lists": len(hits.times)} | hits.measures()
    own = {member: users[askers] for member, users in members_of(sim)}
    return split(whole, {m: {"lists": sum(mine)} | hits.measures(mine) for m, mine in own.items()})


def hit_charts(lab: Lab, **style: object) -> list[Chart]:
    if "hits" not in lab.result.tables:
        return []
    lists = "Of the top 10s made just before liked events."
    charts = {
        "hit_rate": ("Hit rate", "Top 10s with the item liked next", "With 95% intervals."),
        "hit_ndcg": ("nDCG of the next liked item", "nDCG", lists),
        "catalogue_coverage": ("Catalogue coverage", "Items that are in some list", lists),
        "median_raters": ("How well known the listed items are", "Median raters", lists),
    }
    return [
        over_time(
            y.replace("_", "-"), title, "hits", y, label, caption=caption,
            percent=y in ("hit_rate", "catalogue_coverage"), **style,
        )
        for y, (title, label, caption) in charts.items()
    ]  # fmt: skip


def on_hits(rows: pd.DataFrame, whose: str = "A user's top 10") -> str:
    """A sentence on the hit rates in these rows of a summary, if they have any."""
    if "hit_rate" not in rows or not rows["lists"].any():
        return ""
    rates = []
    for policy, rate, lists in rows[["policy", "hit_rate", "lists"]].itertuples(index=False):
        low, high = wilson_interval(rate, lists)
        rates.append(f"{rate:.1%} ({low:.1%} to {high:.1%}) under {policy}")
    return f" {whose} has the item that it likes next at a rate of {', '.join(rates)}."
