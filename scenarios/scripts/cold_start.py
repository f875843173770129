"""Hold back some users, or items, and let them arrive together with empty profiles."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from engines.compute.arrays import Flags
from engines.errors import InputError
from engines.ledgers.likes import Liked
from engines.seeds import random_stream
from engines.settings import Share
from principals.moments import Time, events_before
from principals.stream import Stream
from scenarios.evaluation.ranking import liking
from scenarios.framework.hits import LikedEvents, hit_charts, on_hits, record_hits
from scenarios.framework.lab import Lab
from scenarios.framework.scenario import Policies, Scenario, policies_named
from scenarios.measures.growth import (
    beside_item_mean,
    by_profile_size,
    is_ahead,
    item_means,
    profile_sizes,
    ratings_needed,
)
from scenarios.runs.charts import Chart, accuracy_charts
from scenarios.runs.notation import counted


class ColdStart(Scenario):
    """How many ratings newcomers need before they are served well."""

    name = "cold-start"

    policies: Policies = policies_named("trust", "pearson", "calibrated")
    held: Literal["users", "items"] = Field("users", description="What is held back")
    share: Share = Field(0.2, gt=0, lt=1, description="How many of them")
    at: Time = Field(0.5, description="When they arrive")
    largest_profile: int = Field(50, ge=1, le=100_000, description="The last size recorded")
    liked: Liked = None
    liked_events: LikedEvents = None

    def script(self, lab: Lab) -> str:
        lab.stream, new, arrival = self.delayed(lab.stream)
        lab.mark(arrival, f"new {self.held} arrive")
        if self.held == "users":
            lab.result.held_back = np.unique(lab.stream.user[new])
        sizes, means = profile_sizes(lab.stream, self.held), item_means(lab.stream)
        for policy in self.policies:
            sim = lab.simulate(liking(policy, self.liked))
            lab.keep(sim)
            evidence = (lab.predictions(sim), lab.yardstick())
            for cohort, among in (("newcomers", new), ("the rest", ~new)):
                labels = {"policy": policy.label, "cohort": cohort}
                small = among & (sizes <= self.largest_profile)
                growth = by_profile_size(lab.stream, *evidence, sizes, means, small)
                timeline, overall = lab.accuracy(sim, among)
                lab.add("timeline", timeline, **labels)
                lab.add("growth", growth, **labels)
                lab.add("errors", beside_item_mean(growth), **labels)
                hits = record_hits(lab, sim, self.liked, self.liked_events, among, cohort=cohort)
                lab.summarise(**labels, **overall, **ratings_needed(growth), **hits)
        lab.plot(*growth_charts(self.held), *accuracy_charts(dash="cohort"))
        lab.plot(*hit_charts(lab, panel="cohort"))
        newcomers = lab.result.tables["growth"].query("cohort == 'newcomers'")
        by_policy = newcomers.groupby("policy", sort=False)
        found = " ".join(self.finding(str(policy), growth) for policy, growth in by_policy)
        whose = "A new user's top 10" if self.held == "users" else "Of new items, a user's top 10"
        return found + on_hits(lab.result.summary.query("cohort == 'newcomers'"), whose)

    def delayed(self, stream: Stream) -> tuple[Stream, Flags, int]:
        """The new stream, which of its events are the newcomers', and when they arrive.

        Each newcomer keeps its own order of ratings, spread evenly over the rest of the stream.
        """
        owner = stream.user if self.held == "users" else stream.item
        count = int(owner.max()) + 1
        if not 0 < (chosen := round(self.share * count)) < count:
            raise InputError(f"{self.share:.0%} of {count:,} {self.held} leaves one cohort empty.")
        held = np.isin(owner, random_stream(self.seed, "cold-start").permutation(count)[:chosen])
        at = events_before(self.at, stream)
        own = pd.Series(owner).groupby(owner)
        progress = np.asarray(own.cumcount() / own.transform("size"))
        due = np.where(held, at - 0.5 + progress * (len(stream) - at), np.arange(len(stream)))
        order = np.argsort(due, kind="stable")
        timestamp = stream.timestamp[np.minimum(np.ceil(due[order]), len(stream) - 1).astype(int)]
        delayed = replace(stream.take(order), timestamp=timestamp)
        return delayed, held[order], int((~held[:at]).sum())

    def finding(self, policy: str, growth: pd.DataFrame) -> str:
        """What the newcomers' rows of the table `growth` say of one policy."""
        cover, beat = ratings_needed(growth).values()
        largest, ahead = growth["profile_size"].max(), is_ahead(growth).sum()

        def holding(size: float) -> str:
            most = counted(largest, "rating")
            return (
                f"from {size:.0f} to {most}" if size < largest else f"at {most}, the most recorded"
            )

        if math.isnan(cover):
            coverage = f"have under 90% coverage {holding(largest)},"
        else:
            coverage = f"keep 90% coverage {holding(cover)},"
        error = f"beat the item mean at {ahead} of {len(growth)} profile sizes"
        if beat < largest:
            error += f", staying ahead {holding(beat)}"
        elif ahead:
            error += ", including the largest" if beat == largest else ", but not at the largest"
        return f"Under {policy}, new {self.held} {coverage} and {error}."


def growth_charts(held: str) -> list[Chart]:
    size = f"Ratings in the {held[:-1]}'s profile"
    return [
        Chart(
            "mae-by-profile-size", "Error by profile size", "errors", "profile_size", "mae", size,
            "MAE", colour="policy", dash="predictor", panel="cohort",
            caption="The item mean is scored on the events that a policy covers.",
        ),
        Chart(
            "coverage-by-profile-size", "Coverage by profile size", "growth", "profile_size",
            "coverage", size, "Coverage", colour="policy", panel="cohort", percent=True,
        ),
    ]  # fmt: skip
