"""A tournament's games: each policy against each attack with each seed, beside a clean twin."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from engines.policy import Policy
from principals import progress
from principals.prediction.crew import Threads
from scenarios.attacks.attack import Attack
from scenarios.attacks.plan import Plan
from scenarios.attacks.refitting import Refitting
from scenarios.framework.by_member import members_of
from scenarios.framework.lab import Accuracy, Lab
from scenarios.measures.exposure import Observation, Survey, compared, observe


class Game(NamedTuple):
    """One draw of an attack. Every policy meets the same targets, fakes and users."""

    label: str
    attack: Attack
    seed: int
    survey: Survey
    injections: list[int]


def play(
    lab: Lab, policies: Sequence[Policy], games: Sequence[Game]
) -> tuple[pd.DataFrame, dict[str, Accuracy]]:
    """The exposure in every game, and each policy's accuracy when nobody attacks."""
    crew, one_thread = lab.crew or Threads(), copy(lab)
    one_thread.crew = Threads(1)  # The jobs keep the crew busy.
    lab.yardstick()  # Once, before the jobs share it.
    jobs = {key: job for policy in policies for key, job in _jobs(policy, games)}
    keys, done = list(jobs), {}
    progress.report("Playing attacks", 0, len(jobs))
    for index, result in crew.work(_quietly, one_thread, list(jobs.values())):
        done[keys[index]] = result
        progress.report("Playing attacks", len(done), len(jobs))

    tables, errors = [], dict[str, Accuracy]()
    for policy in policies:
        for game in games:
            twin = done[policy.label, Refitting.beside(policy, game.injections)][game.survey.key]
            after = done[policy.label, game.seed][game.label]
            for contender, member in contenders(policy).items():
                labels = {"policy": contender, "attack": game.label, "seed": game.seed}
                table = compared(twin, after, member)
                tables.append(table.assign(**labels)[[*labels, *table]])
        errors |= done[policy.label, "accuracy"]
    return pd.concat(tables, ignore_index=True), errors


def contenders(policy: Policy) -> dict[str, int | None]:
    """The policy's label and, if it is a mixture, a label for each member with its place."""
    members = enumerate(policy.members if len(policy.members) > 1 else ())
    return {policy.label: None} | {f"{own.label} in {policy.label}": n for n, own in members}


def _jobs(policy: Policy, games: Sequence[Game]) -> Iterator[tuple[tuple[str, object], Any]]:
    """One policy's jobs, by key: each seed's attacks, each clean twin, and its accuracy."""
    surveys: dict[Refitting, dict[object, Survey]] = {}
    by_seed: dict[int, list[Game]] = {}
    for game in games:
        refitting = Refitting.beside(policy, game.injections)
        surveys.setdefault(refitting, {})[game.survey.key] = game.survey
        by_seed.setdefault(game.seed, []).append(game)
    for seed, own in by_seed.items():
        yield (policy.label, seed), partial(_attacked, policy, own)
    for refitting, shared in surveys.items():
        yield (policy.label, refitting), partial(_clean, policy, refitting, list(shared.values()))
    yield (policy.label, "accuracy"), partial(_accuracy, policy)


def _quietly(lab: Lab, job: Any) -> Any:
    with progress.reporting_to(None):
        return job(lab)


def _attacked(policy: Policy, games: list[Game], lab: Lab) -> dict[str, Observation]:
    """Run up to the attacks' start once, and fork there for each."""
    before = lab.simulate(policy, until=games[0].survey.times[0] - 1)
    found: dict[str, Observation] = {}
    for game in games:
        progress.report("Playing attacks", len(found), len(games))
        sim = before.fork()
        sim.clock.start(game.attack.carry_out(sim, Plan(game.attack, lab.stream, game.seed)))
        found[game.label] = game.survey.observe(sim.run(), predicting=False)
    return found


def _clean(
    policy: Policy, refitting: Refitting, surveys: list[Survey], lab: Lab
) -> dict[object, Observation]:
    found = observe(lab.simulate(policy, refitting), surveys, predicting=False)
    return {observation.survey.key: observation for observation in found}


def _accuracy(policy: Policy, lab: Lab) -> dict[str, Accuracy]:
    sim = lab.simulate(policy)
    found = {policy.label: lab.accuracy(sim)}
    for member, users in members_of(sim):
        found[f"{member} in {policy.label}"] = lab.accuracy(sim, users[lab.stream.user])
    return found
