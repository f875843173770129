"""Turning a risk engine's rulings into answers."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Ints, Records
from engines.compute.kernels import brief_kernel
from engines.risk.engine import Verdict
from principals.prediction.engines import Engines
from principals.prediction.seam import NOTHING


class Form(NamedTuple):
    """What the answers to questions are to hold."""

    fakes: tuple[int, int] = (0, 0)  # The range of origins that `fake_share` counts.
    clip: bool = True  # Whether predictions are kept on the scale.


class Answers:
    """An array of answers that is filled in the order in which rows are ruled on.

    If there is room in `positions`, each gets its event's position or, for a question, -1.
    """

    def __init__(self, form: Form, found: Records, positions: Ints = NOTHING) -> None:
        self.form, self.found, self.positions = form, found, positions
        self._filled = 0

    def add(self, engines: Engines, verdicts: Iterable[tuple[Records, Verdict]]) -> None:
        """Add the answers to the rows that these engines have judged."""
        log, labels, form = engines.log, engines.community.labels, self.form
        truth = (log.opinions.position, labels.origin, *form.fakes, *labels.fake_origins())
        bounds = (-np.inf, np.inf) if form.clip else (log.scale.low, log.scale.high)
        for rows, (rulings, advice) in verdicts:
            self._filled = _add(
                rows, rulings, advice, *truth, *bounds, self.positions, self.found, self._filled
            )


@brief_kernel
def _add(
    rows: Records,
    rulings: Records,
    advice: Records,
    rated_at: Ints,
    origin: Ints,
    asked_from: int,
    asked_to: int,
    fake_from: int,
    fake_to: int,
    low: float,
    high: float,
    positions: Ints,
    answers: Records,
    filled: int,
) -> int:
    """Add the answers of the rows that ask. Return how many there are.

    A prediction that stands at `low` or `high` has its clipping undone.
    """
    for index, row in enumerate(rows):
        if not row.asks:
            continue
        ruling, answer = rulings[index], answers[filled]
        if len(positions):
            positions[filled] = -1 if row.question >= 0 else row.position
        filled += 1
        used = advice[ruling.begin : ruling.begin if ruling.reason else ruling.end]
        answer.prediction, answer.reason = ruling.prediction, ruling.reason
        answer.opinions, answer.fake_share = len(used), 0
        least, beyond = (asked_from, asked_to) if row.question >= 0 else (fake_from, fake_to)
        if least < beyond:
            faked = whole = 0.0
            for one in used:
                at = rated_at[one.slot]
                whole += abs(one.weight)
                faked += abs(one.weight) * (0 <= at < len(origin) and least <= origin[at] < beyond)
            answer.fake_share = faked / whole if faked else 0
        if ruling.prediction == low or ruling.prediction == high:
            unclipped = ruling.base
            for one in used:
                unclipped += one.weight * one.opinion / ruling.norm
            if unclipped > high if ruling.prediction == high else unclipped < low:
                answer.prediction = unclipped
    return filled
