"""A rough estimate of a run's time, from counts that are known before it starts.

`tests/benchmarks/estimates.py` prints these estimates beside measurements.
"""

import logging
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from engines.policies import POLICIES
from engines.policy import Policy
from principals.stream import Stream
from scenarios.framework.scenario import Scenario
from scenarios.measures.next_liked import sample_size
from scenarios.runs.notation import counted
from scenarios.scripts.attack import AttackScenario
from scenarios.scripts.audit import Audit
from scenarios.scripts.cold_start import ColdStart
from scenarios.scripts.dealings import Dealings
from scenarios.scripts.experts import Experts
from scenarios.scripts.feedback import Feedback
from scenarios.scripts.initial_trust import InitialTrust
from scenarios.scripts.market import MarketScenario
from scenarios.scripts.replay import Replay
from scenarios.scripts.tournament import Tournament
from scenarios.sweeps.cells import Cell, Grid

LONG = 60  # Seconds.
EXTRA_CORE = 0.7  # What each core after the first adds to the speed.
ITEMS_A_LIST = 1_000  # Ranking so many costs as much as a top-n list, which passes over most.
MOST_CELLS = 100  # Of a sweep, from which the rest are judged.


class Rates(NamedTuple):
    """CPU nanoseconds. A visit is one event's look at one earlier rater of its item."""

    event: float
    visit: float
    top_n: float = 150_000  # For one list, besides a nanosecond for each event in the stream.
    skips_visits: bool = True  # Whether a user's first and last events cost next to nothing.


USUAL = Rates(800, 4)
TRUSTING_STRANGERS = Rates(1_500, 50, 500_000, skips_visits=False)  # With `beta` or `potential`.
IN_PYTHON = Rates(25_000, 0, 2_000_000)  # Engines and models from outside this package.
RATES = {
    **dict.fromkeys(("bias", "mf", "popular", "beta-reputation"), Rates(300, 0, 30_000)),
    **dict.fromkeys(("pearson", "corated", "profile-trust"), Rates(2_000, 45)),
    **dict.fromkeys(("trust-knn", "cosine", "ewcf", "jcb", "user-knn"), Rates(1_500, 20)),
    **dict.fromkeys(("random", "influence-limiter"), Rates(1_000, 20, skips_visits=False)),
    "item-knn": Rates(10_000, 40, 400_000),
    "vouched": Rates(2_000, 15, 300_000),
}
DEALING = 15_000  # Nanoseconds of a market's own work, for each trader in each round.
SHORTER: dict[type[Scenario], str] = {
    AttackScenario: "hit_sample=0",
    Audit: "only one of the `goals`",
    Feedback: "fewer `rounds`",
    InitialTrust: "fewer `betas`",
    MarketScenario: "fewer `principals` or `rounds`",
    Tournament: "fewer `seeds` or attacks",
}


class Counts(NamedTuple):
    """The counts of a stream that decide its cost."""

    events: float
    users: float
    visits: float

    @classmethod
    def of(cls, stream: Stream) -> Self:
        raters = np.bincount(stream.item).astype(float)
        return cls(len(stream), len(stream.user_ids), float(raters @ raters) / 2)

    def seconds(self, policy: Policy, replays: float, lists: float = 0) -> float:
        """The CPU time of so many replays and top-n lists. A mixture costs its members' mean."""
        nanoseconds = 0.0
        for rates in map(_rates_of, policy.members):
            visits = self.visits * (1 - rates.skips_visits * self.users / self.events) ** 2
            nanoseconds += replays * (rates.event * self.events + rates.visit * visits)
            nanoseconds += lists * (rates.top_n + self.events)
        return nanoseconds / len(policy.members) / 1e9


def seconds_of_run(scenario: Scenario, stream: Stream | None) -> float:
    """The CPU time of a scenario on these ratings. A market makes its own."""
    if isinstance(scenario, MarketScenario):
        events = scenario.principals * scenario.rounds
        counts = Counts(events, scenario.principals, events * scenario.rounds / 2)
    else:
        counts = Counts.of(stream or scenario.stream())
    return sum(_seconds_under(policy, scenario, counts) for policy in scenario.policies)


