"""Choosing each prediction's recommenders. The risk engine completes the rulings and advice."""

from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Floats, Ints, Numbers, Record, Records, record
from engines.compute.blocks import Block
from engines.compute.kernels import brief_kernel, lean_kernel, piece
from engines.compute.top_k import scratch, strongest
from engines.risk.engine import ADVICE, RULING, Verdict
from engines.store.log import NEVER, Log

ALL = NEVER  # As k: no limit.
EDGE = record(position=np.int32, truster=np.int32, trustee=np.int32, trust=np.float64)


class Choice(NamedTuple):
    """Whom a principal listens to."""

    k: int
    floor: float  # The weight that a recommender must exceed.
    newcomers_hear_all: bool


def nearest_recommenders(block: Block, weights: Numbers, log: Log, choice: Choice) -> Verdict:
    """kNR: the k most trusted of those who have an opinion on the item."""
    rulings, advice, shortlist, work = _room(block.rows, weights, choice)
    chosen = _among_named(
        block.rows, block.pool, weights, *choice, log.seniority, log.opinions.until, rulings,
        advice, shortlist, work,
    )  # fmt: skip
    return Verdict(rulings, advice[:chosen])


def nearest_neighbours(
    block: Block, weights: Numbers, log: Log, choice: Choice, neighbours: Floats
) -> Verdict:
    """kNN: the k most trusted of everyone, then those of them with an opinion on the item.

    `neighbours` is working space for their weights. It has a zero for each user, before and after.
    """
    rulings, advice, shortlist, work = _room(block.rows, weights, choice)
    chosen = _among_everyone(
        block.rows, block.pool, weights, *choice, log.seniority, log.opinions.until, rulings,
        advice, shortlist, work, log.opinions.rater, neighbours,
    )  # fmt: skip
    return Verdict(rulings, advice[:chosen])


def most_trusted(block: Block, weights: Numbers, log: Log, k: int) -> Records:
    """The edges to the k most trusted of the pool, for each row that asks for trust alone."""
    rulings, advice = nearest_recommenders(block, weights, log, Choice(k, 0.0, False))
    edges, counts = np.empty(len(advice), EDGE), rulings["end"] - rulings["begin"]
    edges["position"] = block.rows["position"].repeat(counts)
    edges["truster"] = block.rows["user"].repeat(counts)
    edges["trustee"], edges["trust"] = advice["user"], advice["weight"]
    return edges


@lean_kernel
def _among_named(
    rows: Records,
    pool: Ints,
    weights: Numbers,
    k: int,
    floor: float,
    newcomers_hear_all: bool,
    seniority: Ints,
    untils: Ints,
    rulings: Records,
    advice: Records,
    shortlist: Ints,
    work: Numbers,
) -> int:
    """Choose each row's recommenders among the users whom it names. Return the advice's length."""
    chosen = 0
    for index, row in enumerate(rows):
        rulings[index].begin = chosen
        if row.last > row.first:
            users, until = pool[row.first : row.last], untils[row.start :]
            trust, start = weights[row.offset : row.offset + len(users)], row.start
            limit, bar = _limits(row, k, floor, newcomers_hear_all)
            found = strongest(
                trust, users, until, row.valid_at, row.me, limit, bar, seniority, shortlist, work
            )
            for at in range(np.uint64(found)):
                one, place = advice[np.uint64(chosen) + at], shortlist[at]
                one.slot, one.user = start + place, users[place]
                one.weight = trust[place] / row.divisor
            chosen += found
        rulings[index].end = chosen
    return chosen


@lean_kernel
def _among_everyone(
    rows: Records,
    pool: Ints,
    weights: Numbers,
    k: int,
    floor: float,
    newcomers_hear_all: bool,
    seniority: Ints,
    untils: Ints,
    rulings: Records,
    advice: Records,
    shortlist: Ints,
    work: Numbers,
    rater: Ints,
    neighbours: Floats,
) -> int:
    """As `_among_named`, but keep only those of the chosen who have rated the row's item.

    A row that names nobody has the neighbours of the row before it.
    """
    chosen, found, users = 0, 0, pool
    for index, row in enumerate(rows):
        rulings[index].begin = chosen
        if row.last > row.first:
            for place in shortlist[:found]:
                neighbours[users[place]] = 0
            users = pool[row.first : row.last]
            trust = weights[row.offset : row.offset + len(users)]
            limit, bar = _limits(row, k, floor, newcomers_hear_all)
            found = strongest(
                trust, users, untils, 0, row.me, limit, bar, seniority, shortlist, work
            )
            for place in shortlist[:found]:
                neighbours[users[place]] = trust[place] / row.divisor
        if row.asks:
            valid_at = row.valid_at
            for slot in range(np.uint64(row.start), np.uint64(row.stop)):
                if neighbours[rater[slot]] and (valid_at == 0 or untils[slot] >= valid_at):
                    one, chosen = advice[np.uint64(chosen)], chosen + 1
                    one.slot, one.user, one.weight = slot, rater[slot], neighbours[rater[slot]]
        rulings[index].end = chosen
    for place in shortlist[:found]:
        neighbours[users[place]] = 0
    return chosen


@piece
def _limits(row: Record, k: int, floor: float, newcomers_hear_all: bool) -> tuple[int, float]:
    """How many users the row listens to, and the weight that they must exceed."""
    return (ALL, 0.0) if newcomers_hear_all and row.events == 0 else (k, floor)


def _room(
    rows: Records, weights: Numbers, choice: Choice
) -> tuple[Records, Records, Ints, Numbers]:
    """Blank rulings, room for their advice, and working space."""
    most_advice, longest = _sizes(rows, choice.k, choice.newcomers_hear_all)
    shortlist, work = scratch(longest, weights.dtype)
    return np.zeros(len(rows), RULING), np.empty(most_advice + 1, ADVICE), shortlist, work


@brief_kernel
def _sizes(rows: Records, k: int, newcomers_hear_all: bool) -> tuple[int, int]:
    """The most advice that the rows can take, and the most users that one of them names."""
    most_advice = longest = 0
    for row in rows:
        if row.asks:
            named = row.stop - row.start if row.item >= 0 else row.last - row.first
            most_advice += min(_limits(row, k, 0.0, newcomers_hear_all)[0], named)
            longest = max(longest, row.last - row.first)
    return most_advice, longest
