"""Significance-weighted Pearson correlation (Lathia, Hailes and Capra 2008, Eq. 1)."""

import numpy as np

from engines.arrays import Floats, Records, kernel
from engines.blocks import Block
from engines.log import Histories, Opinions
from engines.profiles import PROFILE, look_up
from engines.trust.co_ratings import Similarity, angle, learn, rounded

FULL_SIGNIFICANCE = 50  # Co-rated items.


class Pearson(Similarity):
    def setup(self) -> None:
        super().setup()
        self.profiles = self.seat.tables.zeros(PROFILE)

    def weigh(self, block: Block) -> Floats:
        log = self.seat.log
        return _weigh(block, self.sums, self.grain, self.profiles, log.opinions, log.histories)


@kernel
def _weigh(
    block: Block,
    sums: Records,
    grain: float,
    profiles: Records,
    opinions: Opinions,
    histories: Histories,
) -> Floats:
    _, _, rater, level, _, replaced, _, until = opinions
    start, length, entry, end = histories
    weights = np.zeros(block.size)
    for row in block.rows:
        for index, user in enumerate(block.pool[row.first : row.last]):
            pair, profile = sums[user], profiles[user]
            if pair.n:
                if profile.expires <= row.position:
                    look_up(profile, user, row.position, start, length, entry, end)
                significance = min(pair.n, FULL_SIGNIFICANCE) * (1 / FULL_SIGNIFICANCE)
                correlation = angle(pair, row.mean, profile.mean, grain)
                weights[row.offset + index] = rounded(correlation * significance)
        learn(row, sums, grain, rater, level, replaced, until)
    return weights
