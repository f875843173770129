"""Correct the baseline by the surprises of the raters who tell the principal most."""

from typing import cast

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.blocks import Block
from engines.compute.kernels import kernel, lean_kernel
from engines.ledgers.surprises import Surprises
from engines.risk.engine import RiskEngine, Verdict
from engines.risk.selection import Choice, nearest_recommenders

OVERLAP = 0.6  # Recommenders partly repeat one another, so their advice does not simply add up.


class Corrections(RiskEngine):
    """Predicts the baseline, plus the trust-weighted surprises of the k most telling raters."""

    class Settings(RiskEngine.Settings):
        k: int = Field(30, ge=1, le=10**9, description="How many users to listen to")
        sway: float = Field(
            5.0, ge=0, description="The most that advice moves a prediction, in fifths of the scale"
        )

    settings: Settings
    needs = Surprises
    reads_excerpts = takes_turns = True

    def judge(self, block: Block, weights: Floats) -> Verdict:
        context, k, sway = self.context, self.settings.k, self.settings.sway
        log, scale, ledger = context.log, context.log.scale, cast(Surprises, context.ledger)
        said = log.notes(ledger.column)
        strengths, choice = np.empty_like(weights), Choice(k, 0.0 if sway else np.inf, False)
        _measure(block.rows, weights, said, strengths)
        rulings, advice = nearest_recommenders(block, strengths, log, choice)
        bases = ledger.baselines(block.rows)
        terms = (sway, scale.low, scale.high, scale.tick, scale.unit)
        _correct(block.rows, bases, weights, rulings, advice, said, log.opinions.level, *terms)
        return Verdict(rulings, advice)


@lean_kernel
def _measure(rows: Records, weights: Floats, said: Floats, strengths: Floats) -> None:
    """Set each strength to the size of its weight, or to 0 where the rater has nothing to add."""
    for row in rows:
        offset, start = np.uint64(row.offset), np.uint64(row.start)
        for at in range(np.uint64(row.last - row.first)):
            size = abs(weights[offset + at])
            strengths[offset + at] = size if said[start + at] else 0.0


@kernel
def _correct(
    rows: Records,
    bases: Floats,
    weights: Floats,
    rulings: Records,
    advice: Records,
    said: Floats,
    levels: Ints,
    sway: float,
    low: float,
    high: float,
    tick: float,
    unit: float,
) -> None:
    for index, row in enumerate(rows):
        ruling, pull, strength = rulings[index], 0.0, 0.0
        for one in advice[ruling.begin : ruling.end]:
            rank = one.slot - row.start
            surprise = np.float64(said[one.slot])
            one.weight, one.opinion = weights[row.offset + rank], surprise * unit
            one.heard = low + levels[one.slot] * tick
            pull += one.weight * surprise
            strength += abs(one.weight)
        ruling.base, ruling.norm = bases[index], 1 + OVERLAP * strength
        if abs(pull) > sway * ruling.norm:
            ruling.norm = abs(pull) / sway
        ruling.prediction = min(max(ruling.base + unit * pull / ruling.norm, low), high)
