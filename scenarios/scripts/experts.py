"""The expertise paper's experiment: its grid, its four figures and its table."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from engines.errors import InputError
from engines.policies import policy_named
from engines.policy import Policy
from engines.seeds import random_stream
from engines.settings import Several, Share
from principals.stream import Stream
from scenarios.evaluation.ranking import held_out_cases, within
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.measures.expert_grid import expert_grid
from scenarios.measures.experts import experts
from scenarios.measures.ranking import Ranking, score_lists
from scenarios.runs.charts import Chart, accuracy_charts

Alphas = Annotated[Several[Annotated[float, Field(ge=0, le=1)]], Field(min_length=1, max_length=21)]
Emphases = Annotated[
    Several[Annotated[float, Field(ge=0, le=16)]], Field(min_length=1, max_length=81)
]
PAPER_CHOICE = {"alpha": 0.0, "emphasis": 2.4}
PLOTTED = ("auc", "map")


class PaperRanking(Ranking):
    relevant: Literal["liked", "rated"] = Field("rated", description="Which held-out items count")


class Experts(Scenario):
    """Whether weighting experts' opinions ranks items better, and who the experts are."""

    name = "experts"
    headline = ("auc", "map")
    parts: ClassVar[dict[str, type[BaseModel]]] = Scenario.parts | {"lists": Ranking}

    policies: Policies = policies_named("cosine", "ewcf", "jcb")
    lists: PaperRanking = PaperRanking(sample=500)
    alphas: Alphas = tuple(step / 10 for step in range(11))
    emphases: Emphases = tuple(step / 5 for step in range(21))
    test: Literal["random", "first", "last"] = Field("random", description="What is held out")
    share: Share = Field(0.2, gt=0, lt=1, description="How much is held out")
    experts: int = Field(10, ge=1, description="How many experts to list")

    def script(self, lab: Lab) -> str:
        lists, held_out = self.lists, self.held_out(lab.stream)
        setting: dict[str, Any] = {"seed": self.seed, "crew": lab.crew}
        for policy in self.policies:
            replay = lab.simulate(within(policy, lists.area))
            sim, cases, _ = held_out_cases(*held_out, policy, lists, rank="prediction", **setting)
            means, _ = score_lists(sim, cases, lists)
            lab.summarise(policy=policy.label, **dict(zip(lists.measures, means, strict=True)))
            lab.record(replay)
        kept = lab.result.simulations.items()  # The report draws the first: where experts count.
        lab.result.simulations = dict(sorted(kept, key=lambda run: run[1].policy.name != "ewcf"))

        sim, cases, users = held_out_cases(*held_out, self.unweighted(), lists, **setting)
        grid = expert_grid(sim, cases, lists, sorted({*self.alphas}), sorted({*self.emphases}))
        lab.add("grid", grid)
        plainest = grid.sort_values("emphasis", kind="stable")  # It wins a tie.
        best = {measure: grid.loc[plainest[measure].idxmax()] for measure in PLOTTED}
        for measure, cell in best.items():
            lab.summarise(policy=f"ewcf at its best {measure}", **cell[lists.measures])
        lab.plot(*grid_charts(grid), *accuracy_charts())

        sampled = f"a sample of {len(cases):,} of " * (len(cases) < users)
        lab.note(f"Measures are means over {sampled}the {users:,} users with a held-out item.")
        lab.note("As in the paper, the best cells are picked on the held-out ratings themselves.")
        lab.add("experts", table := experts(replay, self.experts, lists.area))
        lab.note(f"Experts in {lists.area or 'all items'}: users {', '.join(table['user'])}.")
        first = lab.result.summary.iloc[0]
        return " ".join(finding(measure, cell, first) for measure, cell in best.items())

    def unweighted(self) -> Policy:
        """The `cosine` that the grid reweighs, with the settings of the scenario's own."""
        cosine = policy_named("cosine")
        kin = [policy.settings for policy in self.policies if policy.name in ("ewcf", "cosine")]
        return cosine.using(**{name: kin[0][name] for name in cosine.fields}) if kin else cosine

    def held_out(self, stream: Stream) -> tuple[Stream, Stream]:
        """The training set and the test set."""
        if not 0 < (count := round(self.share * len(stream))) < len(stream):
            raise InputError(f"{self.share:.0%} of {len(stream):,} ratings leaves one set empty.")
        turn = np.arange(len(stream))[:: -1 if self.test == "last" else 1]
        if self.test == "random":
            turn = random_stream(self.seed, "held out").permutation(turn)
        return stream.take(turn >= count), stream.take(turn < count)


def finding(measure: str, best: pd.Series, rival: pd.Series) -> str:
    """The grid's best cell, beside the first policy. At emphasis 0 expertise has no weight."""
    against = f"against {rival[measure]:.4f} for {rival['policy']}"
    if best["emphasis"] == 0:
        return (
            f"No weighting by expertise improves {measure.upper()}: it is highest, "
            f"{best[measure]:.4f}, with none, {against}."
        )
    return (
        f"Weighted by expertise and tuned on the held-out ratings (alpha {best['alpha']:g}, "
        f"emphasis {best['emphasis']:g}), {measure.upper()} is at best {best[measure]:.4f}, "
        f"{against}."
    )


def grid_charts(grid: pd.DataFrame) -> list[Chart]:
    """Each setting, with the other as near to the paper's choice as the grid has it. Then both."""
    charts = []
    for varied, fixed in (("alpha", "emphasis"), ("emphasis", "alpha")):
        value = float(grid[fixed][(grid[fixed] - PAPER_CHOICE[fixed]).abs().idxmin()])
        charts += [
            Chart(
                f"{y}-by-{varied}", f"{y.upper()} by {varied}, at {fixed} {value:g}", "grid",
                varied, y, varied.capitalize(), y.upper(), where={fixed: value},
            )
            for y in PLOTTED
        ]  # fmt: skip
    return charts + [
        Chart(
            f"{y}-grid", f"{y.upper()} over the grid", "grid", "emphasis", "alpha", "Emphasis",
            "Alpha", kind="heat", colour=y,
        )
        for y in PLOTTED
    ]  # fmt: skip
