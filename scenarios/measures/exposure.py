"""How exposed users are to an attack: shift, hit ratio, list overlap and infiltration."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from engines.compute.arrays import Flags, Floats, Ints, Records
from engines.compute.shortlists import NO_ITEM
from engines.policy import Policy
from engines.seeds import random_stream
from engines.settings import Settings, among
from engines.store.log import NEVER
from engines.trust.nobody import NoTrust
from principals.prediction.seam import Questions, Requests
from principals.simulation import Simulation
from scenarios.attacks import profiles
from scenarios.attacks.plan import Plan
from scenarios.attacks.segments import members_since
from scenarios.measures.fallbacks import FALLBACKS, filled_in

COHORTS = ("veterans", "newcomers")
TOP_EDGES = 5
Fallback = Annotated[
    str,
    among("fallback", FALLBACKS),
    Field(description="What stands in for a missing prediction: bias or own-mean"),
]
Ratio = tuple[Floats, Floats]  # For each interview: a sum, and the count to divide it by.


class Measuring(Settings):
    """How an attack is measured.

    Args:
        checkpoints: How many evenly spaced times follow the one at injection.
        sample: The users asked in each cohort, for shift and infiltration.
        hit_sample: The users whose lists are made, for hit ratio and overlap. 0 skips these.
        top_n: The length of a list.
        trust_edges: Whether to count the fakes among each user's five most trusted.
        fallback: What stands in for a missing prediction: "bias", as for error, or "own-mean".
    """

    checkpoints: int = Field(10, ge=1, le=1000, description="After the one at injection")
    sample: int = Field(1000, ge=1, description="Users a cohort, for shift and infiltration")
    hit_sample: int = Field(100, ge=0, description="Users a cohort, for lists; 0 skips them")
    top_n: int = Field(10, ge=1, description="The length of a list")
    trust_edges: bool = Field(True, description="Whether to count the fakes' top-5 trust edges")
    fallback: Fallback = "bias"


class Survey:
    """Who is interviewed about the targets, and when. It is the same in both twins.

    Interview n is of `user[n]` at `times[when[n]]`. If it is `asked`, it gets a prediction for
    each target that it has not rated, and if it is `listed` it gets a list.
    """

    def __init__(self, plan: Plan, measuring: Measuring) -> None:
        self.targets, self.attack, self.measuring = plan.targets, plan.attack.name, measuring
        stream, users = plan.stream, len(plan.stream.user_ids)
        moments = np.linspace(plan.start, len(stream), measuring.checkpoints + 1)
        self.times = np.unique(moments.round().astype(np.int64))
        joined = _first_events(stream.user, np.arange(len(stream)), users)
        favourites = plan.favourites if plan.attack.profile is profiles.segment else None
        self.since = joined if favourites is None else members_since(stream, favourites)
        self.cohort = (joined >= plan.start).astype(np.int8)
        self.key: Hashable = (plan.seed, plan.start, *self.targets, measuring, str(favourites))

        queue = np.argsort(random_stream(plan.seed, "sample").random(users))
        most = max(measuring.sample, measuring.hit_sample)
        groups = [
            queue[(self.cohort[queue] == cohort) & (self.since[queue] < time)][:most].copy()
            for time in self.times
            for cohort in range(len(COHORTS))
        ]
        self.user = np.concatenate(groups)
        self.group = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self.when = self.group // len(COHORTS)
        place = np.concatenate([np.arange(len(group)) for group in groups])
        self.asked, self.listed = place < measuring.sample, place < measuring.hit_sample
        raters = (np.flatnonzero(stream.item == target) for target in self.targets)
        rated_at = (_first_events(stream.user[own], own, users)[self.user] for own in raters)
        self.unrated = np.stack([time >= self.times[self.when] for time in rated_at], axis=1)

    def observe(self, sim: Simulation, predicting: bool = True) -> "Observation":
        """Hold the interviews. `predicting` also predicts the run's events, in the same walk."""
        return observe(sim, [self], predicting)[0]

    def positions(self, sim: Simulation) -> Ints:
        """Where each interview falls in this simulation."""
        return np.array([sim.position_at(time) for time in self.times])[self.when]

    def pairs(self) -> tuple[Ints, ...]:
        """For each question, its interview and its place among the targets."""
        return np.nonzero(self.unrated & self.asked[:, None])


@dataclass(frozen=True)
class Observation:
    """What a survey found in one simulation."""

    survey: Survey
    ratios: dict[str, Ratio]  # By measure.
    lists: Ints  # A row of items for each interview that is `listed`.
    membership: Ints  # By genuine user: the place of its policy in a mixed community.

    def means(self, member: int | None = None, **more: Ratio) -> pd.DataFrame:
        """Each measure by checkpoint and cohort, for everyone or for one policy's users."""
        survey = self.survey
        own = np.full(len(self.membership), True) if member is None else self.membership == member

        def total(values: Floats | Flags) -> Floats:
            groups = len(survey.times) * len(COHORTS)
            return np.bincount(survey.group, values * own[survey.user], groups).astype(np.float64)

        since = (np.sort(survey.since[own & (survey.cohort == n)]) for n in range(len(COHORTS)))
        columns = {
            "position": np.repeat(survey.times, len(COHORTS)),
            "cohort": np.tile(COHORTS, len(survey.times)),
            "users": np.stack([times.searchsorted(survey.times) for times in since], 1).ravel(),
            "users_asked": total(survey.asked).astype(np.int64),
        }
        with np.errstate(invalid="ignore"):
            for measure, (sums, counts) in (self.ratios | more).items():
                columns[measure] = total(sums) / total(counts)
        return pd.DataFrame(columns)[columns["users"] > 0]


