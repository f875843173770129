"""Interventions that give each pair of users its own initial trust.

A pair of which they say nothing keeps the policy's beta. Of two that speak, the later one counts.
"""

import hashlib
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Records
from engines.errors import InputError
from engines.ledgers.snapshots import FIRST_PERIOD, require_room
from engines.policy import Policy
from engines.risk.selection import EDGE
from engines.seeds import random_stream
from engines.settings import Settings, Several
from engines.trust.reputations import Reputations
from engines.trust.statements import Statements
from engines.trust.value import ValueTrust
from principals.clock import Phase, Process
from principals.community import Community
from principals.prediction.mixture import predictor_for
from principals.simulation import Simulation
from scenarios.data.trust import TrustStatements

SLOWING = 4  # By default each of EigenTrust's periods is longer by a quarter.
SETTLED = 1e-12  # PageRank ends when a step moves the mean user's rank by less.


class Propagation(Settings):
    depth: int = Field(2, ge=1, le=10, description="How many statements away trust can reach")
    mole_threshold: float = Field(0.6, ge=0, le=1, description="The trust that an author needs")


class StatedTrust:
    """A statement's value is the truster's initial trust in the trustee.

    A dated statement counts for the ratings with a later timestamp.
    """

    def __init__(self, statements: TrustStatements) -> None:
        if not isinstance(statements, TrustStatements):
            raise InputError("Stated trust needs statements: pass them to read_trust first.")
        self.frame = statements.frame
        self.reach = Propagation(depth=1)

    def __repr__(self) -> str:
        digest = hashlib.sha256(pd.util.hash_pandas_object(self.frame).to_numpy()).hexdigest()
        return f"<{type(self).__name__} of {len(self.frame):,} ({digest[:16]}), {self.reach}>"

    def __call__(self, sim: Simulation) -> Process:
        community, frame, reach = sim.community, self.frame, self.reach
        pair = [community.users.enter(frame[role]) for role in ("truster", "trustee")]
        community.enrol()
        due = np.zeros(len(frame), np.int64)
        if "timestamp" in frame and sim.stream.source.timed:
            due = sim.stream.timestamp.searchsorted(frame["timestamp"], side="right")
        times, rounds = np.unique(due, return_inverse=True)
        values = frame["value"].clip(lower=0).to_numpy(np.float64)  # Distrust is no trust.
        record = Statements(pair[0], pair[1], values, rounds, reach.depth, reach.mole_threshold)
        _install(sim, record)

        def announcing() -> Process:
            for index, time in enumerate(times.tolist()):
                if time:
                    yield sim.at(time, Phase.JOBS)
                record.stamps[index] = sim.position if time else 0

        return announcing()


class MoleTrust(StatedTrust):
    """Stated trust, spread to pairs with no statement through the users whom one trusts.

    The rule is Massa and Avesani's (2005).

    Args:
        statements: From `read_trust`.
        depth: How many statements away trust can reach.
        threshold: The least trust that an author needs for its statements to count.
    """

    def __init__(self, statements: TrustStatements, depth: int = 2, threshold: float = 0.6) -> None:
        super().__init__(statements)
        self.reach = Propagation(depth=depth, mole_threshold=threshold)


def shuffled(statements: TrustStatements, seed: int = 0) -> TrustStatements:
    """The control: trustees change places, so all keep their numbers of statements in and out."""
    frame = statements.frame
    pair = frame.groupby(["truster", "trustee"], sort=False).ngroup().to_numpy()
    trustees = frame.drop_duplicates(["truster", "trustee"])["trustee"].to_numpy()
    frame = frame.assign(trustee=random_stream(seed, "shuffled").permutation(trustees)[pair])
    return replace(statements, frame=frame)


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
        _install(sim, record := Reputations())
        return self._refreshing(sim, record)

    def reputations(self, sim: Simulation) -> Floats:
        """By user number, as of the simulation's position. NaN for those who have not joined."""
        community, log = sim.community, sim.community.log
        users = log.arrivals(sim.position)[0].astype(np.int32)
        heard = users[log.silenced[users] > sim.position]
        now = np.full(1, sim.position, np.int32)
        pieces = predictor_for(_earned(sim), sim.crew).edges(heard, now, self.top)
        edges = np.concatenate([np.empty(0, EDGE), *pieces])
        edges = edges[np.lexsort((log.seniority[edges["trustee"]], edges["truster"]))]
        starts = np.intersect1d(community.users.numbers(self.pretrusted), heard)
        reputations = np.full(len(community.users), np.nan)
        if len(heard):
            rank = _pagerank(edges, heard, starts if len(starts) else heard, self.damping)
            reputations[heard] = rank[heard] / rank.max()
        return reputations

    def _refreshing(self, sim: Simulation, record: Reputations) -> Process:
        period = self.refresh or FIRST_PERIOD
        while (time := sim.clock.time + period) <= sim.clock.end or not len(sim.stream):
            yield sim.at(time, Phase.JOBS)
            record.snapshots.issue(sim.position, np.append(self.reputations(sim), np.nan))
            period += 0 if self.refresh else period // SLOWING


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


def require_initial_trust(policy: Policy) -> None:
    if not any(issubclass(member.trust, ValueTrust) for member in policy.members):
        raise InputError(f"The policy {policy.name!r} has no initial trust: use one such as trust.")


def _install(sim: Simulation, record: Statements | Reputations) -> None:
    require_initial_trust(sim.policy)
    if sim.clock.in_process:
        raise InputError("Initial trust holds from the start: list it among the interventions.")
    sim.community.priors.append(record)


def _earned(sim: Simulation) -> Community:
    """The community without any trust in strangers, or reputation would feed on itself."""
    community = copy(sim.community)
    community.policy = sim.policy.using(beta=0, potential=0)
    community.priors = []
    return community
