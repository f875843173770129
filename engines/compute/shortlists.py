"""Keeping the n best items of each of many lists."""

import numpy as np

from engines.compute.arrays import Floats, Ints, Record, Records, record
from engines.compute.kernels import kernel, piece

NO_ITEM = -1
LISTED = record(item=np.int32, since=np.int32, score=np.float64, prediction=np.float64)
PLACES = 1e9  # Scores are rounded, so that a rounding error settles no tie.


class Shortlists:
    """Of items with equal scores, the one that was rated first wins."""

    def __init__(self, lists: int, n: int, first_rated: Ints) -> None:
        self._first_rated = first_rated
        self._heaps = np.zeros((lists, n), LISTED)  # Each has its worst item first.
        self._heaps["item"], self._heaps["score"] = NO_ITEM, -np.inf
        self._heaps["prediction"] = np.nan

    @property
    def bars(self) -> Floats:
        """By list: the score that an item must reach to enter it."""
        return self._heaps["score"][:, 0]

    def offer(self, lists: Ints, items: Ints, scores: Floats, predictions: Floats) -> None:
        """Offer each item to its list, once. One with a score of NaN is left out."""
        _offer(self._heaps, lists, items, scores, predictions, self._first_rated)

    def offer_rows(self, scores: Floats) -> None:
        """Offer each list every item, with the scores in its row."""
        _offer_rows(self._heaps, scores, self._first_rated)

    def finished(self) -> Records:
        """A row for each list, the best item first. Empty places have NO_ITEM."""
        order = np.lexsort((self._heaps["since"], -self._heaps["score"]))
        return np.take_along_axis(self._heaps, order, axis=1)


@kernel
def _offer(
    heaps: Records, lists: Ints, items: Ints, scores: Floats, predictions: Floats, first: Ints
) -> None:
    for index, item in enumerate(items):
        heap = heaps[lists[index]]
        if scores[index] >= heap[0].score - 1 / PLACES:
            _enter(heap, item, first[item], scores[index], predictions[index])


@kernel
def _offer_rows(heaps: Records, scores: Floats, first: Ints) -> None:
    for index, heap in enumerate(heaps):
        for item, score in enumerate(scores[index]):
            if score >= heap[0].score - 1 / PLACES:
                _enter(heap, item, first[item], score, np.nan)


@kernel
def _enter(heap: Records, item: int, since: int, score: float, prediction: float) -> None:
    """Put the item in the place of the heap's worst, if it beats that."""
    score = np.rint(score * PLACES) / PLACES
    if not _beats(score, since, heap[0]):
        return
    hole = 0
    while 2 * hole + 1 < len(heap):
        child = 2 * hole + 1
        left = heap[child]
        if child + 1 < len(heap) and _beats(left.score, left.since, heap[child + 1]):
            child += 1
        if not _beats(score, since, heap[child]):
            break
        heap[hole] = heap[child]
        hole = child
    entry = heap[hole]
    entry.item, entry.since, entry.score, entry.prediction = item, since, score, prediction


@piece
def _beats(score: float, since: int, other: Record) -> bool:
    return bool((score > other.score) | ((score == other.score) & (since < other.since)))
