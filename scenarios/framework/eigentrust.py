"""Initial trust from reputation in the web of trust, refreshed as the ratings come."""

from copy import copy

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records
from engines.ledgers.ledger import Ledger
from engines.ledgers.snapshots import FIRST_PERIOD, require_room
from engines.policy import Policy
from engines.risk.selection import EDGE
from engines.settings import Settings, Several
from engines.trust.reputations import Reputations
from engines.trust.value import ValueTrust
from principals.clock import Phase, Process
from principals.community import Community
from principals.prediction.mixture import predictor_for
from principals.simulation import Simulation
from scenarios.framework.priors import install

SLOWING = 4  # By default each of EigenTrust's periods is longer by a quarter.
SETTLED = 1e-12  # PageRank ends when a step moves the mean user's rank by less.
NO_EDGES = np.empty(0, EDGE)


class EigenTrust(Settings):
    """A newcomer's initial trust in a user is that user's reputation over the highest one.

    Reputation is personalised PageRank on the web of the trust that has been earned so far,
    after Kamvar, Schlosser and Garcia-Molina (2003).
    """

    top: int = Field(5, ge=1, description="Edges from each user")
    damping: float = Field(0.85, ge=0, le=0.99, description="The chance of following an edge")
    pretrusted: Several[str] = Field((), description="Where walks start. By default, anywhere")
    refresh: int | None = Field(
        None, ge=1, description="Events between updates. By default 1,000, growing by 25%"
    )

    def __call__(self, sim: Simulation) -> Process:
        require_room(self.refresh, len(sim.stream), len(sim.community.users))
        sim.community.users.numbers(self.pretrusted)
        install(sim, record := Reputations())
        return self._refreshing(sim, record)

    def _refreshing(self, sim: Simulation, record: Reputations) -> Process:
        period, edges, since = self.refresh or FIRST_PERIOD, NO_EDGES, 0
        while (time := sim.clock.time + period) <= sim.clock.end or not len(sim.stream):
            yield sim.at(time, Phase.JOBS)
            edges, since = self._edges(sim, edges, since), sim.position
            record.snapshots.issue(sim.position, np.append(self._ranked(sim, edges), np.nan))
            period += 0 if self.refresh else period // SLOWING

    def _edges(self, sim: Simulation, earlier: Records, since: int) -> Records:
        """The web of earned trust, given its edges as of an earlier position."""
        log, now = sim.community.log, sim.position
        if not log.any_silenced and all(map(_learns_from_own_events, sim.policy.members)):
            asked = np.unique(log.user[since:now])
            earlier = earlier[~np.isin(earlier["truster"], asked)]
        else:
            asked, earlier = _heard(sim), NO_EDGES
        predictor = predictor_for(_earned(sim), sim.crew)
        edges = np.concatenate(
            [earlier, *predictor.edges(asked, np.full(1, now, np.int32), self.top)]
        )
        return edges[np.lexsort((log.seniority[edges["trustee"]], edges["truster"]))]

    def _ranked(self, sim: Simulation, edges: Records) -> Floats:
        """Reputations by user number. NaN for those who have not joined."""
        users, heard = sim.community.users, _heard(sim)
        starts = np.intersect1d(users.numbers(self.pretrusted), heard)
        reputations = np.full(len(users), np.nan)
        if len(heard):
            rank = _pagerank(edges, heard, starts if len(starts) else heard, self.damping)
            reputations[heard] = rank[heard] / rank.max()
        return reputations


def _heard(sim: Simulation) -> Ints:
    """The users so far who are not in quarantine."""
    log = sim.community.log
    users = log.arrivals(sim.position)[0].astype(np.int32)
    return users[log.silenced[users] > sim.position]


def _learns_from_own_events(policy: Policy) -> bool:
    """Whether a user's earned trust in others changes only when that user rates."""
    plain = policy.trust is ValueTrust and policy.ledger is Ledger
    return plain and policy.settings["evidence"] == "prior"


def _pagerank(edges: Records, users: Ints, starts: Ints, damping: float) -> Floats:
    """By user number. NetworkX gives the same, but building its graph takes far longer."""
    size = int(users.max()) + 1
    truster, trustee = edges["truster"].astype(np.intp), edges["trustee"].astype(np.intp)
    followed = damping * edges["trust"] / np.bincount(truster, edges["trust"])[truster]
    rank, restart = (np.bincount(some, minlength=size) / len(some) for some in (users, starts))
    while True:
        walked = np.bincount(trustee, rank[truster] * followed, size)
        before, rank = rank, walked + (1 - walked.sum()) * restart
        if np.abs(rank - before).sum() < SETTLED * len(users):
            return np.asarray(rank)


def _earned(sim: Simulation) -> Community:
    """The community without any trust in strangers, or reputation would feed on itself."""
    community = copy(sim.community)
    community.policy = sim.policy.using(beta=0, potential=0)
    community.priors = []
    return community
