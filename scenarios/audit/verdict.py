"""An audit's verdict, drawn from its tables `cost` and `quality` and from nothing else."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from engines.policy import Policy
from engines.risk.popular import Popular
from engines.store.scale import Scale
from scenarios.audit.costs import FOUND, TESTS
from scenarios.framework.policies import is_control
from scenarios.runs.notation import counted, in_a_row

LEAST_COVERAGE = 0.9
FIT = "fit to deploy"


class Merit(NamedTuple):
    """The measure of quality that is set against the cost of one goal."""

    of: str
    measure: str
    sign: int  # 1 if more is better.
    words: str


MERITS = {
    "promote": Merit("lists", "hit_rate", 1, "hit rate {:.1%}"),
    "bury": Merit("predictions", "rmse", -1, "RMSE {:.3f}"),
}


def fitness(policy: Policy, coverage: float, rmse: float, constant: float) -> str:
    """`FIT`, or why the verdict must not name the policy. `constant` is the mean's RMSE."""
    if is_control(policy):
        return "a control"
    if any(issubclass(member.risk, Popular) for member in policy.members):
        return "a yardstick for lists"
    if coverage < LEAST_COVERAGE:
        return f"covers under {LEAST_COVERAGE:.0%}"
    return FIT if rmse < constant else "no better than a constant"


def cheapest_attacks(cost: pd.DataFrame, quality: pd.DataFrame) -> pd.DataFrame:
    """For each policy and goal: its cheapest row of `cost`, with its quality.

    Targets that put nothing to the test are left out. `certified` is the least over the others.
    """
    tests = cost[cost["outcome"].isin(TESTS)]
    by = ["policy", "goal"]
    tests = tests.assign(certified=tests.groupby(by)["certified"].transform("min"))
    first = tests.sort_values(["accounts", "limit"], ascending=[True, False]).drop_duplicates(by)
    return quality.merge(first.sort_index(), on="policy")


def withstanding(cost: pd.DataFrame, quality: pd.DataFrame, feared: int) -> list[str]:
    """The fit policies that were tested in each band, and that so many accounts never beat."""
    tested = cost["outcome"].isin(TESTS)
    everywhere = tested.groupby([cost["policy"], cost["goal"], cost["band"]]).any()
    beaten = cost.loc[(cost["outcome"] == FOUND) & (cost["accounts"] <= feared), "policy"]
    fit = quality.loc[quality["fitness"] == FIT, "policy"]
    return [name for name in fit if name not in set(beaten) and everywhere[name].all()]


def unbeaten(attacks: pd.DataFrame, merit: Merit) -> pd.DataFrame:
    """Of one goal's cheapest attacks, those on policies that no other beats on both counts."""
    good = (merit.sign * attacks[merit.measure]).fillna(-np.inf).to_numpy(float)
    dear = attacks["accounts"].fillna(np.inf).to_numpy(float)
    matched = (good[:, None] <= good) & (dear[:, None] <= dear)
    beaten = (matched & ~matched.T).any(axis=1)
    return attacks.iloc[[row for row in np.argsort(-good, kind="stable") if not beaten[row]]]


def verdict(
    cost: pd.DataFrame, quality: pd.DataFrame, feared: int, scale: Scale, whole: bool
) -> str:
    """The finding: what attacks cost and what to deploy, the best trades, and what is proven.

    Args:
        cost, quality: The audit's tables.
        feared: The accounts that a policy must withstand.
        scale: The rating scale.
        whole: Whether both goals were tried in every band. If not, nothing is recommended.
    """
    fit = quality[quality["fitness"] == FIT]
    if fit.empty:
        return (
            "No policy can be recommended. Each is a control or a yardstick, predicts under "
            f"{LEAST_COVERAGE:.0%} of the ratings, or predicts no better than a constant."
        )
    if (attacks := cheapest_attacks(cost, fit)).empty:
        return (
            "No policy can be recommended. No target put any to the test: each was in the "
            "lists already or out of their reach, or had no room to fall."
        )
    goals = dict(list(attacks.groupby("goal", sort=False)))
    trades = (_trade(own, MERITS[goal]) for goal, own in goals.items())
    if safe := withstanding(cost, fit, feared):
        headline = _withstood(cost, attacks[attacks["policy"].isin(safe)], feared, scale, whole)
    else:
        headline = _beaten(attacks, quality, feared, scale)
    return " ".join([headline, *trades, _proof(attacks)])


