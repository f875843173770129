"""Let honest principals and cheats trade, and score trust against the truth."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PrivateAttr

from engines.errors import InputError
from engines.policy import Policy
from engines.settings import Share, among
from principals.behaviour import Behaviour
from principals.market import HONEST, Market, Rules
from principals.prediction.crew import Crew
from principals.stream import MOST_EVENTS, Stream
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario
from scenarios.market.behaviours import BEHAVIOURS
from scenarios.market.measures import accounts, by_round, newcomer_sales, profit_column
from scenarios.runs.charts import Chart
from scenarios.runs.result import Result

UNCALIBRATED = {"name": "beta-reputation", "beta": 0.8, "calibrate": False}
RECORDED = ("data", "reading", "synthetic", "arrivals", "checksum")  # Settings of recorded ratings.


class MarketScenario(Scenario, Rules):
    """What honest traders earn, and cheats take, when everyone picks partners by trust."""

    name = "market"
    headline = ("honest_payoff", "on_off_profit", "whitewasher_profit", "newcomer_sales")

    policies: Policies = Field(
        (UNCALIBRATED | {"memory": 1}, UNCALIBRATED | {"memory": 0.7}, "wary"),
        validate_default=True,
    )
    windows: int = Field(20, ge=1, le=100_000, description="Points on the timeline")
    principals: int = Field(200, ge=2, le=1_000_000, description="How many trade")
    behaviours: dict[Annotated[str, among("behaviour", BEHAVIOURS)], Share] = Field(
        {"liar": 0.05, "on-off": 0.1, "whitewasher": 0.05, "colluders": 0.05},
        description="The share of principals with each. The rest are honest",
    )
    _first: list[Market] = PrivateAttr([])  # From `run` to `script`, so that it trades once.
    _chosen: dict[str, Behaviour] = PrivateAttr({})  # A worker may not have them registered.

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if HONEST in self.behaviours:
            raise InputError("Give shares for the other behaviours: the rest are honest.")
        if min(self.counts().values()) < 0 or not self.counts()[HONEST]:
            raise InputError(
                "The shares of `behaviours` are from 0 up and must leave someone honest, unlike "
                f"{self.behaviours} of {self.principals:,} principals."
            )
        if self.principals * self.rounds * self.offers > MOST_EVENTS:
            raise InputError(f"principals x rounds x offers can be at most {MOST_EVENTS:,}.")
        self._chosen = {kind: BEHAVIOURS[kind] for kind in self.counts()}

    def counts(self) -> dict[str, int]:
        """How many principals have each behaviour. Any share above 0 gets at least one."""
        others = {
            kind: max(round(min(share, 1) * self.principals), 1) if share > 0 else -1
            for kind, share in self.behaviours.items()
            if share
        }
        return {HONEST: self.principals - sum(others.values())} | others

    def unused(self) -> dict[str, str]:
        needs = {"patience": "on-off", "lie": "liar"}
        absent = {name: kind for name, kind in needs.items() if kind not in self.counts()}
        reasons = {name: f"without the behaviour {kind}" for name, kind in absent.items()}
        return reasons | dict.fromkeys(RECORDED, "in a market, which makes its own ratings")

    def trade(self, policy: Policy) -> Market:
        """The market after its last round, with everyone under this policy."""
        cast = [(kind, self._chosen[kind]) for kind, n in self.counts().items() for _ in range(n)]
        return Market(cast, policy, self, self.seed).run()

    def stream(self) -> Stream:
        """The ratings that are given under the first policy."""
        return self.trade(self.policies[0]).stream()

    def run(
        self, crew: Crew | None = None, stream: Stream | None = None, *more: Any, **options: Any
    ) -> Result:
        self._first = [self.trade(self.policies[0])]
        return super().run(crew, self._first[0].stream(), *more, **options)

    def resolved(self, stream: Stream) -> dict[str, Any]:
        return super().resolved(stream) | {"synthetic": None, "checksum": None}

    def script(self, lab: Lab) -> str:
        for policy in self.policies:
            first = policy is self.policies[0]
            self.record(lab, self._first.pop() if first else self.trade(policy))
        # Behaviours that never cheat, such as liar, have no profit to show.
        earnings = lab.result.tables["earnings"]
        cheats = earnings.query("behaviour != @HONEST and earned > 0")["behaviour"].unique()
        lab.result.tables["earnings"] = earnings[earnings["behaviour"].isin([HONEST, *cheats])]
        lab.plot(*charts(list(cheats)))
        if len(self.policies) > 1:
            lab.note("Each policy has its own market. The ratings counted are the first one's.")
        lab.note("Markets vary with the seed: sweep over seeds before trusting a small difference.")
        return self.finding(lab.result.tables["earnings"], lab.result.summary)

    def record(self, lab: Lab, market: Market) -> None:
        label, rounds = market.sim.policy.label, by_round(market)
        lab.result.simulations[label, ""] = market.sim
        means = rounds.drop(columns=["round", "deals"]).mean()
        deals = int(rounds["deals"].sum())
        lab.summarise(policy=label, **means, newcomer_sales=newcomer_sales(market), deals=deals)
        windows = rounds.groupby(np.arange(self.rounds) * self.windows // self.rounds)
        ends = dict.fromkeys(rounds, "mean") | {"round": "max", "deals": "sum"}
        lab.add("timeline", windows.agg(ends), policy=label)
        lab.add("accounts", accounts(market), policy=label)
        columns = {kind: profit_column(kind) for kind in self.counts()} | {HONEST: "honest_payoff"}
        earned = {"behaviour": list(columns), "earned": means[list(columns.values())].to_numpy()}
        lab.add("earnings", pd.DataFrame(earned), policy=label)

    def finding(self, earnings: pd.DataFrame, summary: pd.DataFrame) -> str:
        best = summary.loc[summary["honest_payoff"].idxmax()]
        most = "the most, " * (len(summary) > 1)
        finding = (
            f"Choosing partners with {best['policy']}, honest traders earned {most}"
            f"{best['honest_payoff']:.2f} a round"
        )
        cheats = earnings[
            (earnings["policy"] == best["policy"]) & (earnings["behaviour"] != HONEST)
        ]
        if cheats["earned"].max() > 0:
            worst = cheats.loc[cheats["earned"].idxmax()]
            finding += (
                f", while the most successful cheats ({worst['behaviour']}) each took "
                f"{worst['earned']:.2f}"
            )
        return (
            f"{finding}. A good deal gains 1 and a bad one costs {self.stake:g}; buying from "
            f"anyone in that market would have earned {best['blind_payoff']:.2f}."
        )


def charts(kinds: list[str]) -> list[Chart]:
    def by_rounds(y: str, title: str, label: str, caption: str = "") -> Chart:
        name = y.replace("_", "-")
        return Chart(
            name, title, "timeline", "round", y, "Round", label, colour="policy", caption=caption
        )

    return [
        Chart(
            "earnings", "What one trader gains in a round", "earnings", "behaviour", "earned",
            "Behaviour", "Gain in a round", kind="bar", colour="policy",
            caption="For the honest, good purchases less bad ones. For cheats, the stakes taken.",
        ),
        by_rounds("honest_payoff", "Honest traders' payoff", "Payoff in a round"),
        by_rounds(
            "trust_correlation", "Trust against the truth", "Rank correlation",
            "Between the risks that honest buyers saw and the true chances of a loss.",
        ),
        *(by_rounds(profit_column(kind), f"Profit: {kind}", "Taken in a round") for kind in kinds),
    ]  # fmt: skip
