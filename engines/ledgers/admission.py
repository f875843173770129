"""An item's offset, and the band that decides which ratings may move it. All in units."""

import numpy as np

from engines.arrays import Record, inlined, record

ITEM_DAMPING = 3
EARLY_ROOM = 1.5  # With n ratings the band is wider by this much over n.
GIVE = 0.001  # How far an edge of the band can yield to each admitted rater.
CALMING = 0.25  # How much dissent an admitted rating cancels.

ITEM = record(
    total=np.float64,
    count=np.float64,
    held_total=np.float64,
    held_count=np.float64,
    offset=np.float64,
    low=np.float64,
    high=np.float64,
    dissent=np.float64,  # Raters held back above the band, less those below it.
    releases=np.int32,
)


@inlined
def reset(item: Record) -> None:
    item.total = item.count = item.held_total = item.held_count = item.offset = 0.0
    release(item)


@inlined
def release(item: Record) -> None:
    """Count all that was held back, and drop the band."""
    item.total += item.held_total
    item.count += item.held_count
    item.held_total = item.held_count = item.dissent = 0.0
    item.low, item.high = -np.inf, np.inf
    item.releases += 1


@inlined
def offer(item: Record, rating: Record, cap: float, band: float, quorum: float) -> None:
    """Count the rating's residual towards the item's offset, or hold it back as dissent."""
    rating.counted = item.offset + min(max(rating.residual - item.offset, -cap), cap)
    moved = (item.total + rating.counted) / (item.count + 1 + ITEM_DAMPING)
    now = item.total / (item.count + ITEM_DAMPING)  # Outside the band only after a withdrawal.
    side = int(moved > max(item.high, now)) - int(moved < min(item.low, now))
    if not side:
        item.dissent -= min(max(item.dissent, -CALMING), CALMING)
    elif not rating.dissented:
        rating.dissented = True
        item.dissent += side
        if side * item.dissent >= quorum:
            release(item)
            side = 0

    rating.admitted, rating.releases = side == 0, item.releases
    _tally(item, rating, 1)
    item.offset = min(max(item.total / (item.count + ITEM_DAMPING), item.low), item.high)
    if rating.admitted:
        reach, give = band + EARLY_ROOM / item.count, 0.0 if rating.repeats else GIVE
        item.low = max(item.low - give, item.offset - reach)
        item.high = min(item.high + give, item.offset + reach)


@inlined
def withdraw(item: Record, rating: Record) -> None:
    """Take a rating back. The offset follows at the next offer, as far as the band allows."""
    _tally(item, rating, -1)


@inlined
def _tally(item: Record, rating: Record, times: int) -> None:
    if rating.admitted or rating.releases < item.releases:
        item.total += times * rating.counted
        item.count += times
    else:
        item.held_total += times * rating.counted
        item.held_count += times
