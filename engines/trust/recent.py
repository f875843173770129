"""Trust in those who rated what the principal rated last.

It depends on the two users' own ratings alone, which `vouched`'s certificate relies on.
"""

from typing import cast

import numpy as np

from engines.compute.arrays import Floats, Ints, Record, Records, record
from engines.compute.blocks import Block
from engines.compute.kernels import kernel, piece
from engines.ledgers.likes import Likes
from engines.store.log import Histories, Opinions
from engines.store.profiles import look_up
from engines.trust.engine import TrustEngine

RECENT = 20  # How many of the principal's last ratings count.
HALF_LIFE = 4  # In the principal's own ratings.
SHRINKAGE = 30  # Added to a user's count of items, so that a short profile earns little.

WEIGHTS = 0.5 ** (np.arange(RECENT) / HALF_LIFE)  # By how many ratings ago.
NORMS = np.sqrt(np.cumsum(np.r_[1e-300, WEIGHTS**2]))  # By how many recent ratings there are.

# Which of the principal's recent items a user has rated, and on which the two agree about liking
# it. The principal's event e has the bit `31 - e % 32`.
MATCHES = record(shared=np.uint32, agreed=np.uint32)
# The sum of the first ten weights that each pattern of ten bits picks.
PATTERNS = (np.arange(1024)[:, None] >> np.arange(10) & 1) @ WEIGHTS[:10]


class RecentTrust(TrustEngine):
    """The recency-weighted share of the principal's items that a user has rated, from 0 to 1.

    An item counts half if only one of the two liked it, and a longer profile earns less.
    """

    needs = Likes
    trusts_strangers = False
    stateless = True

    def setup(self) -> None:
        self.matches = self.context.tables.zeros(MATCHES)
        self.profiles = self.context.tables.profiles

    def weigh(self, block: Block) -> Floats:
        log, least = self.context.log, cast(Likes, self.context.ledger).least
        own = (least, self.matches, self.profiles)
        return _weigh(block.rows, block.pool, block.size, *own, log.opinions, log.histories)


@kernel
def _weigh(
    rows: Records,
    pool: Ints,
    size: int,
    least: int,
    matches: Records,
    profiles: Records,
    opinions: Opinions,
    histories: Histories,
) -> Floats:
    start, entry = histories.start, histories.entry
    weights, heard, known = np.zeros(size), np.zeros(32, np.int64), 0
    me, history = -1, entry[:0]
    for row in rows:
        if row.last > row.first and row.events:
            if row.user != me:
                unmatch(history, known, known, heard, matches, opinions)
                me, history, known = row.user, entry[start[row.user] :], 0
            match(history, known, row.events, row.position, least, heard, matches, opinions)
            known = row.events
            for index, user in enumerate(pool[row.first : row.last]):
                if matches[user].shared and user != me:
                    profile = profiles[user]
                    look_up(profile, user, row.position, histories)
                    weights[row.offset + index] = trust(matches[user], known, profile.count)
    unmatch(history, known, known, heard, matches, opinions)
    return weights


@kernel
def match(
    history: Records,
    known: int,
    events: int,
    position: int,
    least: int,
    heard: Ints,
    matches: Records,
    opinions: Opinions,
) -> None:
    """Bring `matches` from the principal's first `known` events to `events`, as of the position.

    `heard` has, for each recent event, how many ratings of its item have been matched.
    """
    unmatch(history, known, min(known, events - RECENT), heard, matches, opinions)
    start, length, rater, level, _, _, rated_at, _ = opinions
    for event in range(max(0, events - RECENT), events):
        own, bit = history[event], np.uint32(1 << 31 - event % 32)
        first, liked = start[own.item], own.level >= least
        slot, stop = first + heard[event % 32], first + length[own.item]
        while slot < stop and rated_at[slot] < position:
            theirs = matches[rater[slot]]
            theirs.shared |= bit
            theirs.agreed = theirs.agreed & ~bit | bit * ((level[slot] >= least) == liked)
            slot += 1
        heard[event % 32] = slot - first


@kernel
def unmatch(
    history: Records, known: int, stop: int, heard: Ints, matches: Records, opinions: Opinions
) -> None:
    """Take out of `matches` those of the principal's events that come before `stop`."""
    for event in range(max(0, known - RECENT), stop):
        first, others = opinions.start[history[event].item], ~np.uint32(1 << 31 - event % 32)
        for user in opinions.rater[first : first + heard[event % 32]]:
            matches[user].shared &= others
            matches[user].agreed &= others
        heard[event % 32] = 0


@piece
def trust(theirs: Record, events: int, count: int) -> float:
    """The trust of a principal with this many events in a user with this many items."""
    overlap = (_weight(theirs.shared, events) + _weight(theirs.agreed, events)) / 2
    return float(overlap / (NORMS[min(events, RECENT)] * np.sqrt(count + SHRINKAGE)))


@piece
def _weight(bits: int, events: int) -> float:
    ago = (np.int64(bits) << 32 | np.int64(bits)) >> (31 - (events - 1) % 32)
    return float(PATTERNS[ago & 1023] + WEIGHTS[10] * PATTERNS[ago >> 10 & 1023])
