"""Learning what another user's ratings mean (Lathia, Hailes and Capra 2008, Eq. 6)."""

from functools import cache
from typing import Any

import numpy as np

from engines.arrays import Floats, Records, kernel, record
from engines.blocks import Lesson
from engines.log import Opinions
from engines.scale import BANDS, Scale


@cache
def tally_type(sum_type: type) -> np.dtype[Any]:
    """For each band of a user's ratings: how far off they were, in fifths of a level, and n."""
    return record(bands=(sum_type, (BANDS, 2)))


def shifts(tally: Records, user: int, scale: Scale) -> Floats:
    distance, count = tally[user]["bands"].T
    return np.asarray(distance / np.maximum(count, 1) * scale.tick / BANDS)


@kernel
def hear(
    rows: Records,
    rulings: Records,
    advice: Records,
    tally: Records | None,
    credits_later: bool,
    span: int,
    opinions: Opinions,
) -> None:
    """Set each recommender's rating as `heard`, in levels: transposed if there is a tally."""
    for index, row in enumerate(rows):
        for one in advice[rulings[index].begin : rulings[index].end]:
            one.heard = opinions.level[one.slot]
            if tally is not None:
                bands, band = tally[one.user].bands, opinions.band[one.slot]
                one.heard += bands[band, 0] / (BANDS * max(bands[band, 1], 1))

        later = row.lesson == Lesson.LATER.value
        if tally is not None:  # noqa: SIM102 (Numba prunes only a test that stands alone)
            if row.lesson == Lesson.OWN.value or (later and credits_later):
                rater, level = opinions.rater[row.start : row.stop], opinions.level[row.start :]
                in_band, until = opinions.band[row.start :], opinions.until[row.start :]
                own, valid_at = row.level, row.valid_at
                for place in range(len(rater)):
                    if valid_at == 0 or until[place] >= valid_at:
                        bands, band = tally[rater[place]].bands, in_band[place]
                        bands[band, 0] += max(-span, min(span, BANDS * (own - level[place])))
                        bands[band, 1] += 1
