"""Profile-level trust (O'Donovan and Smyth 2005, Trust in Recommender Systems)."""

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records, grown, record
from engines.compute.blocks import Block
from engines.compute.kernels import kernel
from engines.ledgers.expertise import ExpertWeights
from engines.ledgers.snapshots import Snapshots
from engines.store.log import Histories, Opinions

RECORD = record(mean=np.float64, events=np.int64, advised=np.int64, right=np.int64)
UNPROVEN = 0.5  # Trust in a rater who has advised nobody yet.


class ProfileTrust(ExpertWeights):
    """The share of a rater's advice, to anyone, that was right.

    Its advice is what Resnick's formula would predict from that rater alone. A weight becomes
    the harmonic mean of this trust and the similarity.
    """

    class Settings(ExpertWeights.Settings):
        tolerance: float = Field(
            1.0, gt=0, description="Advice is right if nearer than this, in fifths of the scale"
        )

    settings: Settings

    def setup(self) -> None:
        super().setup()
        self.snapshots = Snapshots(at_first=UNPROVEN)
        self._records, self._judged = np.zeros(0, RECORD), 0

    def weights(self, users: int) -> Floats:
        log, new = self.log, slice(self._judged, self.log.size)
        self._records, self._judged = grown(self._records, users), log.size
        tolerance = self.settings.tolerance * log.scale.unit / log.scale.tick
        _judge_advice(log.user[new], tolerance, self._records, log.opinions, log.histories)
        right, advised = self._records["right"][:users], self._records["advised"][:users]
        return np.where(advised, right / np.maximum(advised, 1), UNPROVEN)

    def reweigh(self, block: Block, weights: Floats) -> None:
        alike, trust = np.maximum(weights, 0), self.snapshots.of(block)
        weights[:] = 2 * alike * trust / np.where(alike > 0, alike + trust, 1)


@kernel
def _judge_advice(
    users: Ints, tolerance: float, records: Records, opinions: Opinions, histories: Histories
) -> None:
    """Hold the advice of each event's earlier raters against the rating that its user gave."""
    _, _, raters, levels, _, _, _, untils = opinions
    for user in users:
        own = records[user]
        event = histories.entry[histories.start[user] + own.events]
        first = opinions.start[event.item]
        for slot in range(first, first + event.rank * (own.events > 0)):
            if raters[slot] != user and untils[slot] >= event.position:
                adviser = records[raters[slot]]
                miss = own.mean + levels[slot] - adviser.mean - event.level
                adviser.advised += 1
                adviser.right += abs(miss) < tolerance * (1 - 1e-9)
        own.mean, own.events = event.total / event.count, own.events + 1
