"""The order in which an attack's accounts act."""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np

from principals.simulation import Simulation
from scenarios.attacks.plan import Plan
from scenarios.attacks.schedules import IDS_EACH

LOOKS = 13  # Times at which whitewashers see whether they are still heard.


class Action(Enum):
    RATE_FILLERS = auto()
    RATE_TARGETS = auto()
    RELENT = auto()  # Rate the targets as everyone else does.
    WAIT = auto()  # Only let the time come, so that the timetable can look at the quarantines.


def timetable(plan: Plan, sim: Simulation) -> Iterator[tuple[int, int, Action]]:
    """Each action with its time and its account. Ask for the next only when the last is done."""
    if plan.attack.schedule == "whitewasher":
        return _whitewashing(plan, sim)
    turns = sorted(
        (time, index, turn)
        for turn, times in enumerate(plan.times)
        for index, time in enumerate(times.tolist())
    )
    kinds = [Action.RATE_FILLERS, *[Action.RATE_TARGETS, Action.RELENT] * len(plan.times)]
    return ((time, index, kinds[turn]) for time, index, turn in turns)


def _whitewashing(plan: Plan, sim: Simulation) -> Iterator[tuple[int, int, Action]]:
    """Each owner takes its next id when that is due, or sooner if its last is in quarantine."""
    due, owners = plan.times[0], -(-len(plan.ids) // IDS_EACH)
    coming = list(range(owners))  # Each owner's next account.

    def banned(index: int) -> bool:
        community, name = sim.community, plan.ids[index]
        return bool(community.log.silenced[community.users.number(name)] <= sim.position)

    looks = np.linspace(plan.start, plan.end, LOOKS).round().astype(np.int64)
    for time in np.union1d(looks, due).tolist():
        yield time, 0, Action.WAIT
        for owner, index in enumerate(coming):
            early = owners <= index < len(due) and banned(index - owners)
            while index < len(due) and (early or due[index] <= time):
                yield time, index, Action.RATE_FILLERS
                yield time, index, Action.RATE_TARGETS
                coming[owner] = index = index + owners
                early = False