def seconds_of_sweep(grid: Grid, cells: Sequence[Cell]) -> float:
    """The CPU time of these cells of a sweep."""
    sample, seconds = cells[:: 1 + len(cells) // MOST_CELLS], 0.0
    for cell in sample:
        stream, generated = grid.streams.get(cell.data or "", grid.stream), not cell.data
        community = cell.scenario.community() if generated else None
        growth = community.ratings / len(stream) if community and stream.source.synthetic else 1
        seconds += seconds_of_run(cell.scenario, stream) * growth
    return seconds * len(cells) / max(len(sample), 1)


def seconds_of_test(policies: Sequence[Policy], train: Stream, ranking: bool) -> float:
    """The CPU time of scoring policies on one test set, by its ratings or by whole rankings."""
    counts = Counts.of(train)
    lists = ranking * counts.users * (1 + len(train.item_ids) / ITEMS_A_LIST)
    # Fitted only once, no built-in policy takes much longer than `trust`.
    most = counts.seconds(POLICIES["trust"], 1, lists)
    return sum(min(counts.seconds(p, 1, lists), most if p.built_in else np.inf) for p in policies)


def warn_if_long(cpu_seconds: float, cores: int, scenario: Scenario) -> None:
    """Log a warning if the work will take over a minute, with ways to shorten it."""
    minutes = cpu_seconds / (1 + EXTRA_CORE * (cores - 1)) / 60
    if minutes > LONG / 60:
        amount, unit = (minutes, "minute") if minutes < 100 else (minutes / 60, "hour")
        ways = [
            "fewer values or seeds" * bool(scenario.sweep),
            SHORTER.get(type(scenario), ""),
            "fewer policies" * (len(scenario.policies) > 1),
            "less data" * (not isinstance(scenario, MarketScenario)),
        ]
        logging.getLogger("trustsim").warning(
            "This is a long run: very roughly %s. Ways to shorten it: %s.",
            counted(round(amount), unit),
            "; ".join(filter(None, ways)),
        )


def _seconds_under(policy: Policy, scenario: Scenario, counts: Counts) -> float:
    """What the scenario does under one policy, counted in replays and lists."""
    match scenario:
        case Replay() | ColdStart():
            asked = scenario.liked_events
            lists: float = sample_size(policy, int(counts.events)) if asked is None else asked
            return counts.seconds(policy, 2, min(lists, counts.events / 2))
        case AttackScenario(measuring=measuring):
            lists = 2 * (measuring.checkpoints + 1) * measuring.hit_sample
            return 2 * counts.seconds(policy, 1.5, lists)
        case Tournament():
            games = (len(scenario.attacks()) + 1) * scenario.seeds
            lists = counts.users if scenario.protocol == "classic" else 40 * scenario.checkpoints
            return counts.seconds(policy, 3) + games * counts.seconds(policy, 0.3, lists)
        case Audit():
            searches = len(scenario.goals) * (len(scenario.targets) or 3 * scenario.per_band)
            trials = searches * (15 + scenario.budget)
            return counts.seconds(policy, 2 * searches, 2 * trials * scenario.audience)
        case InitialTrust():
            starts = [policy.using(beta=beta) for beta in scenario.betas] * len(scenario.clocks)
            scored = min(1, scenario.sample / counts.users)
            return sum(
                counts.seconds(start, 0.5 + scored) for start in [*starts, policy.using(beta=1)]
            )
        case Feedback():
            picks = scenario.rounds * scenario.chance_to_pick(counts.users)
            return 2 * counts.seconds(policy, 1 + picks / 2, picks * counts.users / 2)
        case Experts():
            return counts.seconds(policy, 3, 10 * (scenario.lists.sample or counts.users))
        case Dealings():
            return counts.seconds(policy, 3)
        case MarketScenario():
            return counts.seconds(policy, 5) + counts.events * DEALING / 1e9
    return counts.seconds(policy, 2)


def _rates_of(policy: Policy) -> Rates:
    if not policy.built_in:
        return IN_PYTHON
    strangers = policy.settings.get("beta") or policy.settings.get("potential")
    return RATES.get(policy.name, TRUSTING_STRANGERS if strangers else USUAL)
