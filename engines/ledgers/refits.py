"""The ledger of a refitted model, which lists the positions at which it is refitted."""

from engines.ledgers.ledger import Ledger

LEAST_PERIOD = 10
GROWTH = 20  # With no `every`, a period is a 20th of the events so far, so the work stays linear.


class Refits(Ledger):
    period: int

    def setup(self) -> None:
        self.every: int | None = self.settings.every  # type: ignore[attr-defined]
        self.period, self.elapsed = self.every or LEAST_PERIOD, 0
        self.positions: list[int] = []

    def refit(self) -> None:
        """Have the model refitted now, without moving its periodic refits."""
        self.positions.append(self.log.size)

    def refresh(self) -> None:
        self.refit()
        self.elapsed += self.period
        self.period = self.every or max(LEAST_PERIOD, self.elapsed // GROWTH)
