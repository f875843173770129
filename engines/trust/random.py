"""The control: a fixed random weight for each pair of ids."""

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.blocks import Block
from engines.compute.excerpts import Excerpt
from engines.compute.kernels import kernel
from engines.seeds import scrambled
from engines.trust.engine import TrustEngine


class RandomTrust(TrustEngine):
    reads_excerpts = takes_turns = True

    def weigh(self, block: Block) -> Floats:
        keys, log = self.context.users.keys(), self.context.log
        others = keys.take(log.users) if isinstance(log, Excerpt) else keys
        return _weigh(*block, keys, others, np.uint64(self.context.seed % 2**64))


@kernel
def _weigh(
    rows: Records, pool: Ints, size: int, keys: Ints, others: Ints, salt: np.uint64
) -> Floats:
    weights = np.empty(size)
    for row in rows:
        own = scrambled(scrambled(salt) ^ np.uint64(keys[row.user]))
        for index, user in enumerate(pool[row.first : row.last]):
            bits = np.int64(scrambled(own ^ others[user]) >> np.uint64(11))
            weights[row.offset + index] = (bits + 1) * 2.0**-53
    return weights
