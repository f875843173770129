"""Look for coordinated accounts in ratings as they are, with no attack added."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from engines.errors import InputError
from engines.settings import Several
from scenarios.data.description import date_of
from scenarios.data.labels import read_labels
from scenarios.detectors import pictures
from scenarios.detectors.detector import DETECTORS, Method
from scenarios.detectors.groups import agreed_items, groups_in
from scenarios.detectors.patterns import LEAST_ACCOUNTS, LEAST_EVIDENCE, Pattern
from scenarios.detectors.snapshot import Snapshot
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.framework.sources import FileName
from scenarios.measures.decisions import auc_and_precision
from scenarios.runs.notation import counted

MOST_NAMED = 10  # Targets in a group's row. The table `items` has them all.
GROUP_COLUMNS = {
    "group": int, "pattern": str, "evidence": float, "accounts": int, "target_count": int,
    "targets": str, "item": str, "rating": float, "others": int, "others_rating": float,
    "first": str, "last": str,
}  # fmt: skip


class Screen(Scenario):
    """Which accounts in these ratings look coordinated, on which items, and when."""

    name = "screen"
    headline = ("suspects", "groups")

    policies: Policies = policies_named("bias")
    detectors: Several[Method] = Field(
        ("lockstep",), min_length=1, description="Each scores every account. The first ranks them"
    )
    evidence: float = Field(
        LEAST_EVIDENCE, gt=0, description="A group needs: chance leaves one in 10^evidence files"
    )
    labels: FileName | None = Field(None, description="A file of known fakes, to judge the screen")
    pictures: int = Field(12, ge=0, le=100, description="How many groups are drawn")

    def draws(self) -> bool:
        return False

    def unused(self) -> dict[str, str]:
        chosen = [policy.name for policy in self.policies] != ["bias"]
        return {"policies": "in a screen, which predicts nothing"} if chosen else {}

    def script(self, lab: Lab) -> str:
        known = read_labels(self.labels, encoding=self.reading.encoding) if self.labels else None
        sim = lab.simulate("bias")
        seen = Snapshot.of(sim.community.log, sim.position)
        timed = lab.stream.source.timed and bool(np.ptp(seen.timestamp))
        ratings = sim.predictions().iloc[seen.position].reset_index(drop=True)
        found, short = groups_in(seen, timed, self.evidence)

        ratings = _with_groups(ratings, seen, found)
        items = agreed_items(ratings, lab.stream.scale.unit).astype({"item": str})
        groups, accounts = _groups(found, items, timed), self._accounts(seen, ratings)
        lab.add("groups", groups)
        lab.add("items", items.drop(columns=["first", "last"]))
        lab.add("members", accounts[accounts["group"] > 0].sort_values("group", kind="stable"))
        lab.add("accounts", accounts)
        suspects = int(groups["accounts"].sum())
        judged = {} if known is None else self._judged(accounts, known)
        lab.summarise(accounts=len(accounts), groups=len(groups), suspects=suspects, **judged)

        if not timed:
            lab.note("These ratings have no times, so a campaign on one or two items goes unseen.")
        if found:
            self._draw(lab, groups, items, ratings)
        else:
            strongest = dict.fromkeys(["bloc", "streak"] if timed else ["bloc"], 0.0)
            strongest |= {pattern.kind: pattern.evidence for pattern in reversed(short)}
            pictures.plot_near_misses(lab, strongest, self.evidence)
        return _finding(groups, len(accounts))

    def _accounts(self, seen: Snapshot, ratings: pd.DataFrame) -> pd.DataFrame:
        """Every account, with its group and each detector's score, the highest score first."""
        table = ratings.drop_duplicates("user")[["user", "group"]].astype({"user": str})
        table["ratings"] = seen.profile_sizes()
        for method in self.detectors:
            table[method] = DETECTORS[method](seen).round(12)
        return table.sort_values(self.detectors[0], ascending=False, kind="stable")

    def _judged(self, accounts: pd.DataFrame, known: dict[str, bool]) -> dict[str, float]:
        """Each detector's AUC, and the groups' precision and recall, on the labelled accounts."""
        accounts = accounts[accounts["user"].isin(known)]
        fake, grouped = accounts["user"].map(known).astype(bool), accounts["group"] > 0
        if fake.all() or not fake.any():
            raise InputError(
                f"{self.labels} labels {fake.sum():,} of these accounts as fake and "
                f"{(~fake).sum():,} as genuine. Judging the screen takes some of each."
            )
        found = {m: auc_and_precision(accounts[m], fake.to_numpy()) for m in self.detectors}
        measures = {f"{name}_auc".replace("-", "_"): own["auc"] for name, own in found.items()}
        return measures | {"precision": fake[grouped].mean(), "recall": grouped[fake].mean()}

    def _draw(
        self, lab: Lab, groups: pd.DataFrame, items: pd.DataFrame, ratings: pd.DataFrame
    ) -> None:
        pictures.plot_contrast(lab, items[(items["group"] == 1) & items["target"]])
        for row in groups.head(self.pictures).to_dict("records"):
            group = row["group"]
            deed = _what_it_did(row)
            caption = f"{row['accounts']:,} accounts {deed}. Evidence: {row['evidence']:.0f}."
            if row["pattern"] == "bloc":
                agreed = items.loc[items["group"] == group, "item"]
                pictures.plot_bloc(lab, group, ratings, agreed, caption)
            else:
                item = ratings.loc[ratings["cited"] & (ratings["group"] == group), "item"].iloc[0]
                pictures.plot_streak(lab, group, ratings, item, caption)
        clearest, charts = groups.iloc[0], lab.result.charts
        contrast = abs(clearest["rating"] - clearest["others_rating"])
        if clearest["pattern"] == "bloc" and not contrast >= lab.stream.scale.unit:
            charts[:2] = charts[1::-1]  # What stands out is who rated together, so the grid leads.
        if len(groups) > self.pictures:
            lab.note(f"The {self.pictures} clearest groups are drawn: `pictures` sets how many.")


