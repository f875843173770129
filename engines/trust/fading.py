"""Learnt trust that forgets: older events count for less, above and below the line of Eq. 7."""

import numpy as np

from engines.compute.arrays import Floats, Ints, Records, record
from engines.compute.blocks import Block, Lesson
from engines.compute.kernels import kernel, piece
from engines.context import Context
from engines.trust.half_life import length_of

EARNED = record(value=np.float64, clock=np.float64)  # A sum, as it stood at that clock.


class Fading:
    """One principal's fading sums. They age at each of its events, by one or by the time passed.

    Args:
        context: The principal's.
        half_life: A number of the principal's own events, or a time.
        sharpness: The exponent of an opinion's value.
        perfect: The value of full agreement, in which `weigh` is given its prior and extras.
    """

    def __init__(
        self, context: Context, half_life: float | str, sharpness: float, perfect: float
    ) -> None:
        self.log, self.earned = context.log, context.tables.zeros(EARNED)
        self.rule = (*length_of(half_life), context.log.scale.span_ticks, sharpness, perfect)
        self.state = np.zeros(3)  # The clock in half-lives, the fading count, the latest time.

    def weigh(
        self, block: Block, prior: float, prior_events: bool, extras: Floats | None
    ) -> Floats:
        opinions = self.log.opinions
        own = (self.earned, self.state, *self.rule, prior, prior_events, extras)
        said = (opinions.rater, opinions.level, opinions.until, self.log.timestamp)
        return _weigh(block.rows, block.pool, block.size, *own, *said)


@piece
def _faded(earned: Records, user: int, clock: float) -> float:
    return float(earned[user].value * np.exp2(earned[user].clock - clock))


@kernel
def _weigh(
    rows: Records,
    pool: Ints,
    size: int,
    earned: Records,
    state: Floats,
    half_life: float,
    timed: bool,
    span: int,
    sharpness: float,
    perfect: float,
    prior: float,
    prior_events: bool,
    extras: Floats | None,
    raters: Ints,
    levels: Ints,
    untils: Ints,
    timestamps: Floats,
) -> Floats:
    weights = np.empty(size)
    clock, events, latest = state[0], state[1], state[2]
    for row in rows:
        for index, user in enumerate(pool[row.first : row.last]):
            above, below = prior + _faded(earned, user, clock), events + prior_events
            if extras is not None:
                above += extras[0, row.offset + index]
                below += extras[1, row.offset + index]
            weights[row.offset + index] = above / (perfect * max(below, 1.0))
        if row.lesson == Lesson.OWN.value:
            now = timestamps[row.position] if timed else float(row.events)
            passed = max(0.0, now - latest) / half_life if row.events else 0.0
            latest = max(latest, now) if row.events else now
            clock, events = clock + passed, events * np.exp2(-passed) + 1
            for slot in range(row.start, row.stop):
                if untils[slot] >= row.valid_at:
                    user, value = raters[slot], 1 - abs(row.level - levels[slot]) / span
                    value = value if sharpness == 1 else value**sharpness
                    earned[user].value = _faded(earned, user, clock) + perfect * value
                    earned[user].clock = clock
    state[0], state[1], state[2] = clock, events, latest
    return weights
