"""The influence limiter (Resnick and Sami 2007).

An item's raters move a principal's prediction in turn, each as far as its reputation allows, and
stake that reputation on the move. No reputation falls below zero, so the moves of n accounts
add at most n times `reputation` to one principal's squared errors, whatever they rate.
"""

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Record, Records
from engines.compute.blocks import Block, Lesson
from engines.compute.kernels import kernel, piece
from engines.risk.engine import ADVICE, RULING, Reason, RiskEngine, Verdict
from engines.store.scale import Scale
from engines.trust.engine import TrustEngine

GAIN = np.dtype(np.float64)


class Stakes(TrustEngine):
    """Trust is a rater's reputation with this principal, up to 1."""

    class Settings(TrustEngine.Settings):
        reputation: float = Field(
            0.05, gt=0, le=1, description="What each rater starts with, and so the most it can cost"
        )

    settings: Settings

    def setup(self) -> None:
        self.gains = self.context.tables.zeros(GAIN)

    def weigh(self, block: Block) -> Floats:
        log, opinions = self.context.log, self.context.log.opinions
        rule = (self.context.user, self.settings.reputation, _top_level(log.scale))
        said = (opinions.rater, opinions.level, opinions.until, log.silenced)
        return _weigh(block.rows, block.pool, block.size, self.gains, *rule, *said)


class LimitedMoves(RiskEngine):
    """Starts from the principal's own mean. Each part of an explanation is one rater's move."""

    base_name = "own mean"

    def judge(self, block: Block, weights: Floats) -> Verdict:
        scale, opinions = self.context.log.scale, self.context.log.opinions
        rule = (self.context.user, _top_level(scale), scale.low, scale.high)
        said = (opinions.rater, opinions.level, opinions.until)
        return Verdict(*_judge(block.rows, weights, *rule, *said))


def _top_level(scale: Scale) -> float:
    """Levels are divided by this, so that predictions and squared errors lie from 0 to 1."""
    return max(1.0, float(scale.levels(scale.high)))


@piece
def _opening(row: Record, top: float) -> float:
    return float(row.mean / top if row.events else 0.5)


@piece
def _move(prediction: float, heard: float, opinion: float) -> float:
    """The move of an unlimited rater: its opinion joins a mean of the weight `heard`."""
    return (opinion - prediction) / (heard + 1)


@kernel
def _weigh(
    rows: Records,
    pool: Ints,
    size: int,
    gains: Floats,
    me: int,
    initial: float,
    top: float,
    raters: Ints,
    levels: Ints,
    untils: Ints,
    silenced: Ints,
) -> Floats:
    weights = np.empty(size)
    for row in rows:
        for index, user in enumerate(pool[row.first : row.last]):
            weights[row.offset + index] = max(0.0, min(1.0, initial + gains[user]))
        if row.lesson != Lesson.OWN.value:
            continue
        prediction, heard, outcome = _opening(row, top), 1.0, row.level / top
        for slot in range(row.start, row.stop):
            user = raters[slot]
            if user != me and untils[slot] >= row.valid_at and silenced[user] > row.position:
                stake = max(0.0, min(1.0, initial + gains[user]))
                move, error = _move(prediction, heard, levels[slot] / top), prediction - outcome
                gains[user] += stake * (error**2 - (error + move) ** 2)
                prediction, heard = prediction + stake * move, heard + stake
    return weights


@kernel
def _judge(
    rows: Records,
    weights: Floats,
    me: int,
    top: float,
    low: float,
    high: float,
    raters: Ints,
    levels: Ints,
    untils: Ints,
) -> tuple[Records, Records]:
    rulings, advice = np.zeros(len(rows), RULING), np.empty(len(weights), ADVICE)
    moves, width = 0, high - low
    for index, row in enumerate(rows):
        ruling, prediction, heard, others = rulings[index], _opening(row, top), 1.0, False
        ruling.begin, ruling.base, ruling.norm = moves, low + prediction * width, 1.0
        for slot in range(row.first, row.last):
            stake = weights[row.offset + slot - row.first]
            if raters[slot] == me or untils[slot] < row.valid_at:
                continue
            others = True
            if stake > 0:
                one, move = advice[moves], _move(prediction, heard, levels[slot] / top)
                one.slot, one.user, one.weight = slot, raters[slot], stake
                one.heard, one.opinion = low + levels[slot] / top * width, move * width
                prediction, heard, moves = prediction + stake * move, heard + stake, moves + 1
        ruling.end, ruling.prediction = moves, max(low, min(high, low + prediction * width))
        if ruling.end == ruling.begin:
            ruling.prediction = np.nan
            ruling.reason = Reason.NO_TRUST.value if others else Reason.NO_OPINIONS.value
    return rulings, advice[:moves]
