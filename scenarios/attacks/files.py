"""Profiles that another tool made, from any ratings file."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats, Ints
from engines.errors import InputError
from engines.store.scale import Scale
from principals.stream import Stream
from scenarios.data.ratings import read_ratings

ANY_SCALE = Scale(-1e9, 1e9)  # The file is held to the attacked stream's scale later.


class FileProfile(NamedTuple):
    id: str
    items: Ints  # As the attacked stream numbers them.
    ratings: Floats


def read_profiles(file: str) -> Stream:
    return read_ratings(file, scale=ANY_SCALE, order="file")


def fitted_to(stream: Stream, made: Stream) -> list[FileProfile]:
    """The file's profiles, in its order. Its users must be new, and its items must not."""
    name = made.source.name
    if len(taken := made.user_ids[stream.user_ids.get_indexer(made.user_ids) >= 0]):
        raise InputError(
            f"{name} has {len(taken):,} of the genuine users' ids, such as {taken[0]!r}. "
            "An attack's file holds only the fake users, under ids of their own."
        )
    numbers = stream.item_ids.get_indexer(made.item_ids)
    if len(strange := made.item_ids[numbers < 0]):
        raise InputError(
            f"{name} rates {len(strange):,} items that {stream.source.name} does not have, "
            f"such as {strange[0]!r}."
        )
    if not (held := stream.scale.holds(made.rating)).all():
        raise InputError(
            f"{name} has the rating {made.rating[~held][0]:g}, which is not on the scale "
            f"{stream.scale}."
        )
    items, ratings = numbers[made.item], stream.scale.snap(made.rating)
    rows = pd.Series(made.user).groupby(made.user).indices.values()
    return [
        FileProfile(user, items[own], ratings[own])
        for user, own in zip(made.user_ids.tolist(), rows, strict=True)
    ]


def rated_by_all(profiles: list[FileProfile], rating: float) -> Ints:
    """The items to which every profile gives this rating."""
    each = [np.unique(profile.items[profile.ratings == rating]) for profile in profiles]
    return np.flatnonzero(np.bincount(np.concatenate(each)) == len(profiles))
