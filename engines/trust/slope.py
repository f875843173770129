"""Trust as information: how well another user's surprises have foretold one's own."""

from typing import cast

import numpy as np

from engines.compute.arrays import Floats, Ints, Records, record
from engines.compute.blocks import Block, Lesson
from engines.compute.kernels import lean_kernel
from engines.ledgers.surprises import Surprises
from engines.trust.engine import TrustEngine

SCEPTICISM = 75.0  # Squared units of surprise that it takes to earn half of the true slope.
EVIDENCE = record(agreement=np.float64, boldness=np.float64)  # Sums of x * y and of y * y.


class SlopeTrust(TrustEngine):
    """The ridge regression slope of own surprises x on a user's y. An opposite's is negative."""

    needs = Surprises
    trusts_strangers = False
    reads_excerpts = takes_turns = True

    def setup(self) -> None:
        self.evidence = self.context.tables.zeros(EVIDENCE)

    def weigh(self, block: Block) -> Floats:
        ledger, opinions = cast(Surprises, self.context.ledger), self.context.log.opinions
        said = self.context.log.notes(ledger.column)
        weights, known = np.empty(block.size), (self.evidence, ledger.ratings, said)
        _weigh(block.rows, block.pool, weights, *known, opinions.rater, opinions.until)
        return weights


@lean_kernel
def _weigh(
    rows: Records,
    pool: Ints,
    weights: Floats,
    evidence: Records,
    ratings: Records,
    said: Floats,
    raters: Ints,
    untils: Ints,
) -> None:
    for row in rows:
        if row.opens:
            for known in evidence:
                known.agreement = known.boldness = 0
        users, trust = pool[row.first : row.last], weights[row.offset :]
        for index in range(len(users)):
            known = evidence[users[index]]
            trust[index] = known.agreement / (known.boldness + SCEPTICISM)

        if row.lesson == Lesson.OWN.value:
            rater, until = raters[row.start : row.stop], untils[row.start :]
            own, theirs = np.float64(ratings[row.position].surprise), said[row.start :]
            valid_at = row.valid_at
            for index in range(len(rater)):
                if valid_at == 0 or until[index] >= valid_at:
                    known, surprise = evidence[rater[index]], np.float64(theirs[index])
                    known.agreement += own * surprise
                    known.boldness += surprise * surprise
