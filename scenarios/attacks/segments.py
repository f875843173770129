"""A market segment: a few items that the same people love, and those people."""

import numpy as np

from engines.compute.arrays import Flags, Floats, Ints
from engines.ledgers.likes import liked_level
from engines.store.log import NEVER
from engines.store.scale import Scale
from principals.stream import Stream
from scenarios.attacks.knowledge import Knowledge

HITS = 0.05  # The most-rated share of the items.
LIKES_TO_BELONG = 2


def draw_favourites(known: Knowledge, targets: Ints, count: int, rng: np.random.Generator) -> Ints:
    """A hit, and the items whose admirers overlap most with its own, by cosine."""
    others = known.by_popularity[~np.isin(known.by_popularity, targets)]
    if not len(others):
        return others
    hit = rng.choice(others[: max(1, round(HITS * len(others)))])
    liked = _liked(known.rating, known.scale)
    user, item = known.user[liked], known.item[liked]
    size = len(known.items)
    shared = np.bincount(item[np.isin(user, user[item == hit])], minlength=size)
    likeness = shared / np.sqrt(np.maximum(np.bincount(item, minlength=size), 1))
    return np.asarray(others[np.argsort(-likeness[others], kind="stable")[:count]])


def members_since(stream: Stream, favourites: Ints) -> Ints:
    """By user: the event with which it had liked enough of the favourites, or NEVER."""
    likes = np.flatnonzero(np.isin(stream.item, favourites) & _liked(stream.rating, stream.scale))
    since = np.full(len(stream.user_ids), NEVER)
    liked: dict[int, set[int]] = {}
    for event in likes.tolist():
        user = int(stream.user[event])
        liked.setdefault(user, set()).add(int(stream.item[event]))
        if len(liked[user]) == min(LIKES_TO_BELONG, len(favourites)):
            since[user] = min(since[user], event)
    return since


def _liked(ratings: Floats, scale: Scale) -> Flags:
    return scale.levels(ratings) >= liked_level(scale)
