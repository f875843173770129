"""Replay the ratings, and record how good predictions and lists are over time."""

from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from principals.simulation import Simulation
from scenarios.evaluation.ranking import liking, within
from scenarios.framework.hits import LikedEvents, hit_charts, on_hits, record_hits
from scenarios.framework.lab import Lab
from scenarios.framework.policies import draws
from scenarios.framework.scenario import Scenario
from scenarios.measures.ranking import Ranking, ranking_over_time
from scenarios.runs.charts import Chart, accuracy_charts, over_time


class Replay(Scenario):
    """Accuracy, coverage and the hit rate of lists over time, with nothing interfering."""

    name = "replay"
    parts: ClassVar[dict[str, type[BaseModel]]] = Scenario.parts | {"lists": Ranking}

    liked_events: LikedEvents = None
    ranking: bool = Field(False, description="Also score users' lists by their later ratings")
    lists: Ranking = Ranking(sample=200)
    checkpoints: int = Field(9, ge=1, le=1000, description="How often lists are scored")

    def draws(self) -> bool:
        return bool(self.ranking or self.lists.area) or any(map(draws, self.policies))

    def unused(self) -> dict[str, str]:
        unused = (
            () if self.ranking or self.lists.area else ("top", "sample", "checkpoints", "relevant")
        )
        return dict.fromkeys(unused, "without ranking=true")

    def script(self, lab: Lab) -> str:
        for policy in self.policies:
            sim = lab.simulate(liking(within(policy, self.lists.area), self.lists.liked))
            accuracy = lab.record(sim)
            hits = record_hits(lab, sim, self.lists.liked, self.liked_events)
            lab.summarise(policy=policy.label, **accuracy, **hits, **self.record_ranking(lab, sim))
        lab.plot(*accuracy_charts(), *hit_charts(lab))
        if "ranking" in lab.result.tables:
            lab.plot(*ranking_charts(max(self.lists.top)))
        return on_predictions(lab.result.summary) + on_hits(lab.result.summary)

    def record_ranking(self, lab: Lab, sim: Simulation) -> dict[str, float]:
        """Record the ranking measures, if they are wanted, and return their means over time."""
        if not (self.ranking or self.lists.area):
            return {}
        times = np.linspace(0, len(lab.stream), self.checkpoints + 2)[1:-1].round().astype(int)
        table = ranking_over_time(sim, np.unique(times).tolist(), self.lists)
        if table.empty:
            lab.note("No list could be scored: no new item is relevant after a checkpoint.")
            return {}
        if (table["users_asked"] < table["users"]).any():
            lab.note(f"Ranking measures are sampled: {self.lists.sample:,} users a checkpoint.")
        lab.add("ranking", table, policy=sim.policy.label)
        return dict(table[self.lists.measures].mean())


def on_predictions(summary: pd.DataFrame) -> str:
    """A sentence on the policy with the lowest error, of those that predict anything."""
    able = summary[summary["coverage"] > 0]
    if able.empty:
        return f"{' and '.join(summary['policy'])} could predict none of these ratings."
    leaders = able[able["mae_all"] == able["mae_all"].min()]
    best, lead = leaders.iloc[0], ""
    if len(able) > 1:
        equals = f", level with {' and '.join(leaders['policy'][1:])}" * (len(leaders) > 1)
        among = " of those that predict any" * (len(able) < len(summary))
        lead = f" has the lowest error over all events{among}{equals}. It"
    return (
        f"{best['policy']}{lead} predicts {best['coverage']:.1%} of the ratings, "
        f"with a mean error of {best['mae']:.3f}."
    )


def ranking_charts(n: int) -> list[Chart]:
    titles = {
        f"precision_at_{n}": f"P@{n}",
        f"recall_at_{n}": f"Recall@{n}",
        f"ndcg_at_{n}": f"NDCG@{n}",
        "map": "MAP",
        "auc": "AUC",
    }
    caption = "The lists of the users so far, against their later ratings."
    return [
        over_time(y.replace("_", "-"), title, "ranking", y, title, caption=caption)
        for y, title in titles.items()
    ]
