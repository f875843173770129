"""Ledgers that multiply each weight by its owner's expertise (the expertise paper's Eq. 7)."""

from abc import ABC, abstractmethod

from pydantic import Field

from engines.compute.arrays import Floats
from engines.compute.blocks import Block
from engines.ledgers import expert_scores
from engines.ledgers.ledger import Ledger
from engines.ledgers.snapshots import FIRST_PERIOD, Snapshots, require_room

SLOWING = 20  # By default each period is longer by a 20th, so that all the work stays linear.


class ExpertWeights(Ledger, ABC):
    """Multiplies each weight by a figure for its user, which is 1 until the first refresh."""

    class Settings(Ledger.Settings):
        refresh: int | None = Field(
            None, ge=1, description="Events between updates. By default 1,000, growing by 5%"
        )

    settings: Settings
    period: int

    def setup(self) -> None:
        require_room(self.settings.refresh, len(self.log.user), self.log.user_capacity)
        self.period = self.settings.refresh or FIRST_PERIOD
        self.snapshots = Snapshots(at_first=1.0)

    @abstractmethod
    def weights(self, users: int) -> Floats:
        """A weight for each of this many users, from the log as it is."""

    def refresh(self) -> None:
        self.snapshots.issue(self.log.size, self.weights(self.log.user_capacity + 1))
        if not self.settings.refresh:
            self.period += self.period // SLOWING

    def reweigh(self, block: Block, weights: Floats) -> None:
        weights *= self.snapshots.of(block)


class Expertise(ExpertWeights):
    class Settings(ExpertWeights.Settings):
        alpha: float = Field(0.0, ge=0, le=1, description="0 sums items' quality, 1 averages it")
        emphasis: float = Field(2.4, ge=0, le=16, description="The exponent of expertise")
        area: str | None = Field(None, description="Whose experts count. By default, all items'")

    settings: Settings

    def setup(self) -> None:
        super().setup()
        if self.settings.area is not None:
            expert_scores.area_items(self.log, self.settings.area)

    def weights(self, users: int) -> Floats:
        log, settings = self.log, self.settings
        ratings = expert_scores.ratings_in(log, log.size, settings.area)
        known = expert_scores.knowledge(ratings, users, settings.alpha)
        return expert_scores.emphasised(known, settings.emphasis)


class Judgement(ExpertWeights):
    def weights(self, users: int) -> Floats:
        ratings = expert_scores.ratings_in(self.log, self.log.size)
        return expert_scores.emphasised(expert_scores.judgement(ratings, users), 1)
