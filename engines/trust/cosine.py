"""Cosine similarity of raw ratings over co-rated items (the expertise paper's Eq. 2)."""

import numpy as np

from engines.arrays import Floats, Records, kernel
from engines.blocks import Block
from engines.log import Opinions
from engines.trust.co_ratings import Similarity, angle, learn, rounded


class Cosine(Similarity):
    def weigh(self, block: Block) -> Floats:
        log = self.seat.log
        return _weigh(block, self.sums, self.grain, -log.scale.low / log.scale.tick, log.opinions)


@kernel
def _weigh(block: Block, sums: Records, grain: float, zero: float, opinions: Opinions) -> Floats:
    _, _, rater, level, _, replaced, _, until = opinions
    weights = np.empty(block.size)
    for row in block.rows:
        for index, user in enumerate(block.pool[row.first : row.last]):
            weights[row.offset + index] = rounded(angle(sums[user], zero, zero, grain))
        learn(row, sums, grain, rater, level, replaced, until)
    return weights
