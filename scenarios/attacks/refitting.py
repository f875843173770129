"""Keeping a clean twin's model as fresh as that of the attacked run."""

from collections.abc import Iterable
from dataclasses import dataclass

from engines.ledgers.refits import Refits
from engines.policy import Policy
from principals.clock import Process
from principals.simulation import Simulation


@dataclass(frozen=True)
class Refitting:
    """Refits a twin's model at the times at which an injection refits the other's."""

    times: tuple[int, ...]

    @classmethod
    def beside(cls, policy: Policy, times: Iterable[int]) -> "Refitting":
        refitted = any(issubclass(member.ledger, Refits) for member in policy.members)
        return cls(tuple(sorted(set(times))) if refitted else ())

    def __call__(self, sim: Simulation) -> Process:
        for time in self.times:
            yield sim.at(time)
            refit(sim)


def refit(sim: Simulation) -> Simulation:
    for ledger in sim.community.ledgers:
        if isinstance(ledger, Refits):
            ledger.refit()
    return sim