def _with_groups(ratings: pd.DataFrame, seen: Snapshot, found: list[Pattern]) -> pd.DataFrame:
    """Mark each rating with its account's group, that group's size, and whether it is evidence."""
    group, items = np.zeros(len(seen.users), np.int64), seen.item.max() + 1
    cited: list[int] = []
    for number, pattern in enumerate(found, 1):
        group[pattern.users] = number
        cited.extend(number * items + pattern.items)
    own = group[seen.user]
    is_cited = np.isin(own * items + seen.item, cited)
    return ratings.assign(group=own, size=np.bincount(group)[own], cited=is_cited)


def _groups(found: list[Pattern], items: pd.DataFrame, timed: bool) -> pd.DataFrame:
    """A row for each group. Its ratings are of its first target, and its dates cover them all."""
    rows = []
    for pattern, (group, own) in zip(found, items[items["target"]].groupby("group"), strict=True):
        span = (own["first"].min(), own["last"].max())
        rows.append((
            group, pattern.kind, pattern.evidence, len(pattern.users), len(own),
            ", ".join(own["item"].head(MOST_NAMED)),
            *own.iloc[0][["item", "rating", "others", "others_rating"]],
            *(date_of(time) if timed else "" for time in span),
        ))  # fmt: skip
    return pd.DataFrame(rows, columns=list(GROUP_COLUMNS)).astype(GROUP_COLUMNS)


def _finding(groups: pd.DataFrame, accounts: int) -> str:
    if groups.empty:
        return (
            f"No group of {LEAST_ACCOUNTS} or more accounts looks coordinated, among the "
            f"{accounts:,} here. Fakes that are fewer, that rate much as others do, or that act "
            "slowly on one or two items may not show."
        )
    clearest = groups.to_dict("records")[0]
    rank = (
        f"They are the only such group among {accounts:,} accounts."
        if len(groups) == 1
        else f"They are the clearest of {len(groups):,} groups, which hold "
        f"{groups['accounts'].sum():,} of the {accounts:,} accounts."
    )
    return (
        f"{clearest['accounts']:,} accounts look coordinated: they {_what_it_did(clearest)}. "
        f"{rank} Check before you act: honest fans can look the same."
    )


def _what_it_did(group: dict[Any, Any]) -> str:
    """What a group did, to follow "they"."""
    others, more = group["others"], group["target_count"] - 1
    first, last = (group[end].partition("T")[0] for end in ("first", "last"))
    raters = f"{others:,} other raters" if others > 1 else "one other rater"
    clauses = [
        f"gave item {group['item']} a mean rating of {group['rating']:.1f}",
        f"where its {raters} gave {group['others_rating']:.1f}" if others else "as its only raters",
        more and f"and agreed on {counted(more, 'more item')}",
        first and (f"all on {first}" if first == last else f"from {first} to {last}"),
    ]
    return ", ".join(filter(None, clauses))
