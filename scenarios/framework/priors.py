"""Interventions that give each pair of users its own initial trust.

A pair of which they say nothing keeps the policy's beta. Of two that speak, the later one counts.
"""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

from engines.errors import InputError
from engines.policy import Policy
from engines.seeds import random_stream
from engines.settings import Settings
from engines.trust.reputations import Reputations
from engines.trust.statements import Statements
from engines.trust.value import ValueTrust
from principals.clock import Phase, Process
from principals.simulation import Simulation
from scenarios.data.trust import TrustStatements


class Propagation(Settings):
    """How far MoleTrust spreads stated trust."""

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
        install(sim, record)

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


def require_initial_trust(policy: Policy) -> None:
    if not any(issubclass(member.trust, ValueTrust) for member in policy.members):
        raise InputError(f"The policy {policy.name!r} has no initial trust: use one such as trust.")


def install(sim: Simulation, record: Statements | Reputations) -> None:
    """Make the record a source of everyone's initial trust, ahead of any earlier one."""
    require_initial_trust(sim.policy)
    if sim.clock.in_process:
        raise InputError("Initial trust holds from the start: list it among the interventions.")
    sim.community.priors.append(record)
