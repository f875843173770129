"""The interface of a trust engine."""

from abc import abstractmethod
from enum import IntEnum

import numpy as np

from engines.compute.arrays import Floats, Numbers
from engines.compute.blocks import Block
from engines.context import Context
from engines.engine import Engine


class Newcomer(IntEnum):
    """What a principal with no ratings can be told."""

    UNCOVERED = 0
    REPUTATION = 1  # The plain mean of the item's opinions.
    WEIGHTED = 2  # The mean of the item's opinions, weighted by initial trust.


class TrustEngine(Engine):
    """One principal's trust in everyone else, learnt a block of events at a time.

    Args:
        context: Who the principal is, and what it may read.
        settings: An instance of the engine's own `Settings` class.
    """

    newcomer_rule = Newcomer.UNCOVERED
    trusts_strangers = True  # Whether a user who shares no item can have any weight.
    hears_later = False  # Whether blocks include others' later ratings...
    credits_later = False  # ...and whether those count as evidence, for transposition too.
    least_items = 1  # The items that a principal must have rated to trust more than strangers.
    ceiling = np.inf  # Weights above this are shown as this.

    def __init__(self, context: Context, settings: Engine.Settings) -> None:
        self.context = context
        self.settings = settings
        self.setup()

    @abstractmethod
    def weigh(self, block: Block) -> Floats:
        """For each row in turn: weigh the users that it names, then learn its lesson."""

    def rank(self, block: Block, k: int) -> tuple[Block, Numbers]:
        """As `weigh`, when only the k largest positive weights of each row will be used.

        Return the block that the weights belong to. Two short cuts are allowed: rows that name
        everyone may drop users who cannot be among the k, and a row's weights may be left
        undivided, with its `divisor` set to what they are to be divided by.
        """
        return block, self.weigh(block)
