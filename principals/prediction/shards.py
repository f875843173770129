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
LATER_ROWS = 50  # So many rows of later ratings count as one of those: they get no advice.
ROW_WORK = 200  # What a row costs besides its visits.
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


class Past(NamedTuple):
    """By user, the work that its own events take."""

    visits: Ints  # To raters.
    events: Ints
    reratings: Ints
    revisits: Ints  # The visits of its re-ratings.


def answer_shards(
    sample: Engines, among: Flags, events: range, questions: Questions, crew: Crew
) -> tuple[list[Shard], Crew]:
    """Cut the principals who owe answers into shards. Return those, and the crew worth using.

    Args:
        sample: The engines of any principal with their policy.
        among: By user, whether it has that policy.
        events: The positions whose events are to be predicted.
        questions: Of those users alone.
        crew: The most that may be used.
    """
    log = sample.log
    answers, visits = np.zeros((2, len(among)), np.int64)
    np.add.at(answers, log.user[events.start : events.stop], 1)
    np.add.at(answers, questions.user, 1)
    np.add.at(visits, questions.user, log.opinions.length.take(questions.item))
    users = np.flatnonzero(answers * among)
    answers, past = answers[users], _past(sample, users)
    visits, rows = past.visits + visits[users], past.events + answers
    ranked = np.minimum(visits, log.population) * (sample.risk.scope is Scope.EVERYONE)
    work = visits + rows * ROW_WORK + answers * ranked
    later_rows = np.minimum(visits, past.events * answers) * sample.trust.hears_later  # At most.
    ways = _ways(sample, past, visits, rows)
    return _shards(users, ways, answers, rows + later_rows // LATER_ROWS, work, crew)


def edge_shards(
    sample: Engines, users: Ints, positions: int, crew: Crew
) -> tuple[list[Shard], Crew]:
    """As `answer_shards`, for users who are to weigh everyone at this many positions."""
    (visits, own_events, *_), population = _past(sample, users), sample.log.population
    able = sample.reads_excerpts and not sample.trust.trusts_strangers
    together, rows = (visits < max(FEW_VISITS, population)) & able, own_events + positions
    work = visits + rows * ROW_WORK + positions * np.where(together, visits, population)
    ways = np.where(together, Way.BY_EXCERPT, Way.ALONE)
    return _shards(users.astype(np.int64), ways, np.zeros_like(work), rows, work, crew)


def _ways(sample: Engines, past: Past, visits: Ints, rows: Ints) -> Ints:
    """Choose each principal's way. Excerpts pay if it meets few raters, or many stale opinions."""
    log, scope, strangers = sample.log, sample.risk.scope, sample.trust.trusts_strangers
    if sample.stateless:
        return np.full(len(rows), Way.IN_TURN)
    turns = sample.takes_turns and log.user_capacity <= LARGE_COMMUNITY
    otherwise = Way.IN_TURN if turns else Way.ALONE
    if not sample.reads_excerpts or (scope is Scope.EVERYONE and strangers):
        return np.full(len(rows), otherwise)

    sifted = 0 if strangers else log.population  # Under this many visits, an excerpt sifts raters.
    few = visits < (log.population // 2 if turns else max(FEW_VISITS, sifted))
    if scope is Scope.RATERS:
        few &= 2 * past.revisits < FEW_VISITS  # Sifting spares no rater who is met again.
    copied = np.minimum(visits, rows * log.population)
    stale = (2 * past.reratings > past.events) & (copied < MOST_OPINIONS)
    return np.where(few | stale | (scope is Scope.NOBODY), Way.BY_EXCERPT, otherwise)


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
    """The crew, or a single thread if the work is too brief to gain from more."""
    brief = work.sum() < max(LEAST_THREADED_WORK * passes, 2 * LEAST_SHARD_WORK)
    return Threads(1) if brief and isinstance(crew, Threads) else crew


def _past(sample: Engines, users: Ints) -> Past:
    log, work = sample.log, np.zeros((len(Past._fields), len(users)), np.int64)
    later_too = sample.trust.hears_later
    _count_past(users.astype(np.int64), *log.histories[:3], log.opinions.length, later_too, work)
    return Past(*work)


@lean_kernel
def _count_past(
    users: Ints,
    start: Ints,
    length: Ints,
    entries: Records,
    raters: Ints,
    later_too: bool,
    work: Ints,
) -> None:
    visits, events, reratings, revisits = work[0], work[1], work[2], work[3]
    for index, user in enumerate(users):
        events[index] = length[user]
        for event in range(start[user], start[user] + length[user]):
            entry = entries[event]
            visits[index] += raters[entry.item] if later_too else entry.rank
            reratings[index] += entry.replaced != NO_LEVEL
            revisits[index] += entry.rank * (entry.replaced != NO_LEVEL)
