"""Among peers, trust in a rater's word is the rater's own standing as a partner."""

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.blocks import Block
from engines.compute.kernels import kernel, piece
from engines.risk.beta import loss_share
from engines.store.log import Log, Opinions
from engines.trust.engine import TrustEngine

MEMORY = 0.6
FAINTEST = 0.01
STRANGERS_RISK = 0.1


class Standing(TrustEngine):
    """One less the recent share of a rater's partners who rated it under the middle of the scale.

    Where users are not rated, everyone has the standing of a stranger.
    """

    stateless = True

    def weigh(self, block: Block) -> Floats:
        return _weigh(block.rows, block.pool, block.size, *standing_terms(self.context.log))


def standing_terms(log: Log) -> tuple[float, Ints, Opinions, Ints]:
    """What `standing` needs of the log."""
    middle = (log.scale.high - log.scale.low) / 2 / log.scale.tick
    return round(middle, 6), log.peers.as_item, log.opinions, log.silenced


@piece
def standing(
    user: int, position: int, middle: float, as_item: Ints, opinions: Opinions, silenced: Ints
) -> float:
    if as_item[user] < 0:
        return 1 - STRANGERS_RISK
    return 1 - loss_share(
        as_item[user], position, middle, MEMORY, FAINTEST, STRANGERS_RISK, 1.0, opinions, silenced
    )


@kernel
def _weigh(
    rows: Records,
    pool: Ints,
    size: int,
    middle: float,
    as_item: Ints,
    opinions: Opinions,
    silenced: Ints,
) -> Floats:
    weights = np.empty(size)
    for row in rows:
        for index, user in enumerate(pool[row.first : row.last]):
            weights[row.offset + index] = standing(
                user, row.position, middle, as_item, opinions, silenced
            )
    return weights
