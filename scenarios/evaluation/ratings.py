"""Train/test evaluation: learn from a snapshot, then predict ratings that teach nothing."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from engines.compute.arrays import Floats, Ints
from engines.policies import PolicyLike, policy_named
from engines.risk.engine import Reason
from principals.prediction.seam import Questions
from principals.simulation import Simulation
from principals.stream import Stream
from scenarios.evaluation.fairness import require_fair_test
from scenarios.measures.accuracy import accuracy


@dataclass(frozen=True)
class Score:
    """`mae` and `rmse` are over the covered events, and `coverage` is their share."""

    mae: float
    rmse: float
    coverage: float
    events: int
    participation: dict[int, int] = field(repr=False)  # Predictions, by opinions used.
    uncovered: dict[str, int] = field(repr=False)  # Events, by reason.
    predictions: Floats = field(repr=False, compare=False)  # In the test stream's order.
    _streams: tuple[Stream, Stream] = field(repr=False, compare=False)

    @cached_property
    def mae_all(self) -> float:
        """The error over all events, with `bias` filling the gaps."""
        fallback = evaluate(*self._streams, "bias").predictions
        return accuracy(self._streams[1].rating, self.predictions, fallback)["mae_all"]


def evaluate(
    train: Stream,
    test: Stream,
    policy: PolicyLike = "trust",
    *,
    ties_by_id: bool = True,
    **settings: Any,
) -> Score:
    """Train on one stream, and score the predictions of another.

    Args:
        train, test: As `split` or `folds` give them.
        policy: A policy or its name, a `Model`, or a `Mixed` community.
        ties_by_id: Whether equal weights go to the lower user id, as in the trust paper's tables,
            or else to the user who came first, so that names do not matter.
        **settings: The keywords of `Simulation`.
    """
    require_fair_test(train, test)
    sim = trained(train, policy, ties_by_id=ties_by_id, **settings)
    users, items = numbered(sim, test)
    answers = sim.ask(Questions(users, items, np.full(len(test), sim.position)))
    predictions = answers["prediction"].copy()
    measures = accuracy(test.rating, predictions, test.rating)
    opinions = np.bincount(answers["opinions"][~np.isnan(predictions) & (answers["opinions"] >= 0)])
    reasons = np.bincount(answers["reason"])
    return Score(
        measures["mae"],
        measures["rmse"],
        measures["coverage"],
        len(test),
        {used: int(count) for used, count in enumerate(opinions) if count},
        {str(Reason(why)): int(count) for why, count in enumerate(reasons) if why and count},
        predictions,
        (train, test),
    )


def trained(
    train: Stream, policy: PolicyLike = "trust", *, ties_by_id: bool = False, **settings: Any
) -> Simulation:
    """A simulation at the end of a snapshot of each user's last rating of each item.

    All evidence counts, whoever rated first. Equal weights go to the user who came first or, with
    `ties_by_id`, to the lower id, as they do in the trust paper's tables.
    """
    policy = policy_named(policy)
    if "evidence" in policy.fields and "evidence" not in policy.chosen:
        policy = policy.using(evidence="all")
    sim = Simulation(train, policy, **settings).run()
    if sim.community.log.rerated.any():
        snapshot = train.take(~train.pairs().duplicated(keep="last"))
        sim = Simulation(snapshot, policy, **settings).run()
    for ledger in sim.community.ledgers:
        ledger.refresh()
    if ties_by_id:
        sim.community.rank_by_id()
    return sim


def numbered(sim: Simulation, test: Stream) -> tuple[Ints, Ints]:
    """The test events' users and items, as the simulation numbers them. Unknown ones get new."""
    community = sim.community
    users, items = community.users.enter(test.user_ids), community.items.enter(test.item_ids)
    community.enrol()
    if community.log.precedence is not None:
        community.rank_by_id()
    return users[test.user], items[test.item]
