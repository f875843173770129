"""What trust engines and risk engines have in common."""

from abc import ABC

from engines import settings
from engines.ledgers.ledger import Ledger


class Engine(ABC):  # noqa: B024
    """Works for one principal, a block of events at a time.

    To save calls from Python, many principals share a pair of built-in engines if both engines
    allow the same way of sharing.

    Attributes:
        needs: The kind of ledger that it reads.
        reads_excerpts: Whether it can serve many principals at once, through an `Excerpt`.
        takes_turns: Whether it can serve one principal after another, wiping its tables at each
            row that `opens` a turn.
        stateless: Whether it can take any principals' rows in any order, and learns from none.
    """

    class Settings(settings.Settings):
        pass

    needs: type[Ledger] = Ledger
    reads_excerpts = False
    takes_turns = False
    stateless = False

    def setup(self) -> None:  # noqa: B027
        """Create the engine's state."""
