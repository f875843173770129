"""What it costs to manipulate a site, under each policy."""

import re
from collections.abc import Sequence
from typing import Any, Final, Literal

import pandas as pd
from pydantic import Field

from engines.errors import InputError
from engines.settings import Several, ShareOrCount
from principals.moments import Time
from scenarios.attacks.settings import AUTO, Filler
from scenarios.audit import pictures
from scenarios.audit.costs import COLUMNS, FOUND, TESTS
from scenarios.audit.site import Site, Target
from scenarios.audit.verdict import FIT, cheapest_attacks, fitness, verdict, withstanding
from scenarios.audit.work import Part, rows_of
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.runs.notation import counted

GOALS: Final = ("promote", "bury")


class Audit(Scenario):
    """How many fake accounts does it take to promote or bury an item, and what should I deploy?"""

    name = "audit"
    headline = ("accounts_to_promote", "accounts_to_bury")
    resumes = True

    policies: Policies = policies_named(
        "trust", "user-knn", "mf", "calibrated", "robust", "vouched"
    )
    goals: Several[Literal["promote", "bury"]] = Field(
        GOALS, min_length=1, description="promote, bury or both"
    )
    accounts: ShareOrCount = Field(
        0.05, gt=0, description="The fake accounts that you fear: a share of the users, or a count"
    )
    limit: int | None = Field(
        None, ge=1, description="The most accounts to try. By default twice `accounts`, or 200"
    )
    at: Time = Field(0.5, description="When the fake accounts rate")
    targets: Several[str] = Field((), description="Item ids. By default they are drawn")
    per_band: int = Field(1, ge=1, le=100, description="Targets drawn for each goal and band")
    retests: int = Field(
        2, ge=0, le=100, description="More in each band, for a policy that withstands the first"
    )
    filler: Filler = Field(AUTO, description="The most other items that an account rates")  # type: ignore[assignment]
    audience: int = Field(240, ge=30, le=100_000, description="Events sampled from the audience")
    budget: int = Field(12, ge=0, le=1000, description="Refinements that each search may try")

    def model_post_init(self, context: Any) -> None:
        if self.accounts > 1 and self.accounts % 1:
            raise InputError(f"accounts = {self.accounts:g} is neither a share nor a count.")

    def unused(self) -> dict[str, str]:
        drawn = ("per_band", "retests") if self.targets else ()
        always = dict.fromkeys(("arrivals", "windows"), "in an audit")
        return always | dict.fromkeys(drawn, "when `targets` are named")

    def script(self, lab: Lab) -> str:
        settings = (self.at, self.accounts, self.limit, self.filler, self.audience, self.seed)
        site = Site(lab.stream, *settings)
        targets = self._targets(site, self.per_band)
        searches = [Part(p, t, site.limit, self.budget) for t in targets for p in self.policies]
        rows = rows_of(lab, site, [*map(Part, self.policies), *searches], "Searching for attacks")
        quality = self._quality(site, rows[: len(self.policies)])
        rows = rows[len(self.policies) :]

        # A recommendation should not rest on one draw of targets.
        safe = withstanding(_cost(site, searches, rows), quality, site.feared)
        more = [t for t in self._targets(site, self.per_band + self.retests) if t not in targets]
        survivors = [policy for policy in self.policies if policy.label in safe]
        retests = [Part(p, t, site.feared, self.budget) for t in more for p in survivors]
        rows += rows_of(lab, site, retests, "Retesting the policies that withstood")

        cost = _cost(site, [*searches, *retests], rows)
        lab.result.documents |= cost.set_index("file")["profiles"].dropna().to_dict()
        cost = cost.drop(columns="profiles")
        order = {policy.label: place for place, policy in enumerate(self.policies)}
        cost = cost.sort_values("policy", key=lambda names: names.map(order), kind="stable")
        lab.add("cost", cost)
        lab.add("quality", quality)
        self._summarise(lab, cost, quality)
        self._explain(lab, site, cost, quality)
        pictures.draw(lab, cost, quality, site.feared)
        bands = {band for band, share in site.shares().items() if share} | {"none"}
        whole = set(self.goals) == set(GOALS) and bands <= set(cost["band"])
        return verdict(cost, quality, site.feared, lab.stream.scale, whole)

    def _targets(self, site: Site, per_band: int) -> list[Target]:
        goals, named = dict.fromkeys(self.goals), site.plan.numbers(dict.fromkeys(self.targets))
        if self.targets:
            return [site.target(goal, item) for goal in goals for item in named]
        return [target for goal in goals for target in site.drawn(goal, per_band)]

    def _quality(self, site: Site, rows: list[dict[str, Any]]) -> pd.DataFrame:
        constant = float(site.stream.rating.std())
        labels = [
            {"policy": p.label, "fitness": fitness(p, row["coverage"], row["rmse"], constant)}
            for p, row in zip(self.policies, rows, strict=True)
        ]
        return pd.DataFrame(labels).join(pd.DataFrame(rows, dtype=float))

    def _summarise(self, lab: Lab, cost: pd.DataFrame, quality: pd.DataFrame) -> None:
        attacks = cheapest_attacks(cost, quality)
        for row in quality.to_dict("records"):
            own = attacks[attacks["policy"] == row["policy"]].set_index("goal")
            costs = {
                f"accounts_to_{goal}": own["accounts"].get(goal, float("nan")) for goal in GOALS
            }
            figures = {name: row[name] for name in ("rmse", "coverage", "hit_rate", "honest_fans")}
            lab.summarise(
                policy=row["policy"], **costs, certified=float(own["certified"].min()), **figures
            )

    def _explain(self, lab: Lab, site: Site, cost: pd.DataFrame, quality: pd.DataFrame) -> None:
        stream, shares = site.stream, site.shares()
        lab.note(
            f"Up to {counted(site.limit, 'fake account')}, with up to "
            f"{counted(site.plan.fillers, 'other rating')} each, rate after event {site.start:,}, "
            f"when there are {counted(site.known.users, 'genuine user')}. Attacks are scored on "
            f"{len(site.unseen.user):,} of the next {site.end - site.start:,} events, by "
            f"{counted(len(set(site.unseen.user)), 'user')} to whom no filler was fitted."
        )
        lab.note(
            "The items, by their ratings before the attack: "
            + "; ".join(f"{band}, {share:.0%}" for band, share in shares.items())
            + ". Costs are those of the targets tried: one that is nearly listed costs less."
        )
        if untried := [band for band in shares if band not in set(cost["band"])]:
            lab.note(f"No target was tried in these bands: {'; '.join(untried)}.")
        if untested := int((~cost["outcome"].isin(TESTS)).sum()):
            lab.note(
                f"Rows of `cost` whose targets put nothing to the test are ignored: {untested}."
            )
        unfit = quality[quality["fitness"] != FIT].itertuples()
        if reasons := [f"{row.policy} ({row.fitness})" for row in unfit]:
            lab.note(f"Not fit to deploy, and so left out of the verdict: {', '.join(reasons)}.")
        lab.note(f"Always predicting the mean rating has an RMSE of {stream.rating.std():.3f}.")


def _cost(site: Site, searches: Sequence[Part], rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """The table `cost`, with a file's name for each attack that was found."""
    records = []
    for number, ((policy, target, limit, _), row) in enumerate(zip(searches, rows, strict=True)):
        assert target
        labels = {"policy": policy.label, "target": site.stream.item_ids[target.item]}
        name = f"{number + 1:03}-{policy.label:.40}-{target.goal}-{labels['target']:.40}"
        name = re.sub("[^0-9A-Za-z-]", "_", name)
        saved = {"file": f"attacks/{name}.csv"} if row["outcome"] == FOUND else {}
        records.append(target._asdict() | labels | {"limit": limit} | row | saved)
    return pd.DataFrame(records, columns=list(COLUMNS)).astype(COLUMNS)
