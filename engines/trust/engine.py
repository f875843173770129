"""The interface of a trust engine."""

from abc import ABC, abstractmethod
from enum import IntEnum

import numpy as np

from engines import settings
from engines.compute.arrays import Floats, Numbers
from engines.compute.blocks import Block
from engines.context import Context
from engines.ledgers.ledger import Ledger


class Newcomer(IntEnum):
    """What a principal with no ratings can be told."""

    UNCOVERED = 0
    REPUTATION = 1  # The plain mean of the item's opinions.
    WEIGHTED = 2  # The mean of the item's opinions, weighted by initial trust.


class TrustEngine(ABC):
    """One principal's trust in everyone else, learnt a block of events at a time.

    Args:
        context: Who the principal is, and what it may read.
        settings: An instance of the engine's own `Settings` class.
    """

    class Settings(settings.Settings):
        pass

    needs: type[Ledger] = Ledger  # The kind of ledger that it reads.
    newcomer_rule = Newcomer.UNCOVERED
    trusts_strangers = True  # Whether a user who shares no item can have any weight.
    hears_later = False  # Whether blocks include others' later ratings...
    credits_later = False  # ...and whether those count as evidence, for transposition too.
    least_items = 1  # The items that a principal must have rated to trust more than strangers.
    reads_excerpts = False  # Whether it can serve many principals at once: see `Excerpt`.
    takes_turns = False  # Whether it can serve one after another: see `opens` in `blocks.ROW`.
    stateless = False  # Whether it can take any principals' rows in any order, from the log itself.
    ceiling = np.inf  # Weights above this are shown as this.

    def __init__(self, context: Context, settings: Settings) -> None:
        self.context = context
        self.settings = settings
        self.setup()

    def setup(self) -> None:  # noqa: B027
        """Create the engine's state."""

    @abstractmethod
    def weigh(self, block: Block) -> Floats:
        """For each row in turn: weigh the users that it names, then learn its lesson."""

    def rank(self, block: Block, k: int) -> tuple[Block, Numbers]:
        """As `weigh`, when only the k largest positive weights of each row will be used.

        That allows two short cuts. A block that weighs everyone may come back without users who
        cannot be among the k, and weights may be left undivided by their row's `divisor`.
        """
        return block, self.weigh(block)
