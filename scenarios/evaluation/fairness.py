"""Refusing training and test sets whose score would mislead."""

import numpy as np
import pandas as pd

from engines.errors import InputError
from principals.stream import Stream, require_streams
from scenarios.data.doubts import MOST_COPIES

MOST_BEYOND = 0.1  # The share of one set's ratings that may lie beyond the other's scale...
LEAST_CHANCE = 1e-4  # ...unless the other is so small that it may have missed them by chance.


def require_fair_test(train: Stream, test: Stream) -> None:
    """Refuse a test set that repeats training rows, or that is on another scale."""
    require_streams(train, test)
    if (shared := _shared_rows(train, test)) > MOST_COPIES * len(test):
        raise InputError(
            f"{shared:,} of the {len(test):,} test rows are also training rows, which would "
            "flatter every policy. Take them out of one set, or cut one file with folds or split."
        )
    for one, other in ((train, test), (test, train)):
        beyond = np.mean((one.rating < other.scale.low) | (one.rating > other.scale.high))
        if beyond > MOST_BEYOND and len(other) > 2 and (1 - beyond) ** len(other) < LEAST_CHANCE:
            raise InputError(
                f"The training ratings run from {train.scale}, but the test ratings from "
                f"{test.scale}. Convert one set or, if they do share a scale, give it as scale=."
            )


def _shared_rows(train: Stream, test: Stream) -> int:
    """How many test rows are also training rows. Timestamps count, if they can be compared."""
    user = train.user_ids.get_indexer(test.user_ids)[test.user].astype(np.int64)
    pairs = user << 32 | train.item_ids.get_indexer(test.item_ids)[test.item]
    timed = train.source is test.source or (train.source.timed and test.source.timed)

    def rows(stream: Stream, pairs: object) -> pd.DataFrame:
        return pd.DataFrame(
            {"pair": pairs, "rating": stream.rating, "time": stream.timestamp * timed}
        )

    if not (common := train.pairs().isin(pairs)).any():
        return 0
    known = rows(train, train.pairs())[common].drop_duplicates().astype({"time": float})
    return len(rows(test, pairs).astype({"time": float}).merge(known))
