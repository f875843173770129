"""A risk engine for dealings among peers, which learns what each warning sign is worth.

The signs and their constants were chosen on the first half of bitcoin-otc.
"""

import math

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, count_below
from engines.compute.kernels import kernel, piece
from engines.risk.beta import FadingMean, ratings_before
from engines.risk.forecast import Cases, Forecaster
from engines.store.log import Histories, Opinions
from engines.trust.standing import STRANGERS_RISK, standing, standing_terms

LATEST = 32  # Ratings that are read of a record.
LATEST_REPLIES = 1000  # Ratings of the user that are searched for one by the partner.
PARTNERS_MEMORY, OWN_MEMORY, LONG_MEMORY = 0.4, 0.6, 0.9
# Columns of evidence. A record has three: losses of late, in the long run, and just now.
PARTNER, UNKNOWN, KNOWN, OWN, PRAISED, BLAMED, COLUMNS = 1, 4, 5, 6, 9, 10, 11
SOURCES = {
    "the partner's record": slice(PARTNER, OWN),
    "the user's own run of dealings": slice(OWN, PRAISED),
    "what the partner said of the user": slice(PRAISED, COLUMNS),
}


class WaryForecaster(Forecaster):
    """Learns the chance of a loss from the SOURCES of warning signs."""

    reads_predictions = False
    first_guess = (math.log(STRANGERS_RISK / (1 - STRANGERS_RISK)), 1, *[0] * (COLUMNS - 2))

    def evidence(self, cases: Cases) -> Floats:
        log, settings = self.log, self.settings
        return _signs(
            cases.user, cases.item, cases.position, self.cut, settings.own_record, settings.reply,
            log.histories, log.peers.as_user, *standing_terms(log),
        )  # fmt: skip

    def grounds(self, case: Cases) -> str:
        odds = self.evidence(case)[0] * self.coefficients
        factors = {name: math.exp(odds[columns].sum()) for name, columns in SOURCES.items()}
        found = [f"{name} (odds x{factor:.2f})" for name, factor in factors.items() if factor != 1]
        return " and ".join(found) or "no sign either way"


class Wary(FadingMean):
    """Predicts as `FadingMean` does, and takes the risks of its decisions from warning signs."""

    class Settings(FadingMean.Settings):
        own_record: bool = Field(True, description="Heed the user's own recent losses")
        reply: bool = Field(True, description="Heed what the partner has said of the user")

    settings: Settings
    base_name = "own mean and dealings"
    forecaster = WaryForecaster


@kernel
def _signs(
    users: Ints,
    items: Ints,
    positions: Ints,
    cut: int,
    own_record: bool,
    reply: bool,
    histories: Histories,
    as_user: Ints,
    middle: float,
    as_item: Ints,
    opinions: Opinions,
    silenced: Ints,
) -> Floats:
    signs = np.zeros((len(users), COLUMNS))
    lost, credit = np.empty(LATEST), np.empty(LATEST)  # Of a record, the latest rating first.
    for case, position in enumerate(positions):
        user, item, row = users[case], items[case], signs[case]
        start, count = opinions.start[item], ratings_before(item, position, opinions)
        read = age = 0
        for slot in range(start + count - 1, start - 1, -1):
            if read == LATEST:
                break
            rater = opinions.rater[slot]
            if silenced[rater] > position:
                age = age if read else position - opinions.position[slot]
                lost[read] = opinions.level[slot] < cut
                credit[read] = standing(rater, position, middle, as_item, opinions, silenced)
                read += 1
        row[0], row[UNKNOWN], row[KNOWN] = 1, read == 0, math.log1p(read)
        _sum_up(lost[:read], credit, age, PARTNERS_MEMORY, row[PARTNER:])

        history = histories.entry[histories.start[user] :][: histories.length[user]]
        events = count_below(history["position"], position)
        if own_record and events:
            read = min(events, LATEST)
            for back in range(read):
                lost[back], credit[back] = history[events - 1 - back].level < cut, 1
            age = position - history[events - 1].position
            _sum_up(lost[:read], credit, age, OWN_MEMORY, row[OWN:])

        partner, me = as_user[item], as_item[user]
        if reply and partner >= 0 and me >= 0 and silenced[partner] > position:
            stop = opinions.start[me] + ratings_before(me, position, opinions)
            for slot in range(stop - 1, max(opinions.start[me], stop - LATEST_REPLIES) - 1, -1):
                if opinions.rater[slot] == partner:
                    row[BLAMED if opinions.level[slot] < cut else PRAISED] = 1
                    break
    return signs


@piece
def _sum_up(lost: Floats, credit: Floats, age: int, memory: float, signs: Floats) -> None:
    """Write a record's three signs. `age` is the number of events since its latest rating."""
    if len(lost):
        signs[0], signs[1] = _log_odds(lost, credit, memory), _log_odds(lost, credit, LONG_MEMORY)
        signs[2] = lost[0] / (1 + math.log(age))


@kernel
def _log_odds(lost: Floats, credit: Floats, memory: float) -> float:
    """The fading log-odds of a loss, less those of a stranger."""
    bad, good, weight = STRANGERS_RISK, 1 - STRANGERS_RISK, 1.0
    for back in range(len(lost)):
        bad += weight * credit[back] * lost[back]
        good += weight * credit[back] * (1 - lost[back])
        weight *= memory
    return math.log(bad / good * (1 - STRANGERS_RISK) / STRANGERS_RISK)