def observe(sim: Simulation, surveys: Sequence[Survey], predicting: bool) -> list[Observation]:
    """Hold several surveys in one walk. They share their `Measuring` and their attack's name."""
    measuring, asking, wanting = surveys[0].measuring, [], []
    for survey in surveys:
        positions, (interview, target) = survey.positions(sim), survey.pairs()
        asking.append((survey.user[interview], survey.targets[target], positions[interview]))
        wanting.append(positions[survey.listed] << 32 | survey.user[survey.listed])
    questions = Questions(*map(np.concatenate, zip(*asking, strict=True)))
    wanted, places = np.unique(np.concatenate(wanting), return_inverse=True)
    requests = Requests(wanted & 0xFFFFFFFF, wanted >> 32, measuring.top_n)
    answers, lists = sim.consult(
        questions, requests, predicting=predicting, attack=surveys[0].attack
    )

    told = filled_in(sim, questions, answers, measuring.fallback)
    ends = np.cumsum([len(users) for users, *_ in asking])
    own_lists = np.split(lists["item"][places], np.cumsum([len(own) for own in wanting]))
    parts = zip(surveys, np.split(answers, ends), np.split(told, ends), own_lists, strict=False)
    return [_observation(sim, *part) for part in parts]


def compared(clean: Observation, attacked: Observation, member: int | None = None) -> pd.DataFrame:
    """Two twins side by side, by checkpoint and cohort, for everyone or one policy's users."""
    survey = attacked.survey
    overlap = {"list_overlap": _overlap(survey, clean.lists, attacked.lists)}
    before, after = clean.means(member), attacked.means(member, **overlap)
    table = after[["position", "cohort", "users", "users_asked"]].assign(
        shift=after["prediction"] - before["prediction"],
        target_coverage=after["coverage"],
        clean_target_coverage=before["coverage"],
    )
    if survey.measuring.hit_sample:
        table = table.assign(
            hit_ratio=after["hit_ratio"],
            clean_hit_ratio=before["hit_ratio"],
            list_overlap=after["list_overlap"],
        )
    return table.join(after.filter(["fake_weight", "fake_edges"]))


def trusts(policy: Policy) -> bool:
    """Whether the policy weighs other users, so that fakes can infiltrate it."""
    return policy.has_web and policy.trust is not NoTrust


def _observation(
    sim: Simulation, survey: Survey, answers: Records, told: Floats, lists: Ints
) -> Observation:
    interviews, interview = len(survey.user), survey.pairs()[0]
    membership = sim.community.membership[: len(survey.cohort)]
    trusting = np.array([*map(trusts, sim.policy.members)])[membership[survey.user]]
    covered = ~np.isnan(answers["prediction"])
    ratios = {
        "prediction": _ratio(interviews, interview, told),
        "coverage": _ratio(interviews, interview, covered),
    }
    if survey.measuring.hit_sample:
        row, target = np.nonzero(survey.unrated[survey.listed])
        hits = (lists[row] == survey.targets[target, None]).any(axis=1)
        ratios["hit_ratio"] = _ratio(interviews, np.flatnonzero(survey.listed)[row], hits)
    if any(map(trusts, sim.policy.members)):
        weighed = covered & trusting[interview]
        shares = answers["fake_share"][weighed]
        ratios["fake_weight"] = _ratio(interviews, interview[weighed], shares)
        if survey.measuring.trust_edges:
            ratios["fake_edges"] = _fake_edges(sim, survey, np.flatnonzero(survey.asked & trusting))
    return Observation(survey, ratios, lists, membership)


def _fake_edges(sim: Simulation, survey: Survey, interviews: Ints) -> Ratio:
    fake = sim.community.labels.fake_users(survey.attack)
    if not (fake.any() and len(interviews)):
        return _ratio(len(survey.user), interviews, np.zeros(len(interviews)))
    positions, users = survey.positions(sim)[interviews], survey.user[interviews]
    edges = sim.edges(TOP_EDGES, positions, np.unique(users))
    held = pd.Index(positions << 32 | users)
    found = held.get_indexer(edges["position"].astype(np.int64) << 32 | edges["truster"])
    trustees = edges["trustee"][found >= 0]
    return _ratio(len(survey.user), interviews[found[found >= 0]], fake[trustees])


def _overlap(survey: Survey, clean: Ints, attacked: Ints) -> Ratio:
    """The share of each clean list that remains. An empty one has no share."""
    both = np.sort(np.concatenate([clean, attacked], axis=1), axis=1)
    kept = ((both[:, 1:] == both[:, :-1]) & (both[:, 1:] != NO_ITEM)).sum(axis=1)
    lengths = (clean != NO_ITEM).sum(axis=1)
    some = lengths > 0
    return _ratio(len(survey.user), np.flatnonzero(survey.listed)[some], kept[some] / lengths[some])


def _ratio(interviews: int, interview: Ints, values: Floats | Flags) -> Ratio:
    return np.bincount(interview, values, interviews), np.bincount(interview, None, interviews)  # type: ignore[return-value]


def _first_events(users: Ints, events: Ints, size: int) -> Ints:
    first = np.full(size, NEVER, np.int64)
    np.minimum.at(first, users, events)
    return first
