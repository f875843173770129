"""Passes over the log: one for each principal, shared out among a crew."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from engines.compute.arrays import Ints, Records
from engines.compute.excerpts import Needs, excerpts
from engines.compute.kernels import kernel
from engines.compute.tables import Tables
from engines.risk.engine import Scope
from engines.risk.selection import EDGE
from engines.store.log import NEVER
from principals import progress
from principals.community import Community
from principals.prediction.crew import Crew
from principals.prediction.engines import Engines
from principals.prediction.filing import Answers, Filing
from principals.prediction.seam import ANSWER, Questions
from principals.prediction.shards import Shard, Way, Workload, edge_shards

NO_USER = -1
EVERYONE_MET = Needs(anyone=True, ranks_everyone=True, strangers=True, least_items=1)

Result = TypeVar("Result")
Part = TypeVar("Part")


class Task(NamedTuple):
    """A shard, with what its principals are to answer."""

    member: int
    shard: Shard
    events: range
    questions: Questions  # Sorted by user, then by position.
    filing: Filing


def answer(
    community: Community,
    member: int,
    crew: Crew,
    events: range,
    answers: Records,
    questions: Questions,
    replies: Records,
    filing: Filing,
) -> None:
    """Write the answers to one policy's events into `answers`, and the questions' `replies`."""
    among = community.membership == member
    shards, crew = Workload(Engines(community, member, 0), among, events, questions).shards(crew)
    shard_of = np.zeros(len(among), np.int64)
    for index, shard in enumerate(shards):
        shard_of[shard.users] = index
    order = _in_order(questions, shard_of)
    orders = np.split(
        order, shard_of[questions.user[order]].searchsorted(np.arange(1, len(shards)))
    )
    tasks = [
        Task(member, shard, events, Questions(*(column[own] for column in questions)), filing)
        for shard, own in zip(shards, orders, strict=False)
    ]
    doing = f"Predicting with {community.policy.members[member].name}"
    for index, (positions, found) in _share_out(community, crew, doing, _answer, tasks):
        _deliver(found, positions, answers, orders[index], replies)


def answer_alone(
    engines: Engines, events: range, positions: Ints, items: Ints, into: Answers
) -> None:
    """Have one principal predict its events in a range, and items as of ascending positions."""
    ask_from = events.start if events else NEVER
    into.file(engines, engines.consume(events.stop, ask_from, positions, items))


def edges(
    community: Community, member: int, crew: Crew, users: Ints, positions: Ints, top: int
) -> Iterator[Records]:
    """The users' edges to their `top` most trusted, as of each of these ascending positions."""
    if not len(users):
        return iter(())
    shards, crew = edge_shards(Engines(community, member, 0), users, len(positions), crew)
    doing = f"Asking whom users trust under {community.policy.members[member].name}"
    parts = [(member, shard, positions, top) for shard in shards]
    return (found for _, found in _share_out(community, crew, doing, _edges, parts))


def _in_order(questions: Questions, shard_of: Ints) -> Ints:
    """The questions' indices by shard, then user, then position."""
    turn_of = np.argsort(np.argsort(shard_of, kind="stable")) if len(questions.user) else shard_of
    return np.argsort(turn_of[questions.user] << 32 | questions.position)


def _share_out(
    community: Community,
    crew: Crew,
    doing: str,
    job: Callable[[Community, Part], Result],
    parts: list[Part],
) -> Iterator[tuple[int, Result]]:
    for done, finished in enumerate(crew.work(job, community, parts), 1):
        progress.report(doing, done, len(parts))
        yield finished


def _answer(community: Community, task: Task) -> tuple[Ints, Records]:
    """The shard's answers in order of user, each with its event's position or, if none, -1."""
    member, (users, way, owed), events, (askers, items, positions), filing = task
    answers = Answers(filing, np.empty(owed, ANSWER), np.empty(owed, np.int32))
    ends = askers.searchsorted(users, side="right")
    if way != Way.ALONE:
        sample = Engines(community, member, 0)
        ask_from = events.start if events else NEVER
        rows, bounds = sample.rows_for(users, 0, ask_from, events.stop, ends, positions, items)
        if way == Way.IN_TURN:
            engines = Engines(community, member, NO_USER)
            answers.file(engines, engines.judge_in_turn(rows, bounds))
        else:
            for excerpt in excerpts(community.log, rows, bounds, _needs(sample)):
                engines = Engines(community, member, NO_USER, excerpt=excerpt)
                answers.file(engines, engines.judge(excerpt.rows))
    else:
        tables, start = Tables(community.log.user_capacity, one_pass=True), 0
        for user, stop in zip(users.tolist(), ends.tolist(), strict=True):
            engines = Engines(community, member, user, tables)
            answer_alone(engines, events, positions[start:stop], items[start:stop], answers)
            engines.leave()
            start = stop
    return answers.positions, answers.found


def _needs(sample: Engines) -> Needs:
    trust, scope = sample.trust, sample.risk.scope
    anyone, everyone = scope is not Scope.NOBODY, scope is Scope.EVERYONE
    return Needs(anyone, everyone, trust.trusts_strangers, trust.least_items)


def _edges(community: Community, part: tuple[int, Shard, Ints, int]) -> Records:
    member, (users, way, _), positions, top = part
    found = []  # As bytes, which join far quicker.
    if way == Way.BY_EXCERPT:
        asked, ends = np.tile(positions, len(users)), len(positions) * np.arange(1, len(users) + 1)
        questions = (ends, asked, np.full_like(asked, -1))
        rows = Engines(community, member, 0).rows_for(users, 0, NEVER, int(asked[-1]), *questions)
        for excerpt in excerpts(community.log, *rows, EVERYONE_MET):
            engines = Engines(community, member, NO_USER, excerpt=excerpt)
            found.append(engines.edges_at(excerpt.rows, top).tobytes())
    else:
        tables = Tables(community.log.user_capacity, one_pass=True)
        for user in users.tolist():
            engines = Engines(community, member, user, tables)
            found.append(engines.edges(positions, top).tobytes())
            engines.leave()
    return np.frombuffer(b"".join(found), EDGE)


@kernel
def _deliver(
    found: Records, positions: Ints, answers: Records, order: Ints, replies: Records
) -> None:
    question = 0
    for index, position in enumerate(positions):
        if position >= 0:
            answers[position] = found[index]
        else:
            replies[order[question]] = found[index]
            question += 1
