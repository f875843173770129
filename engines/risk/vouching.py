"""Lists by votes, of which no account can cast more than one for an item.

A vote depends only on the asker's and the voter's own ratings and times. So new accounts change
nobody else's votes, and that is all that a certificate needs. Ageing votes by the log's clock,
keeping only the best voters, or dividing by an item's count would each break it.
"""

from typing import Literal, cast

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records, count_below, record
from engines.compute.kernels import kernel, piece
from engines.ledgers.likes import Likes
from engines.risk.corrections import Corrections
from engines.risk.listing import ScoringRisk
from engines.risk.popular import (
    LATELY,
    NO_VOTES,
    in_billionths,
    liked_lately,
    power_of_two,
    rate_of,
    write_scores,
)
from engines.store.log import Histories, Opinions
from engines.store.profiles import PROFILE, look_up
from engines.trust import recent
from engines.trust.recent import MATCHES, NORMS, RECENT, SHRINKAGE, WEIGHTS

DAY = 86_400
STRANGER = 0.027  # The vote of a user who shares nothing with the asker.
GAIN = 4.65  # Votes are scaled by this times the root of the number of the asker's ratings.

# What a shared item adds to the nearness of the items around it in the voter's history.
AROUND = 24
NEARNESS = (0.9 ** np.abs(np.arange(-AROUND, AROUND))).astype(np.float32)

# A voter's weight, and where its history's nearness is kept.
VOTER = record(weight=np.float64, offset=np.uint64)


class Vouching(Corrections, ScoringRisk):
    """Scores an item by the sum of the votes of those who liked it, each from 0 to 1.

    A vote grows with the asker's trust in the voter, with how near the item is to the asker's
    recent items in the voter's history, and with how lately the voter liked it.
    """

    class Settings(Corrections.Settings):
        caution: float = Field(
            1.0, ge=0.001, le=1000, description="Scales votes up: larger certificates, fewer hits"
        )
        fade_days: float = Field(
            90.0, ge=0, description="The days in which a vote fades by half. 0: it never does"
        )
        newcomers: Literal["lately", "ever"] = Field(
            "lately", description="Who has rated nothing is shown the most liked lately, or ever"
        )

    settings: Settings
    needs = Likes
    stateless = True

    def scores(self, positions: Ints) -> Floats:
        new = count_below(positions, int(self.context.log.joined[self.context.user]) + 1)
        scores = self._scores(positions[new:], NO_VOTES)
        if not new:
            return scores
        return np.vstack([liked_lately(self._ledger, positions[:new], self._half_life), scores])

    def is_proven(self, position: int) -> bool:
        """Whether new accounts can take nothing from any of the principal's scores.

        With no ratings it has no time of its own, so its "lately" is one that others can move.
        """
        return not self._half_life or bool(self.context.log.joined[self.context.user] < position)

    def votes(self, position: int) -> tuple[Records, Ints]:
        """The likes so far, and the vote in billionths that each casts as of the position."""
        votes = np.zeros(len(self._ledger.likes), np.int64)
        if self.context.log.joined[self.context.user] < position:
            self._scores(np.array([position], np.int32), votes)
        else:
            liked_lately(self._ledger, np.array([position], np.int32), self._half_life, votes)
        return self._ledger.likes, votes

    @property
    def _ledger(self) -> Likes:
        return cast(Likes, self.context.ledger)

    @property
    def _half_life(self) -> float:
        return LATELY if self.settings.newcomers == "lately" else 0.0

    def _scores(self, positions: Ints, votes: Ints) -> Floats:
        log, ledger, settings = self.context.log, self._ledger, self.settings
        return _tally(
            positions, log.history(self.context.user), settings.caution,
            rate_of(settings.fade_days * DAY), ledger.least, ledger.likes, ledger.places,
            log.timestamp, log.silenced, log.opinions, log.histories, votes,
        )  # fmt: skip


@kernel
def _tally(
    positions: Ints,
    history: Records,
    caution: float,
    rate: float,
    least: int,
    likes: Records,
    places: Ints,
    timestamps: Floats,
    silenced: Ints,
    opinions: Opinions,
    histories: Histories,
    votes: Ints,
) -> Floats:
    """Score every item as of each ascending position. If `votes` has room, it gets each like's."""
    users, items = len(silenced), len(opinions.start)
    scores, totals = np.empty((len(positions), items)), np.zeros(items, np.int64)
    matches, profiles = np.zeros(users, MATCHES), np.zeros(users, PROFILE)
    voters, heard, known = np.zeros(users, VOTER), np.zeros(32, np.int64), 0
    for index, now in enumerate(positions):
        events = count_below(history["position"], now)
        recent.match(history, known, events, now, least, heard, matches, opinions)
        last, known = history[events - 1], events
        gain = GAIN * np.sqrt(last.count + SHRINKAGE)
        room = _weigh_voters(voters, gain, events, now, matches, profiles, histories)
        near = _nearness(room, voters, history[:events], now, least, heard, places, opinions)
        own_time = timestamps[last.position]
        for number in range(count_below(likes["position"], now)):
            like = likes[number]
            if like.until >= now and silenced[like.user] > now:
                voter = voters[like.user]
                personal = voter.weight * near[voter.offset + like.place] if voter.offset else 0.0
                freshness = power_of_two((like.timestamp - own_time) * rate) if rate else 1.0
                vote = in_billionths(caution * freshness * (STRANGER + personal))
                totals[like.item] += vote
                if len(votes):
                    votes[number] = vote
        write_scores(totals, scores[index])
    return scores


@piece
def _weigh_voters(
    voters: Records,
    gain: float,
    events: int,
    now: int,
    matches: Records,
    profiles: Records,
    histories: Histories,
) -> int:
    """Give each trusted user a weight and a stretch of one array. Return that array's size."""
    room = AROUND
    for user in range(len(voters)):
        voter, profile = voters[user], profiles[user]
        voter.offset = 0
        if matches[user].shared:
            look_up(profile, user, now, histories)
            voter.weight = gain * recent.trust(matches[user], events, profile.count)
            voter.offset = room
            room += histories.length[user] + AROUND
    return room


@kernel
def _nearness(
    room: int,
    voters: Records,
    history: Records,
    now: int,
    least: int,
    heard: Ints,
    places: Ints,
    opinions: Opinions,
) -> Floats:
    """For each event of each trusted user: how near it is to the asker's recent items."""
    start, _, rater, level, _, _, rated_at, until = opinions
    near, events = np.zeros(room, np.float32), len(history)
    for event in range(max(0, events - RECENT), events):
        own, weight = history[event], WEIGHTS[events - 1 - event] / NORMS[min(events, RECENT)]
        for slot in range(start[own.item], start[own.item] + heard[event % 32]):
            if until[slot] >= now:
                agreed = (level[slot] >= least) == (own.level >= least)
                share = np.float32(weight * (1 + agreed) / 2)
                first = voters[rater[slot]].offset + places[rated_at[slot]] - np.uint64(AROUND)
                for step in range(np.uint64(2 * AROUND)):
                    near[first + step] += share * NEARNESS[step]
    return near  # type: ignore[return-value]
