"""The textbook's item-based nearest neighbours."""

from threading import Lock
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints
from engines.compute.kernels import kernel
from engines.compute.top_k import scratch, strongest
from engines.models.refitted import Fit, Refitted

ROUNDS, USER_DAMPING, ITEM_DAMPING = 10, 15, 10  # Of the baselines, as in Surprise.
SHRINKAGE = 100.0  # The common raters at which a similarity counts half, as in Surprise.
MOST_KEPT = 2**24  # Similarities, of 8 bytes each. Any more are worked out each time.
UNKNOWN = -1


class ItemKnn(Refitted):
    """A baseline, corrected by the user's own ratings of the k items most like the one asked for.

    It is Surprise's `KNNBaseline` on items, with the similarity `pearson_baseline` (Hug,
    "Surprise: a Python library for recommender systems", JOSS 2020).
    """

    class Settings(Refitted.Settings):
        every: int | None = Field(  # type: ignore[assignment]
            None, ge=1, description="Genuine events between refits. Unset: 5% of those so far"
        )
        k: int = Field(40, ge=1, le=10**9, description="How many of the user's items to go by")

    settings: Settings

    def fit(self, users: Ints, items: Ints, ratings: Floats) -> Fit:
        return _Neighbourhoods(users, items, ratings, self.settings.k)


class Residuals(NamedTuple):
    """Ratings less their baselines, by user or by item. Row r's are at `start[r]:start[r + 1]`."""

    start: Ints
    column: Ints
    value: Floats

    @classmethod
    def of(cls, rows: Ints, columns: Ints, values: Floats, count: int) -> Self:
        order = np.argsort(rows, kind="stable")
        start = np.append(0, np.cumsum(np.bincount(rows, minlength=count)))
        return cls(start, columns[order].astype(np.uint32), values[order])


class Similarities(NamedTuple):
    """The positive similarities of the items asked for so far. Item i's are `start[i]:stop[i]`."""

    start: Ints
    stop: Ints
    other: Ints
    value: Floats
    filled: Ints  # One number: how many places are taken for good.


class _Neighbourhoods:
    """One fit. An item's similarities are worked out when it is first asked for."""

    def __init__(self, users: Ints, items: Ints, ratings: Floats, k: int) -> None:
        self.k, self.mean = k, ratings.mean()
        # A last, empty row stands for every user or item that this fit has not seen.
        profiles, raters = (np.append(np.bincount(ids), 0) for ids in (users, items))
        centred, self.user_bias = ratings - self.mean, np.zeros(len(profiles))
        for _ in range(ROUNDS):
            sums = np.bincount(items, centred - self.user_bias[users], len(raters))
            self.item_bias = sums / (raters + ITEM_DAMPING)
            sums = np.bincount(users, centred - self.item_bias[items], len(profiles))
            self.user_bias = sums / (profiles + USER_DAMPING)
        residuals = centred - self.user_bias[users] - self.item_bias[items]
        self.by_user = Residuals.of(users, items, residuals, len(profiles))
        self.by_item = Residuals.of(items, users, residuals, len(raters))

        room = min(MOST_KEPT, len(raters) ** 2, int(profiles @ profiles)) + len(raters)
        self.similar = Similarities(
            np.full(len(raters), UNKNOWN), np.zeros(len(raters), np.int64),
            np.empty(room, np.uint32), np.empty(room, np.float32), np.zeros(1, np.int64),
        )  # fmt: skip
        self._lock = Lock()  # Forks on other threads share this fit, and add to `similar`.

    def __call__(self, users: Ints, items: Ints) -> Floats:
        users = np.minimum(users, len(self.user_bias) - 1)
        items = np.minimum(items, len(self.item_bias) - 1)
        fitted = (self.by_user, self.by_item, self.similar, self.k)
        order, room = np.argsort(items, kind="stable"), scratch(len(self.similar.start), float)
        with self._lock:
            corrections = _corrections(users, items, order, *fitted, *room)
        return np.asarray(self.mean + self.user_bias[users] + self.item_bias[items] + corrections)


@kernel
def _corrections(
    users: Ints,
    items: Ints,
    order: Ints,
    by_user: Residuals,
    by_item: Residuals,
    similar: Similarities,
    k: int,
    shortlist: Ints,
    work: Floats,
) -> Floats:
    """The weighted mean of each user's residuals on its k items most like the one asked for."""
    corrections, count = np.zeros(len(users)), len(similar.start)
    sums, met = np.zeros((count, 4)), np.empty(count + 1, np.uint32)
    likeness = np.zeros(count, np.float32)  # Of every item to the present one.
    weights, seniority = np.empty(count), np.arange(count)
    present, start, stop = UNKNOWN, 0, 0
    for pair in order:
        first, last = by_user.start[users[pair]], by_user.start[users[pair] + 1]
        if first == last:
            continue
        if items[pair] != present:
            for place in range(start, stop):
                likeness[similar.other[place]] = 0
            present = items[pair]
            start, stop = similar.start[present], similar.stop[present]
            if start == UNKNOWN:
                start, stop = _compare(present, by_user, by_item, similar, sums, met)
            for place in range(start, stop):
                likeness[similar.other[place]] = similar.value[place]
        rated = by_user.column[first:last]
        for index, other in enumerate(rated):
            weights[index] = likeness[other]
        found = strongest(
            weights[: len(rated)], rated, rated, 0, present, k, 0.0, seniority, shortlist, work
        )
        total = norm = 0.0
        for index in shortlist[:found]:
            total += weights[index] * by_user.value[first + index]
            norm += weights[index]
        corrections[pair] = total / norm if found else 0.0
    return corrections


@kernel
def _compare(
    item: int,
    by_user: Residuals,
    by_item: Residuals,
    similar: Similarities,
    sums: Floats,
    met: Ints,
) -> tuple[int, int]:
    """Write the item's similarities in `similar`, for good if there is room, and say where."""
    found = 0
    for slot in range(by_item.start[item], by_item.start[item + 1]):
        rater, own = by_item.column[slot], by_item.value[slot]
        for place in range(by_user.start[rater], by_user.start[rater + 1]):
            other, theirs = by_user.column[place], by_user.value[place]
            met[found] = other
            found += sums[other, 0] == 0
            sums[other, 0] += 1
            sums[other, 1] += own * theirs
            sums[other, 2] += own * own
            sums[other, 3] += theirs * theirs
    start = stop = similar.filled[0]
    for other in met[:found]:
        spare, product = sums[other, 0] - 1, sums[other, 1]
        if spare and product > 0:
            correlation = product / np.sqrt(sums[other, 2] * sums[other, 3])
            similar.other[stop] = other
            similar.value[stop] = correlation * spare / (spare + SHRINKAGE)
            stop += 1
        sums[other] = 0
    if stop + len(similar.start) <= len(similar.other):
        similar.start[item], similar.stop[item], similar.filled[0] = start, stop, stop
    return start, stop
