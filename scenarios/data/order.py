"""The order in which a table's ratings are replayed."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Ints
from engines.seeds import random_stream
from scenarios.data.table import re_rated
from scenarios.data.times import Times


def replay_order(
    users: pd.Categorical, items: pd.Categorical, times: Times | None, order: str | None, seed: int
) -> tuple[Ints, Times | None, tuple[str, ...]]:
    """The rows in replay order, the times if they count, and notes."""
    if times and (order or np.ptp(times.seconds) or np.ptp(times.nanos)):
        return times.order(), times, times.notes
    grouping = "user" if _grouped(users) else "item" if _grouped(items) else ""
    if order == "file" or not (order or grouping):
        notes = times.notes if times else ("Replayed in file order, with no timestamps.",)
        return np.arange(len(users)), times, notes
    note = f"Replayed in a shuffle with seed {seed}."
    if order is None:
        lacking = "timestamps that differ" if times else "timestamps"
        note = (
            f"There are no {lacking} and the rows are grouped by {grouping}, so file order would "
            f"be no real stream. {note} order='file' keeps the file's order."
        )
    return _shuffle(users, items, seed), None, (note,)


def _grouped(ids: pd.Categorical) -> bool:
    """Whether nearly every id's rows stand together. Real streams are bursty, but not so."""
    distinct = len(ids.categories)
    runs = 1 + int(np.count_nonzero(ids.codes[1:] != ids.codes[:-1]))
    returns, adjacent = runs - distinct, len(ids) - runs
    return distinct > 1 and adjacent > 1 and returns <= min(distinct, adjacent) / 10


def _shuffle(users: pd.Categorical, items: pd.Categorical, seed: int) -> Ints:
    """A random order in which a re-rating still follows the rating that it replaces."""
    events = random_stream(seed, "shuffle").permutation(len(users))
    slots = np.flatnonzero(re_rated(users, items)[events])
    again = events[slots]
    pairs = users.codes[again], items.codes[again]
    events[slots[np.lexsort(pairs)]] = again[np.lexsort((again, *pairs))]
    return events
