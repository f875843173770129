"""Initial trust from what the whole community thinks of a user."""

import numpy as np

from engines.compute.arrays import Floats
from engines.compute.blocks import Block
from engines.ledgers.snapshots import Snapshots


class Reputations:
    """A principal starts from the reputations that held when it joined. NaN is no reputation."""

    def __init__(self) -> None:
        self.snapshots = Snapshots(at_first=np.nan)

    def overwrite(self, user: int, joined: int, block: Block, initial: Floats) -> None:
        reputations = self.snapshots.of(block, latest=joined)
        np.copyto(initial, reputations, where=~np.isnan(reputations))
