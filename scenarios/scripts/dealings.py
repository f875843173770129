"""Ask before each recorded dealing: would this policy have warned me?"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from engines.errors import InputError
from engines.policy import Policy
from principals.queries.decisions import Terms
from scenarios.framework.lab import Lab
from scenarios.framework.policies import draws
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.measures.accuracy import window_ends
from scenarios.measures.decisions import calibration, decision_measures
from scenarios.runs.charts import Chart, over_time

OUTCOMES = {"losses_avoided": "Bad dealings", "good_deals_refused": "Good dealings"}
# Neither sign is about the partner's past, so the finding says what is left without them.
WITHOUT = {
    "without own record": {"own_record": False},
    "on partner's record alone": {"own_record": False, "reply": False},
}


class Dealings(Scenario):
    """Which bad dealings a policy would have refused, and which good ones."""

    name = "dealings"
    headline = ("payoff", "auc", "average_precision")

    data: Annotated[Any, *Scenario.model_fields["data"].metadata] = "bitcoin-otc"
    policies: Policies = policies_named("wary", "beta-reputation", "calibrated", "trust")
    windows: int = Field(20, ge=1, le=100_000, description="Points on the timeline")
    below: float | None = Field(
        None, description="A rating under this is a loss. By default, mid-scale"
    )
    stake: float = Field(3.0, gt=0, description="What a loss costs, where a good deal gains 1")

    def script(self, lab: Lab) -> str:
        terms = Terms.of(lab.stream.scale, self.below, self.stake)
        lost = lab.stream.rating < terms.below
        if lost.all() or not lost.any():
            raise InputError(
                f"{'Every' if lost.all() else 'No'} rating is under {terms.below:g}, "
                "so there is nothing to tell apart: set `below`."
            )
        for policy in self.compared():
            self.score(lab, policy, terms)
        lab.plot(*charts(terms))
        lab.note(
            "Only dealings that took place are scored, and a refusal changes nothing: its rating "
            "is learnt from all the same."
        )
        return self.finding(lab.result.summary.set_index("policy"), terms, int(lost.sum()))

    def draws(self) -> bool:
        return any(map(draws, self.policies))

    def compared(self) -> Iterator[Policy]:
        for policy in self.policies:
            yield policy
            if policy is self.policies[0] and policy.settings.get("own_record"):
                for words, settings in WITHOUT.items():
                    yield policy.using(**settings).labelled(f"{policy.label} {words}")

    def score(self, lab: Lab, policy: Policy, terms: Terms) -> None:
        sim, label = lab.simulate(policy), policy.label
        if policy in self.policies:
            lab.keep(sim)
        frame = sim.decisions(*terms)[sim.genuine()]
        risk, act = frame["risk"].to_numpy(), frame["act"].to_numpy()
        lost = frame["rating"].to_numpy() < terms.below

        def measures(part: slice) -> dict[str, Any]:
            return decision_measures(risk[part], act[part], lost[part], terms.stake)

        overall, later = measures(slice(None)), measures(slice(len(risk) // 2, None))
        late = {f"second_half_{name}": later[name] for name in ("auc", "average_precision")}
        lab.summarise(policy=label, **overall, **late)
        bounds = np.append(0, window_ends(len(risk), self.windows))
        windows = [{"position": b, **measures(slice(a, b))} for a, b in pairwise(bounds)]
        timeline = pd.DataFrame(windows)
        lab.add("timeline", timeline, policy=label)
        lab.add("calibration", calibration(risk, lost), policy=label)
        refused = {"outcome": OUTCOMES.values(), "refused": [overall[name] for name in OUTCOMES]}
        lab.add("refusals", pd.DataFrame(refused), policy=label)

        yardsticks = {"always acting": "payoff_always", "hindsight": "payoff_hindsight"}
        lines = {label: "payoff"} | (yardsticks if policy is self.policies[-1] else {})
        for name, column in lines.items():
            total = (timeline[column] * np.diff(bounds)).cumsum()
            lab.add("payoffs", timeline[["position"]].assign(total=total), policy=name)

    def finding(self, summary: pd.DataFrame, terms: Terms, losses: int) -> str:
        label = summary.loc[[policy.label for policy in self.policies], "payoff"].idxmax()
        best = summary.loc[label]
        finding = (
            f"Knowing only earlier ratings, {label} would have refused "
            f"{best['losses_avoided']:.0%} of the {losses:,} dealings that were rated under "
            f"{terms.below:g}, and {best['good_deals_refused']:.1%} of the rest. Where a good deal "
            f"gains 1 and a bad one costs {terms.stake:g}, that earns {best['payoff']:.2f} a "
            f"dealing, against {best['payoff_always']:.2f} for never refusing."
        )
        if (alone := f"{label} on partner's record alone") in summary.index:
            finding += (
                " From the partner's record alone it would have refused "
                f"{summary.loc[alone, 'losses_avoided']:.0%} of the bad ones, and "
                f"{summary.loc[alone, 'good_deals_refused']:.1%} of the rest."
            )
        return finding


def charts(terms: Terms) -> list[Chart]:
    rule = f"A dealing is bad if it was rated under {terms.below:g}."
    return [
        Chart(
            "refusals", "Dealings that would have been refused", "refusals", "policy", "refused",
            "Policy", "Refused", kind="bar", colour="outcome", percent=True,
            caption=f"{rule} A policy refuses from a risk of {terms.limit:.0%} up.",
        ),
        over_time("payoff", "Payoff so far", "payoffs", "total", "Gains less losses"),
        Chart(
            "calibration", "Calibration", "calibration", "risk", "losses", "Forecast risk",
            "Dealings that were bad", colour="policy", percent=True, x_unit="percent",
            caption="A risk that means what it says lies on the diagonal.",
        ),
        over_time("auc", "Ranking of bad dealings", "timeline", "auc", "AUC"),
        over_time(
            "average-precision", "Average precision", "timeline", "average_precision",
            "Average precision",
        ),
    ]  # fmt: skip
