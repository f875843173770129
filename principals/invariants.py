"""The promises that every policy keeps, as checks that anyone can run on an engine or a model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from engines.mixed import Mixed
from engines.policies import PolicyLike, policy_named
from engines.policy import Policy
from engines.seeds import random_stream
from engines.store.scale import Scale
from principals.simulation import Simulation
from principals.stream import Stream

SCALES = (Scale(1, 5, 1), Scale(-10, 10), Scale(0.5, 5, 0.5), Scale(0, 1, 1), Scale(0, 100, 1))
EVENTS, USERS, ITEMS = 80, 9, 12
LIST_LENGTH = 3


class BrokenInvariantError(AssertionError):
    """A policy broke one of the invariants. The message says which."""


def check_invariants(
    policy: PolicyLike,
    streams: int = 3,
    *,
    seed: int = 0,
    names_matter: bool = False,
    **settings: Any,
) -> None:
    """Check a policy, model or mixed community on small generated streams.

    They have re-ratings, tied times and various scales. The first broken invariant raises an
    `AssertionError` that names it.

    Args:
        policy: What to check.
        streams: How many streams to try.
        seed: Fixes the streams.
        names_matter: Whether the policy draws by id on purpose, as a control or a mixture does.
        **settings: Changes to the policy's settings. Shorten any period, such as `every`, to
            well under 80 events.
    """
    policy = policy_named(policy, **settings)
    checks = [check for check in CHECKS if not (names_matter and check is names_do_not_matter)]
    for number in range(seed, seed + streams):
        for check in checks:
            trial = Trial(policy, number)
            if not check(trial):
                raise BrokenInvariantError(
                    f"{policy.name!r} breaks this invariant, on the scale {trial.stream.scale} "
                    f"with seed={number}: {check.__doc__}"
                )


class Trial:
    """A generated stream, a position in it, and the ways to look at a policy's run on it."""

    def __init__(self, policy: Policy, seed: int) -> None:
        self.policy, self.seed, self.rng = policy, seed, random_stream(seed, "invariants")
        self.stream = self.generated(SCALES[seed % len(SCALES)])
        self.at = int(self.rng.integers(EVENTS // 4, EVENTS - 1))
        self.events = self.stream.to_frame()

    def start(self, stream: Stream, policy: Policy | None = None) -> Simulation:
        return Simulation(stream, policy or self.policy, seed=self.seed)

    def generated(self, scale: Scale, users: int = USERS) -> Stream:
        draw = partial(self.rng.integers, size=EVENTS)
        ratings = self.rng.uniform(scale.low - scale.step, scale.high + scale.step, EVENTS)
        times = 86_400 * draw(EVENTS // 3)
        return Stream.of(draw(users), draw(ITEMS), scale.snap(ratings), times, scale=scale)

    def stream_of(self, events: pd.DataFrame) -> Stream:
        return Stream.of(*(events[name] for name in events), scale=self.stream.scale)

    def run(self, stream: Stream | None = None) -> Simulation:
        return self.start(self.stream if stream is None else stream).run()

    def lists(self, sim: Simulation) -> pd.DataFrame:
        """The lists, at the trial's position, of the users who have come by then."""
        return sim.lists(self.events["user"][: self.at].unique(), self.at, LIST_LENGTH)

    def agree(self, one: Simulation, other: Simulation, events: int = EVENTS) -> bool:
        same = _equal(_predictions(one)[:events], _predictions(other)[:events])
        return same and self.lists(one).equals(self.lists(other))


def one_seed_fixes_everything(trial: Trial) -> bool:
    """Two runs with one seed give the same predictions and lists."""
    return trial.agree(trial.run(), trial.run())


def no_look_ahead(trial: Trial) -> bool:
    """Changing an event's rating, or any later event, changes no prediction or list up to it."""
    at, past = trial.at, trial.events
    future = trial.generated(trial.stream.scale, USERS + 5).to_frame()
    future["timestamp"] += past["timestamp"][at]
    future.loc[: at - 1] = past.loc[: at - 1]
    future.loc[at, ["user", "item", "timestamp"]] = past.loc[at, ["user", "item", "timestamp"]]
    return trial.agree(trial.run(), trial.run(trial.stream_of(future)), at + 1)


def stepping_and_seeking_equal_running(trial: Trial) -> bool:
    """Stepping, seeking back and running in parts give what one run does."""
    ran, stepped, parts = trial.run(), trial.start(trial.stream), trial.start(trial.stream)
    steps = [stepped.step().prediction for _ in range(EVENTS)]
    parts.run(until=trial.at).predictions()
    again = trial.run().seek(trial.at).step().prediction
    same = _equal([*steps, again], _predictions(ran)[[*range(EVENTS), trial.at]])
    return same and trial.agree(ran, stepped) and trial.agree(ran, parts)


def feeding_equals_running(trial: Trial) -> bool:
    """Feeding the events one at a time, from an empty start, gives what a replay does."""
    ran, fed = trial.run(), trial.start(Stream.empty(trial.stream.scale))
    steps = [step.prediction for step in fed.feed(trial.events.itertuples(index=False))]
    return _equal(steps, _predictions(ran)) and trial.agree(ran, fed)


def forks_are_independent(trial: Trial) -> bool:
    """A fork goes on as its parent would, and what is added to it leaves the parent alone."""
    parent, direct = (trial.start(trial.stream).run(until=trial.at) for _ in range(2))
    plain, changed = parent.fork(), parent.fork()
    for sim in (changed, direct):
        sim.append("newcomer", trial.stream.item_ids[:4], trial.stream.scale.high, fake=True)
    same = trial.agree(changed, direct, EVENTS + 4)
    return same and trial.agree(parent, trial.run()) and trial.agree(plain, parent)


def asking_changes_nothing(trial: Trial) -> bool:
    """Asking for predictions, explanations, lists and trust changes no later answer."""
    sim, steps = trial.start(trial.stream), []
    for position in range(EVENTS):
        if position in (2, trial.at):
            for user, item in zip(trial.stream.user_ids, trial.stream.item_ids[::-1], strict=False):
                principal = sim.principal(user)
                principal.predict(item)
                principal.explain(item)
                principal.recommend(LIST_LENGTH)
                if principal.policy.has_web:
                    principal.trust_in(trial.stream.user_ids[0])
                    principal.trusted()
            sim.answers()["prediction"] = 0
        steps.append(sim.step().prediction)
    return _equal(steps, _predictions(sim)) and trial.agree(sim, trial.run())


def questions_get_what_events_get(trial: Trial) -> bool:
    """Asking about an event's item, at the event's own time, gives the event's prediction."""
    sim = trial.run()
    events = sim.predictions()
    tied = events[events["timestamp"].diff() == 0][::5]
    asked = [sim.seek(at).principal(user).predict(item) for at, user, item, *_ in tied.itertuples()]
    return _equal(asked, tied["prediction"])


def predictions_are_accounted_for(trial: Trial) -> bool:
    """A prediction is on the scale and its explanation adds up, or it is missing with a reason."""
    scale, flat = trial.stream.scale, np.full(EVENTS, trial.stream.scale.low)
    for stream in (trial.stream, replace(trial.stream, rating=flat)):
        sim = trial.start(stream)
        for step in (sim.step() for _ in range(EVENTS)):
            account = step.explanation
            whole = (
                account.base + sum(part.contribution for part in account.parts) + account.clipping
            )
            if step.prediction is None:
                holds = account.prediction is None and account.reason != "covered"
            else:
                holds = scale.low <= step.prediction <= scale.high and np.allclose(
                    whole, step.prediction
                )
            if not holds:
                return False
    return True


def names_do_not_matter(trial: Trial) -> bool:
    """Renaming users and items changes no prediction and no list."""
    rename = {str(number): str(900 - number) for number in range(max(USERS, ITEMS))}
    ran, ids = trial.run(), {"user": rename, "item": rename}
    lists, trial.events = trial.lists(ran).replace(ids), trial.events.replace(ids)
    renamed = trial.run(trial.stream_of(trial.events))
    return _equal(_predictions(ran), _predictions(renamed)) and lists.equals(trial.lists(renamed))


def neighbours_policies_do_not_matter(trial: Trial) -> bool:
    """In a mixed community each principal gets what it would if everyone had its policy."""
    policy, users = trial.policy, trial.events["user"]
    if not isinstance(policy, Mixed):
        policy = Mixed("bias", users=dict.fromkeys(users[: trial.at : 8], policy))
    mixed = trial.start(trial.stream, policy).run()
    for member in policy.members:
        own = [user for user in users.unique() if mixed.principal(user).policy is member]
        alone, theirs = trial.start(trial.stream, member).run(), users.isin(own)
        if not _equal(_predictions(mixed)[theirs], _predictions(alone)[theirs]):
            return False
        if not mixed.lists(own, trial.at).equals(alone.lists(own, trial.at)):
            return False
    return True


CHECKS = (
    one_seed_fixes_everything,
    asking_changes_nothing,
    no_look_ahead,
    stepping_and_seeking_equal_running,
    feeding_equals_running,
    forks_are_independent,
    questions_get_what_events_get,
    predictions_are_accounted_for,
    names_do_not_matter,
    neighbours_policies_do_not_matter,
)


def _predictions(sim: Simulation) -> Floats:
    return np.asarray(sim.run().answers()["prediction"])


def _equal(one: Any, other: Any) -> bool:
    return np.array_equal(np.array(one, float), np.array(other, float), equal_nan=True)
