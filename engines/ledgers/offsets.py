"""The arithmetic of a running baseline: enter ratings, and read it as of any position."""

from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Floats, Ints, Record, Records, count_below, record
from engines.compute.kernels import kernel, piece
from engines.ledgers.admission import offer, reset, withdraw
from engines.store.log import Opinions

USER_DAMPING = 5
MOOD_RATE = 0.15
MOOD_DAMPING = 20
FIRST_RATING = NO_RECOUNT = -1


class Rules(NamedTuple):
    """What sets one baseline apart from another. The defaults are the plain running bias."""

    votes: float = np.inf  # How many of a user's first ratings count towards the mean.
    anchored: bool = False  # Whether a user's level stays put when the mean moves.
    mood: float = 0.0
    cap: float = np.inf  # The furthest from an item's offset that a rating counts.
    band: float = np.inf
    give: float = 0.0
    quorum: float = 0.0  # 0 leaves it to the item's number of raters.


# Ratings and offsets are in units (a fifth of the scale) above the bottom of the scale.
WORLD = record(total=np.float64, count=np.float64, middle=np.float64)
USER = record(total=np.float64, count=np.float64, mood=np.float64, dismissed=np.bool_)
RATING = record(
    mean=np.float64,  # Three parts of the baseline, as they stood just after the rating.
    user_part=np.float64,
    item_offset=np.float64,
    item_backers=np.int32,  # Likewise.
    personal=np.float64,  # What it adds to its user's total.
    residual=np.float64,  # The rating, less all of its baseline but the item's offset.
    counted=np.float64,  # What it adds to its item's total.
    rank=np.int32,  # Its item's count of raters, itself included.
    surprise=np.float32,  # The rating less its baseline, within the cap.
    repeats=np.bool_,  # Whether it replaces an earlier rating.
    voted=np.bool_,
    admitted=np.bool_,  # False if it is held back.
    backs=np.bool_,  # Whether it counts as evidence in lists.
)


@piece
def _mean(world: Record) -> float:
    return float(world.total / world.count if world.count else world.middle)


@piece
def _mean_share(count: float, anchored: bool) -> float:
    return USER_DAMPING / (count + USER_DAMPING) if anchored else 1.0


@piece
def _level(user: Record, mean: float, anchored: bool) -> float:
    return float(
        user.total / (user.count + USER_DAMPING) + mean * _mean_share(user.count, anchored)
    )


@piece
def _mood(user: Record, rules: Rules) -> float:
    return float(rules.mood * user.mood * user.count / (user.count + MOOD_DAMPING))


@kernel
def enter(
    since: int,
    user_of: Ints,
    item_of: Ints,
    values: Floats,
    replaced: Ints,
    former: Floats,
    rules: Rules,
    worlds: Records,
    users: Records,
    items: Records,
    ratings: Records,
) -> None:
    """Enter the events from `since` on. A re-rating takes the place of a `former` value."""
    world = worlds[0]
    for index, value in enumerate(values):
        user, item, rating = users[user_of[index]], items[item_of[index]], ratings[since + index]
        mean, offset, heard = _mean(world), item.offset, not user.dismissed
        rating.residual = value - _level(user, mean, rules.anchored) - _mood(user, rules)
        rating.surprise = min(max(rating.residual - offset, -rules.cap), rules.cap)
        rating.personal = value - offset - (0.0 if rules.anchored else mean)
        rating.voted = user.count < rules.votes

        rating.repeats = replaced[index] != FIRST_RATING
        if rating.repeats:
            earlier = ratings[replaced[index]]
            rating.voted = earlier.voted
            user.total -= earlier.personal
            user.count -= 1
            if heard:
                withdraw(item, earlier)
                world.total -= earlier.voted * former[index]
                world.count -= earlier.voted

        user.total += rating.personal
        user.count += 1
        user.mood += MOOD_RATE * (value - offset - _level(user, mean, rules.anchored) - user.mood)
        if heard:
            offer(item, rating, rules.cap, rules.band, rules.give, rules.quorum)
            world.total += rating.voted * value
            world.count += rating.voted
        rating.mean = _mean(world)
        rating.item_offset, rating.item_backers = item.offset, item.backers
        rating.user_part = _level(user, 0.0, rules.anchored) + _mood(user, rules)


@kernel
def recount(
    changed: Ints,
    now: int,
    opinions: Opinions,
    rules: Rules,
    users: Records,
    items: Records,
    ratings: Records,
) -> None:
    """Offer each item its remaining ratings afresh, so that a band set by fakes goes too."""
    for number in changed:
        reset(items[number])
        for slot in range(opinions.start[number], opinions.start[number] + opinions.length[number]):
            stands = opinions.position[slot] < now <= opinions.until[slot]
            if stands and not users[opinions.rater[slot]].dismissed:
                rating = ratings[opinions.position[slot]]
                offer(items[number], rating, rules.cap, rules.band, rules.give, rules.quorum)


@kernel
def read(
    rows: Records,
    first_entry: Ints,
    entry: Records,
    start: Ints,
    rated_at: Ints,
    ratings: Records,
    anchored: bool,
    middle: float,
    first_recount: Ints,
    recounts: Ints,
    recounted_at: Ints,
    recounted: Floats,
) -> Floats:
    """Read each row's baseline. An item's offset dates from its last rating or its last recount."""
    units = np.empty(len(rows))
    for index, row in enumerate(rows):
        mean = ratings[row.position - 1].mean if row.position else middle
        units[index] = mean * _mean_share(row.count, anchored)
        if row.events:
            units[index] += ratings[
                entry[first_entry[row.user] + row.events - 1].position
            ].user_part
        if row.earlier:
            latest, first = rated_at[start[row.item] + row.earlier - 1], first_recount[row.item]
            slot = _recount_after(latest, row.position, first, recounts[row.item], recounted_at)
            units[index] += ratings[latest].item_offset if slot == NO_RECOUNT else recounted[slot]
    return units


@kernel
def read_backers(
    items: Ints,
    positions: Ints,
    opinions: Opinions,
    ratings: Records,
    first_recount: Ints,
    recounts: Ints,
    recounted_at: Ints,
    recounted: Ints,
) -> Ints:
    """Count each item's raters who are evidence for it, as of its position."""
    backers = np.zeros(len(items), np.int32)
    for index, item in enumerate(items):
        position, start = positions[index], opinions.start[item]
        rated_at = opinions.position[start : start + opinions.length[item]]
        earlier = count_below(rated_at, position)
        if earlier:
            latest, first = rated_at[earlier - 1], first_recount[item]
            slot = _recount_after(latest, position, first, recounts[item], recounted_at)
            backers[index] = ratings[latest].item_backers if slot == NO_RECOUNT else recounted[slot]
    return backers


@piece
def _recount_after(latest: int, position: int, first: int, count: int, recounted_at: Ints) -> int:
    """The slot of an item's last recount as of the position, if that follows its latest rating."""
    slot = first + count - 1
    while slot >= first and recounted_at[slot] > position:
        slot -= 1
    return slot if slot >= first and recounted_at[slot] > latest else NO_RECOUNT