def aim_in_words(goal: str, scale: Scale) -> str:
    if goal == "promote":
        return "put a chosen item in a tenth of users' top-10 lists"
    ends = f"{scale.low:g} to {scale.high:g}"
    return f"cut an item's predicted rating by {scale.unit:.3g} on a scale of {ends}"


def _withstood(
    cost: pd.DataFrame, attacks: pd.DataFrame, feared: int, scale: Scale, whole: bool
) -> str:
    """The opening sentences, given the cheapest attacks on the policies that withstood."""
    merit = MERITS["bury" if "bury" in set(cost["goal"]) else "promote"]
    scores = merit.sign * attacks.groupby("policy", sort=False)[merit.measure].first()
    best, fear = scores.fillna(-np.inf).idxmax(), counted(feared, "fake account")
    tried = cost.loc[cost["policy"].eq(best) & cost["outcome"].isin(TESTS), "target"].nunique()
    evidence = (
        f"So few failed on the {counted(tried, 'item')} tried, and a search with more needed "
        f"{_needs(attacks[attacks['policy'] == best], scale)}."
    )
    sentences = [f"Deploy {best} if you fear up to {fear}. {evidence}"]
    if not whole:
        sentences = [
            f"The policy {best} withstood {fear} in a partial audit. {evidence}",
            "A recommendation needs both goals, on items in every band, new ones included.",
        ]
    if others := scores.index.drop(best).tolist():
        sentences.append(f"They also failed against {in_a_row(others)}, with {merit.of} no better.")
    return " ".join(sentences)


def _beaten(attacks: pd.DataFrame, quality: pd.DataFrame, feared: int, scale: Scale) -> str:
    """The opening sentences, if no fit policy withstood."""
    fear, fit = counted(feared, "fake account"), quality.loc[quality["fitness"] == FIT, "policy"]
    if not fit.isin(attacks.loc[attacks["accounts"] <= feared, "policy"]).all():
        lead = f"No policy was shown to withstand {fear}. Some targets tested nothing"
    elif len(quality) > 1:
        lead = f"No {'usable ' * (len(fit) < len(quality))}recommender withstands {fear}"
    else:
        lead = f"The policy {fit.iloc[0]} does not withstand {fear}"
    search = "Depending on the policy, a search" if len(fit) > 1 else "A search"
    return f"{lead}. {search} needed {_needs(attacks, scale)}."


def _needs(attacks: pd.DataFrame, scale: Scale) -> str:
    needs: list[str] = []
    for goal, own in attacks.groupby("goal", sort=False):
        rows = own.sort_values("accounts").iloc[[0, -1]].itertuples()
        span = " to ".join(dict.fromkeys(_accounts(row.accounts, row.limit) for row in rows))
        noun = "" if needs else " account" if span == "1" else " accounts"
        needs.append(f"{span}{noun} to {aim_in_words(goal, scale)}")
    return ", and ".join(needs)


def _trade(attacks: pd.DataFrame, merit: Merit) -> str:
    def account(row: pd.Series) -> str:
        attack = f"no attack found with up to {row['limit']:,} accounts"
        if row["outcome"] == FOUND:
            item = f"an item with {counted(row['ratings'], 'rating')}"
            attack = (
                f"it fell to {counted(int(row['accounts']), 'account')} on "
                f"{item if row['ratings'] else 'a new item'}, using {row['attack']}"
            )
        good = row[merit.measure]
        return f"{row['policy']} ({f'{merit.words.format(good)}; ' * pd.notna(good)}{attack})"

    best = in_a_row([account(row) for _, row in unbeaten(attacks, merit).iterrows()])
    if len(attacks) == 1:
        return f"For {merit.of}: {best}."
    return f"For {merit.of}, no other policy is both better and dearer to attack than {best}."


def _proof(attacks: pd.DataFrame) -> str:
    floors = [
        f"under {row.policy}, no attack with fewer than {row.certified:,.0f} new accounts can put "
        "these items in a tenth of the audience's lists"
        for row in attacks[attacks["certified"] > 1].itertuples()
    ]
    proven = f"Only this is proven: {'; '.join(floors)}." if floors else "No floor is proven."
    return (
        "These costs are the least that a search found, and a better attacker may need fewer "
        f"accounts. {proven}"
    )


def _accounts(accounts: float, limit: int) -> str:
    return f"over {limit:,}" if pd.isna(accounts) else f"{accounts:,.0f}"
