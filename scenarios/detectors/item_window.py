"""Finding the users behind sudden changes in an item's ratings."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from engines.store.scale import BANDS
from scenarios.detectors.snapshot import Snapshot

BLOCK = 10  # Ratings of one item.


def item_window(seen: Snapshot) -> Floats:
    """Score users by the blocks of an item's ratings whose mean and entropy break with its past.

    After Zhang, Chakrabarti, Ford and Makedon, "Attack detection in time series for recommender
    systems", KDD 2006, which finds the blocks. Passing a block's score to its raters is ours.
    """
    counts = np.bincount(seen.item)
    by_item = np.argsort(seen.item, kind="stable")
    rank = np.arange(len(by_item)) - np.repeat(np.cumsum(counts) - counts, counts)
    blocks = by_item[rank < np.repeat(counts - counts % BLOCK, counts)].reshape(-1, BLOCK)
    ratings = seen.rating[blocks]

    bands = seen.bands()[blocks]
    shares = np.stack([(bands == band).mean(axis=1) for band in range(BANDS)], axis=1)
    entropy = -(shares * np.log2(np.where(shares, shares, 1))).sum(axis=1)
    now = np.column_stack([ratings.mean(axis=1), entropy])
    history = pd.DataFrame(now).groupby(seen.item[blocks[:, 0]])
    earlier = history.cumcount().to_numpy()
    past = (history.cumsum().to_numpy() - now) / np.maximum(earlier, 1)[:, None]
    # Honest blocks vary about as much in units of mean as in bits of entropy.
    change = np.linalg.norm(now - past, axis=1) * np.sqrt(earlier / (earlier + 1))

    took_part = (ratings - past[:, :1]) * (now - past)[:, :1] > 0
    scores = np.zeros(len(seen.users))
    np.maximum.at(scores, seen.user[blocks].ravel(), (change[:, None] * took_part).ravel())
    return scores
