"""Estimating principals' work, and cutting it into shards for a crew."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Flags, Floats, Ints, Records
from engines.compute.excerpts import MOST_OPINIONS
from engines.compute.kernels import lean_kernel
from engines.risk.engine import Scope
from engines.risk.recommenders import LARGE_COMMUNITY
from engines.store.log import NO_LEVEL
from principals.prediction.crew import Crew, Threads
from principals.prediction.engines import Engines
from principals.prediction.seam import Questions

# Work is counted in visits to a rater, a few nanoseconds each.
MOST_SHARD_WORK = 50_000_000  # Small enough for prompt progress reports and interrupts.
LEAST_SHARD_WORK = 200_000
MOST_SHARD_ROWS = 20_000  # In a shard whose principals share engines.
ROW_WORK = 200
FEW_VISITS = 8_000  # Copying this many opinions costs what a pass of one's own does in Python.
LEAST_THREADED_WORK = 6_000  # For a pass. Below this, threads only queue for the GIL.


class Way(IntEnum):
    """How principals come by their engines."""

    ALONE = 0  # Each makes its own, which costs about a hundred microseconds of Python.
    IN_TURN = 1  # One pair of engines serves one principal after another.
    BY_EXCERPT = 2  # One pair serves them all at once, through an excerpt of the log.


class Shard(NamedTuple):
    """Some principals, who are worked through by one thread."""

    users: Ints
    way: Way
    answers: int  # How many they owe.


class Workload:
    """What it takes for some principals to answer their events and questions.

    Args:
        sample: The engines of any principal with their policy.
        among: By user, whether it has that policy.
        events: The positions whose events are to be predicted.
        questions: Of those users alone.
    """

    def __init__(self, sample: Engines, among: Flags, events: range, questions: Questions) -> None:
        log, scope = sample.log, sample.risk.scope
        answers, visits = np.zeros((2, len(among)), np.int64)
        np.add.at(answers, log.user[events.start : events.stop], 1)
        np.add.at(answers, questions.user, 1)
        np.add.at(visits, questions.user, log.opinions.length.take(questions.item))
        self.users = np.flatnonzero(answers * among)
        self.answers = answers[self.users]
        past_visits, own_events, repeats, revisits = _past_work(sample, self.users)
        visits, self.rows = past_visits + visits[self.users], own_events + self.answers
        ranked = np.minimum(visits, log.population) * (scope is Scope.EVERYONE)
        self.work = visits + self.rows * ROW_WORK + self.answers * ranked

        # An excerpt pays for principals who meet few raters, or who meet many stale opinions.
        strangers = sample.trust.trusts_strangers
        turns = sample.takes_turns and log.user_capacity <= LARGE_COMMUNITY
        sifted = 0 if strangers else log.population
        few = visits < (log.population // 2 if turns else max(FEW_VISITS, sifted))
        if scope is Scope.RATERS:
            few &= 2 * revisits < FEW_VISITS  # Sifting spares no rater who is met again.
        held = np.minimum(visits, self.rows * log.population)
        stale = (2 * repeats > own_events) & (held < MOST_OPINIONS)
        able = sample.reads_excerpts and not (scope is Scope.EVERYONE and strangers)
        by_excerpt = (few | stale | (scope is Scope.NOBODY)) & (able and not sample.stateless)
        otherwise = Way.IN_TURN if turns or sample.stateless else Way.ALONE
        self.ways = np.where(by_excerpt, Way.BY_EXCERPT, otherwise)

    def shards(self, crew: Crew) -> tuple[list[Shard], Crew]:
        """The shards, and the part of the crew that is worth using on them."""
        return _shards(self.users, self.ways, self.answers, self.rows, self.work, crew)


def edge_shards(
    sample: Engines, users: Ints, positions: int, crew: Crew
) -> tuple[list[Shard], Crew]:
    """As `Workload.shards`, for users who are to weigh everyone at this many positions."""
    (visits, own_events, *_), population = _past_work(sample, users), sample.log.population
    able = sample.reads_excerpts and not sample.trust.trusts_strangers
    together, rows = (visits < max(FEW_VISITS, population)) & able, own_events + positions
    work = visits + rows * ROW_WORK + positions * np.where(together, visits, population)
    ways = np.where(together, Way.BY_EXCERPT, Way.ALONE)
    return _shards(users.astype(np.int64), ways, np.zeros_like(work), rows, work, crew)


def _shards(
    users: Ints, ways: Ints, answers: Ints, rows: Ints, work: Ints, crew: Crew
) -> tuple[list[Shard], Crew]:
    alone = ways == Way.ALONE
    shares = np.maximum(work / _shard_work(work, crew), ~alone * rows / MOST_SHARD_ROWS)
    shards = [
        Shard(users[part], way, int(answers[part].sum()))
        for way in Way
        for part in _runs(np.flatnonzero(ways == way), shares)
    ]
    return shards, _worth_using(crew, work, int(alone.sum()))


def _shard_work(work: Ints, crew: Crew) -> int:
    return min(MOST_SHARD_WORK, max(LEAST_SHARD_WORK, int(work.sum()) // (12 * crew.size)))


def _runs(indices: Ints, shares: Floats) -> list[Ints]:
    """Cut the indices into runs whose shares add up to about 1."""
    run_of = np.cumsum(shares[indices]).astype(np.int64)
    return np.split(indices, np.flatnonzero(np.diff(run_of, prepend=-1)))[1:]


def _worth_using(crew: Crew, work: Ints, passes: int) -> Crew:
    brief = work.sum() < max(LEAST_THREADED_WORK * passes, 2 * LEAST_SHARD_WORK)
    return Threads(1) if brief and isinstance(crew, Threads) else crew


def _past_work(sample: Engines, users: Ints) -> Ints:
    """By user: its events' visits to raters, its events, its re-ratings, and their visits."""
    log, work = sample.log, np.zeros((4, len(users)), np.int64)
    later_too = sample.trust.hears_later
    _tally(users.astype(np.int64), *log.histories[:3], log.opinions.length, later_too, work)
    return work


@lean_kernel
def _tally(
    users: Ints,
    start: Ints,
    length: Ints,
    entries: Records,
    raters: Ints,
    later_too: bool,
    work: Ints,
) -> None:
    for index, user in enumerate(users):
        work[1, index] = length[user]
        for event in range(start[user], start[user] + length[user]):
            entry = entries[event]
            work[0, index] += raters[entry.item] if later_too else entry.rank
            work[2, index] += entry.replaced != NO_LEVEL
            work[3, index] += entry.rank * (entry.replaced != NO_LEVEL)
