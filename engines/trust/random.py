"""The control: a fixed random weight for each pair of ids."""

import numpy as np

from engines.arrays import Floats, Ints
from engines.blocks import Block
from engines.kernels import inlined, kernel
from engines.trust.engine import TrustEngine


class RandomTrust(TrustEngine):
    def weigh(self, block: Block) -> Floats:
        seat = self.seat
        return _weigh(block, seat.log.key, seat.user, np.uint64(seat.seed % 2**64))


@kernel
def _weigh(block: Block, key: Ints, truster: int, seed: np.uint64) -> Floats:
    own = _mix(_mix(seed) ^ np.uint64(key[truster]))
    weights = np.empty(block.size)
    for row in block.rows:
        for index, user in enumerate(block.pool[row.first : row.last]):
            bits = np.int64(_mix(own ^ key[user]) >> np.uint64(11))
            weights[row.offset + index] = (bits + 1) * 2.0**-53
    return weights


@inlined
def _mix(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
