"""An item's offset, and the band that holds it against later raters. All in units."""

import numpy as np

from engines.compute.arrays import Record, record
from engines.compute.kernels import piece

ITEM_DAMPING = 3
EARLY_ROOM = 2.0  # With n raters the band is wider by this much over n + 1.
MAJORITY = 8  # An edge lapses when later raters outnumber by this much those who had set it.
TREND = 0.7  # A smaller trend is taken for noise.
DISPUTE = 0.25  # Honest raters often press the offset past an edge, but seldom by this much.

ITEM = record(
    total=np.float64,
    count=np.float64,
    residuals=np.float64,  # Their sum, with no cap.
    ranks=np.float64,
    ranked=np.float64,  # The sum of each residual times its rank.
    free=np.float64,  # The offset as it would be with no band.
    offset=np.float64,
    ceiling=np.float64,
    floor=np.float64,
    ceiling_count=np.float64,  # The item's count when that edge was last confirmed.
    floor_count=np.float64,
    backers=np.int32,  # Raters who count as evidence in lists.
)


@piece
def reset(item: Record) -> None:
    item.total = item.count = item.residuals = item.ranks = item.ranked = 0.0
    item.free = item.offset = item.ceiling_count = item.floor_count = 0.0
    item.floor, item.ceiling, item.backers = -np.inf, np.inf, 0


@piece
def offer(
    item: Record, rating: Record, cap: float, band: float, give: float, quorum: float
) -> None:
    """Count the rating towards the item's offset, and hold it back if it presses on the band."""
    rating.counted = item.free + min(max(rating.residual - item.free, -cap), cap)
    rating.rank = item.count + 1
    _tally(item, rating, 1)
    item.free = item.total / (item.count + ITEM_DAMPING)
    if band < np.inf:
        _lapse(item, quorum)
    surprise = rating.residual - item.offset
    item.offset = min(max(item.free, item.floor), item.ceiling)
    rating.admitted = surprise * (item.free - item.offset) <= 0
    rating.backs = rating.admitted or abs(item.free - item.offset) < DISPUTE
    item.backers += rating.backs
    if band < np.inf:
        _confirm(item, band, 0.0 if rating.repeats else give)


@piece
def withdraw(item: Record, rating: Record) -> None:
    """Take a rating back. The offset follows at the next offer, as far as the band allows."""
    _tally(item, rating, -1)
    item.backers -= rating.backs


@piece
def _trend(item: Record) -> float:
    """How far the mean rises when later raters weigh more. Scaled to be as noisy at any count."""
    rise = item.ranked / item.ranks - item.residuals / item.count
    return float(rise * np.sqrt(item.count + ITEM_DAMPING))


@piece
def _lapse(item: Record, quorum: float) -> None:
    """Remove the edge that the ratings trend to, if enough raters have come since it was confirmed.

    The trend keeps honest raters who follow a burst of fakes from completing its majority.
    """
    trend = _trend(item)
    confirmed_at = item.ceiling_count if trend > 0 else item.floor_count
    if item.count - confirmed_at >= (quorum or MAJORITY * confirmed_at):
        if trend > 0:
            item.ceiling = np.inf
        else:
            item.floor = -np.inf


@piece
def _confirm(item: Record, band: float, give: float) -> None:
    """Renew each edge that the offset is not pressing on, and the ratings are not trending to.

    A trend shows at once that opinion has turned, while the offset may take long to reach the edge.
    """
    mean, reach = item.residuals / item.count, band + EARLY_ROOM / (item.count + 1)
    trend = _trend(item)
    # The offset is damped and lags behind the plain mean, so the band leaves room for both.
    if trend <= TREND and item.free <= item.ceiling:
        item.ceiling = min(item.ceiling + give, max(item.offset, mean) + reach)
        item.ceiling_count = item.count
    if trend >= -TREND and item.free >= item.floor:
        item.floor = max(item.floor - give, min(item.offset, mean) - reach)
        item.floor_count = item.count


@piece
def _tally(item: Record, rating: Record, times: int) -> None:
    item.total += times * rating.counted
    item.residuals += times * rating.residual
    item.ranks += times * rating.rank
    item.ranked += times * rating.rank * rating.residual
    item.count += times
