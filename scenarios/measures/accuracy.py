"""Error and coverage."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags, Floats, Ints
from engines.compute.kernels import kernel
from principals.stream import Stream

MEASURES = ["coverage", "mae", "rmse", "mae_all", "rmse_all"]


def accuracy_by(
    groups: Ints, ratings: Floats, predictions: Floats, fallback: Floats
) -> pd.DataFrame:
    """A row for each group that has events, indexed by group number. Negative ones are left out.

    `mae` and `rmse` are over covered events. The `_all` errors use `fallback` for the others.
    """
    sums = _sums(groups, ratings, predictions, fallback, max(0, int(groups.max(initial=0))) + 1)
    events, covered, absolute, squared, absolute_all, squared_all = sums.T
    with np.errstate(invalid="ignore"):
        table = pd.DataFrame(
            {
                "events": events.astype(np.int64),
                "coverage": covered / events,
                "mae": absolute / covered,
                "rmse": np.sqrt(squared / covered),
                "mae_all": absolute_all / events,
                "rmse_all": np.sqrt(squared_all / events),
            }
        )
    return table[events > 0]


def accuracy(
    ratings: Floats, predictions: Floats, fallback: Floats, among: Flags | bool = True
) -> dict[str, float]:
    """The MEASURES over all the events, or over some."""
    groups = np.where(among, np.zeros(len(ratings), np.int32), np.int32(-1))
    table = accuracy_by(groups, ratings, predictions, fallback)
    return {name: float(table[name].mean()) for name in MEASURES}


def accuracy_over_time(
    stream: Stream, windows: int, predictions: Floats, fallback: Floats, among: Flags | bool = True
) -> pd.DataFrame:
    """Accuracy in equal windows of the stream, each placed at its end."""
    ends = window_ends(len(stream), windows)
    window = np.repeat(np.arange(len(ends), dtype=np.int32), np.diff(ends, prepend=0))
    table = accuracy_by(np.where(among, window, np.int32(-1)), stream.rating, predictions, fallback)
    table.insert(0, "position", ends[table.index])
    table.insert(1, "timestamp", stream.timestamp[table["position"] - 1])
    return table


def window_ends(events: int, windows: int) -> Ints:
    """Where each of up to so many equal windows of the events ends."""
    return np.unique(np.ceil(np.linspace(0, events, windows + 1)[1:]).astype(np.int64))


@kernel
def _sums(
    groups: Ints, ratings: Floats, predictions: Floats, fallback: Floats, size: int
) -> Floats:
    sums = np.zeros((size, 6))
    for event, group in enumerate(groups):
        if group >= 0:
            covered = not np.isnan(predictions[event])
            error = abs((predictions[event] if covered else fallback[event]) - ratings[event])
            own = error if covered else 0.0
            for column, term in enumerate((1.0, 1.0 * covered, own, own**2, error, error**2)):
                sums[group, column] += term
    return sums
