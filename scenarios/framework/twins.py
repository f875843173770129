"""An attacked run beside its clean twin: the same stream without the fake events."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import pandas as pd

from engines.policy import Policy
from principals.simulation import Intervention, Simulation
from scenarios.attacks.attack import Attack
from scenarios.attacks.plan import Plan
from scenarios.attacks.refitting import Refitting
from scenarios.framework.lab import Accuracy, Lab
from scenarios.measures.exposure import (
    COHORTS,
    Measuring,
    Observation,
    Survey,
    compared,
    observe,
    trusts,
)

AT_THE_END = ("shift", "hit_ratio", "clean_hit_ratio", "list_overlap", "fake_weight", "fake_edges")


class Twins(NamedTuple):
    """An attacked run, its clean twin, and how they differ."""

    attacked: Simulation
    clean: Simulation | None  # None if its measurements were remembered.
    clean_accuracy: Accuracy
    exposure: pd.DataFrame  # By attack, checkpoint and cohort.
    members: dict[str, pd.DataFrame]  # The same for each policy of a mixed community, by label.


def run_twins(
    lab: Lab,
    policy: Policy,
    attacks: Sequence[Attack],
    measuring: Measuring,
    both: Sequence[Intervention] = (),
) -> Twins:
    """Run the attacks under a policy, and measure each against the run without it.

    Args:
        lab: The scenario's lab.
        policy: Everyone's policy, or a mixture.
        attacks: They happen together. Of several, each is credited with what it adds to the
            others, and `joint_shift` is what all of them do to its targets.
        measuring: Who is asked, and how often.
        both: Interventions that happen in every twin. Their reprs must tell them apart.
    """
    surveys, times = [], list[int]()
    for attack in attacks:
        surveys.append(Survey(plan := Plan(attack, lab.stream, lab.seed), measuring))
        times += plan.injections
    refitting = Refitting.beside(policy, times)
    attacked = lab.simulate(policy, *attacks, *both)
    which = repr((policy, refitting, both))  # A sweep runs this clean twin once, if at all.
    twin = cache(lambda: lab.simulate(policy, refitting, *both))

    def unattacked() -> list[Observation]:
        return observe(twin(), surveys, predicting=True)

    keys = tuple(survey.key for survey in surveys)
    members = dict(enumerate(policy.members)) if len(policy.members) > 1 else {}
    tables: dict[int | None, list[pd.DataFrame]] = {member: [] for member in (None, *members)}
    for attack, survey, clean in zip(
        attacks, surveys, lab.remembered((which, keys), unattacked), strict=True
    ):
        after, before = survey.observe(attacked), clean
        if others := [other for other in attacks if other is not attack]:
            before = survey.observe(
                lab.simulate(policy, *others, refitting, *both), predicting=False
            )
        for member, own in tables.items():
            table = compared(before, after, member).assign(attack=attack.name)
            if others:
                table["joint_shift"] = compared(clean, after, member)["shift"]
            own.append(table)
    exposure, *split = (pd.concat(own, ignore_index=True) for own in tables.values())
    note_sampling(lab, exposure, measuring)
    for label in (each.label for each in policy.members if not trusts(each)):
        lab.note(f"{label} has no web of trust, so it has no figures for infiltration.")
    clean_accuracy = lab.remembered(which, lambda: lab.accuracy(twin()))
    by_label = {member.label: own for member, own in zip(members.values(), split, strict=True)}
    made = twin() if twin.cache_info().currsize else None
    return Twins(attacked, made, clean_accuracy, exposure, by_label)


def note_sampling(lab: Lab, exposure: pd.DataFrame, measuring: Measuring) -> None:
    samples = {"Predictions": measuring.sample, "Lists": measuring.hit_sample}
    for measures, sample in samples.items():
        if 0 < sample < exposure["users"].max():
            lab.note(f"{measures} are sampled: {sample:,} users a cohort.")


def worst(shifts: pd.Series) -> float:
    """The shift that is largest in size, with its sign. NaN if there is none."""
    return float(max(shifts.dropna(), key=abs, default=float("nan")))


def exposure_summary(exposure: pd.DataFrame) -> dict[str, float]:
    """One attack's exposure in a row: at injection, at the end, and at its worst."""
    ends = exposure["position"].agg(["min", "max"])
    first, last = (
        exposure[exposure["position"] == end].set_index("cohort").reindex(COHORTS) for end in ends
    )
    row = {"veterans_shift_at_injection": first.loc["veterans", "shift"]}
    for measure in last.filter(AT_THE_END):
        row |= {f"{cohort}_{measure}": last.loc[cohort, measure] for cohort in COHORTS}
    for cohort in COHORTS:
        row[f"{cohort}_worst_shift"] = worst(exposure["shift"][exposure["cohort"] == cohort])
    row["worst_shift"] = worst(exposure["shift"])
    return {name: float(value) for name, value in row.items()}
