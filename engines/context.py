"""What a principal's engines are given: who it is, what it may read, and where to keep notes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from engines.compute.arrays import Floats, Ints
from engines.compute.blocks import Block
from engines.compute.tables import Tables
from engines.ledgers.ledger import Ledger
from engines.store.log import Log


class Ids(Protocol):
    """The ids of users, or of items, by number."""

    ids: list[str]

    def keys(self) -> Ints:
        """A 64-bit hash of each id."""


class Prior(Protocol):
    """A source of initial trust for pairs of users."""

    def overwrite(self, user: int, joined: int, block: Block, initial: Floats) -> None:
        """Set the user's initial trust in those of the block's users of whom it knows."""


class Context(NamedTuple):
    """A principal's number, and what its engines may read and write."""

    user: int
    log: Log
    ledger: Ledger
    tables: Tables
    seed: int
    priors: Sequence[Prior]
    users: Ids
    items: Ids
