"""Passes over the log: one for each principal, shared out among a crew."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Ints, Records
from engines.compute.excerpts import Needs, excerpts
from engines.compute.kernels import kernel
from engines.compute.tables import Tables
from engines.risk.engine import Scope
from engines.risk.selection import EDGE
from engines.store.log import NEVER
from principals.community import Community
from principals.prediction.answers import Answers, Form
from principals.prediction.crew import Crew, share_out
from principals.prediction.engines import Engines
from principals.prediction.seam import ANSWER, Questions
from principals.prediction.shards import Shard, Way, answer_shards, edge_shards

NO_USER = -1  # The principal of engines that serve many.
EVERYONE_MET = Needs(anyone=True, ranks_everyone=True, strangers=True, least_items=1)


class Task(NamedTuple):
    """A shard, with what its principals are to answer."""

    member: int
    shard: Shard
    events: range
    questions: Questions  # Sorted by user, then by position.
    form: Form


def answer(
    community: Community,
    member: int,
    crew: Crew,
    events: range,
    answers: Records,
    questions: Questions,
    replies: Records,
    form: Form,
) -> None:
    """Write the answers to one policy's events into `answers`, and the questions' `replies`."""
    among = community.membership == member
    shards, crew = answer_shards(Engines(community, member, 0), among, events, questions, crew)
    shard_of = np.zeros(len(among), np.int64)
    for index, shard in enumerate(shards):
        shard_of[shard.users] = index
    order = _in_order(questions, shard_of)
    orders = np.split(
        order, shard_of[questions.user[order]].searchsorted(np.arange(1, len(shards)))
    )
    tasks = [
        Task(member, shard, events, Questions(*(column[own] for column in questions)), form)
        for shard, own in zip(shards, orders, strict=False)
    ]
    doing = f"Predicting with {community.policy.members[member].name}"
    for index, (positions, found) in share_out(crew, doing, _answer, community, tasks):
        _deliver(found, positions, answers, orders[index], replies)


def answer_alone(
    engines: Engines, events: range, positions: Ints, items: Ints, into: Answers
) -> None:
    """Have one principal predict its events in a range, and items as of ascending positions."""
    ask_from = events.start if events else NEVER
    into.add(engines, engines.consume(events.stop, ask_from, positions, items))


def edges(
    community: Community, member: int, crew: Crew, users: Ints, positions: Ints, top: int
) -> Iterator[Records]:
    """The users' edges to their `top` most trusted, as of each of these ascending positions."""
    if not len(users):
        return iter(())
    shards, crew = edge_shards(Engines(community, member, 0), users, len(positions), crew)
    doing = f"Asking whom users trust under {community.policy.members[member].name}"
    parts = [(member, shard, positions, top) for shard in shards]
    return (found for _, found in share_out(crew, doing, _edges, community, parts))


def _in_order(questions: Questions, shard_of: Ints) -> Ints:
    """The questions' indices by shard, then user, then position."""
    turn_of = np.argsort(np.argsort(shard_of, kind="stable")) if len(questions.user) else shard_of
    return np.argsort(turn_of[questions.user] << 32 | questions.position)


def _answer(community: Community, task: Task) -> tuple[Ints, Records]:
    """The shard's answers in order of user, and each one's event's position or, if none, -1."""
    member, (users, way, owed), events, (askers, items, positions), form = task
    answers = Answers(form, np.empty(owed, ANSWER), np.empty(owed, np.int32))
    ends = askers.searchsorted(users, side="right")
    if way == Way.ALONE:
        for turn, engines in enumerate(_one_by_one(community, member, users)):
            own = slice(ends[turn - 1] if turn else 0, ends[turn])
            answer_alone(engines, events, positions[own], items[own], answers)
        return answers.positions, answers.found

    engines = Engines(community, member, NO_USER)
    rows, bounds = engines.rows_for(users, events, ends, positions, items)
    if way == Way.IN_TURN:
        answers.add(engines, engines.judge_in_turn(rows, bounds))
    else:
        for excerpt in excerpts(community.log, rows, bounds, _needs(engines)):
            shared = Engines(community, member, NO_USER, excerpt=excerpt)
            answers.add(shared, shared.judge(excerpt.rows))
    return answers.positions, answers.found


def _edges(community: Community, part: tuple[int, Shard, Ints, int]) -> Records:
    member, (users, way, _), positions, top = part
    found = []  # As bytes, which join far quicker.
    if way == Way.ALONE:
        for engines in _one_by_one(community, member, users):
            found.append(engines.edges(positions, top).tobytes())
    else:
        asked, ends = np.tile(positions, len(users)), len(positions) * np.arange(1, len(users) + 1)
        questions = (ends, asked, np.full_like(asked, -1))
        rows = Engines(community, member, NO_USER).rows_for(users, range(0), *questions)
        for excerpt in excerpts(community.log, *rows, EVERYONE_MET):
            shared = Engines(community, member, NO_USER, excerpt=excerpt)
            found.append(shared.edges_at(excerpt.rows, top).tobytes())
    return np.frombuffer(b"".join(found), EDGE)


def _one_by_one(community: Community, member: int, users: Ints) -> Iterator[Engines]:
    """Yield each user's own engines, for one pass. They all borrow the same tables."""
    tables = Tables(community.log.user_capacity, one_pass=True)
    for user in users.tolist():
        engines = Engines(community, member, user, tables)
        yield engines
        engines.return_tables()


def _needs(engines: Engines) -> Needs:
    trust, scope = engines.trust, engines.risk.scope
    anyone, everyone = scope is not Scope.NOBODY, scope is Scope.EVERYONE
    return Needs(anyone, everyone, trust.trusts_strangers, trust.least_items)


@kernel
def _deliver(
    found: Records, positions: Ints, answers: Records, order: Ints, replies: Records
) -> None:
    """Put a shard's answers in their places: events' by position, and questions' by `order`."""
    question = 0
    for index, position in enumerate(positions):
        if position >= 0:
            answers[position] = found[index]
        else:
            replies[order[question]] = found[index]
            question += 1
