"""Learning what another user's ratings mean (Lathia, Hailes and Capra 2008, Eq. 6).

A tally has, for each user and each band of its ratings, how far the principal's own ratings lay
from them, in fifths of a level, and how many there were.
"""

from functools import cache
from typing import Any

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.blocks import teaches
from engines.compute.kernels import kernel, piece
from engines.compute.tables import wipe
from engines.store.scale import BANDS, Scale

STRETCH = 2048  # Raters who are tallied at a time.
ONE = np.uint64(1)  # Unsigned indices spare Numba a check for negative ones.


@cache
def tally_type(sum_type: type) -> np.dtype[Any]:
    return np.dtype((sum_type, 2 * BANDS))


def shifts(tally: Ints, user: int, scale: Scale) -> Floats:
    """What is added to the user's ratings in each band."""
    distance, count = tally.reshape(-1, BANDS, 2)[user].T
    return np.asarray(distance / np.maximum(count, 1) * scale.tick / BANDS)


@kernel
def hear(
    rows: Records,
    rulings: Records,
    advice: Records,
    tally: Ints | None,
    places: Ints | None,
    placed: Ints | None,
    credits_later: bool,
    span: int,
    raters: Ints,
    levels: Ints,
    bands: Ints,
    untils: Ints,
) -> None:
    """Set each recommender's rating as `heard`, in levels: transposed if there is a tally.

    Each row's lesson then goes into the tally. If there are `places`, only the users who are
    `placed` are tallied, each in its place.
    """
    sifted, cells = np.empty(STRETCH, np.uint32), np.empty(STRETCH, np.uint32)
    distances = np.empty(STRETCH, levels.dtype)
    narrow = levels.dtype.type  # Numba would work in 64 bits, and so on fewer values at a time.
    for index, row in enumerate(rows):
        if tally is not None and row.opens:
            wipe(tally)
        for one in advice[rulings[index].begin : rulings[index].end]:
            one.heard = levels[one.slot]
            if tally is not None:
                place = one.user if places is None else places[one.user]
                cell = _cell(place, bands[one.slot])
                one.heard += tally[cell] / (BANDS * max(tally[cell + ONE], 1))

        own, valid_at = row.level, row.valid_at
        learns = teaches(row, credits_later)
        if tally is not None:
            for start in range(row.start, row.stop if learns else 0, STRETCH):
                first, found = np.uint64(start), np.uint64(min(STRETCH, row.stop - start))
                if placed is not None:
                    met, found = found, np.uint64(0)
                    for seen in range(first, first + met):
                        sifted[found], found = seen, found + placed[raters[seen]]
                for at in range(found):
                    slot = first + at if places is None else sifted[at]
                    place = raters[slot] if places is None else places[raters[slot]]
                    cells[at] = _cell(place, bands[slot])
                    distance = narrow(BANDS * (own - levels[slot]))
                    distances[at] = max(narrow(-span), min(narrow(span), distance))
                for at in range(found):
                    slot = first + at if places is None else sifted[at]
                    if valid_at == 0 or untils[slot] >= valid_at:
                        cell = np.uint64(cells[at])
                        tally[cell] += distances[at]
                        tally[cell + ONE] += 1


@piece
def _cell(place: int, band: int) -> np.uint64:
    """Where a tally has this user's distance for a band. Its count comes next."""
    return np.uint64(2 * (BANDS * place + band))
