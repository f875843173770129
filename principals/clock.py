"""The SimPy clock. Time is the number of genuine events that have been handed over."""

import math
import weakref
from bisect import bisect_right
from collections.abc import Generator
from copy import copy
from enum import Enum

import numpy as np
import simpy

from principals import progress
from principals.community import Community, Events

Process = Generator[simpy.Event, object, None]
MOST_AT_ONCE = 2_000_000  # Events handed over between chances to interrupt.


class Phase(Enum):
    """The order of things that happen at one time."""

    INJECT = 0.0
    JOBS = 0.25
    MEASURE = 0.5
    BY_HAND = 0.75


class Clock:
    """Feeds the log: genuine events in one piece up to the next process's wake-up."""

    def __init__(self, events: Events, community: Community) -> None:
        self.community = community
        self.time = 0
        self.end = len(events.user)  # The time at which the genuine events in hand run out.
        self.in_process = False
        self._events = events
        self._injected_at: list[int] = [-1]  # The time of each injection...
        self._injected: list[int] = [0]  # ...and how many events were injected up to its end.
        self._refresh_at = [ledger.period for ledger in community.ledgers]
        self._new_environment(now=0)

    @property
    def busy(self) -> bool:
        """Whether any process that was started has yet to finish."""
        return any(process.is_alive for process in self._processes)

    @property
    def timestamp(self) -> float:
        """The timestamp of the latest event or, before any, of the first that is to come."""
        log, coming = self.community.log, self._events.timestamp
        return float(log.timestamp[log.size - 1] if log.size else coming[:1].sum())

    def start(self, process: Process) -> None:
        self._processes.append(self.env.process(process))

    def at(self, time: int, phase: Phase) -> simpy.Event:
        return self.env.timeout(max(0, time + phase.value - self.env.now))

    def advance(self, size: float = math.inf, time: float = math.inf) -> None:
        """Go on until the log has this size or it is this time, and all that is due is done."""
        log, env, time = self.community.log, self.env, min(time, self.end)
        while True:
            if (wake_up := env.peek()) < self.time + 1:
                self._wake_processes()
                wake_up = env.peek()
            count = int(min(time - self.time, wake_up - self.time, size - log.size, MOST_AT_ONCE))
            if count <= 0:
                return
            self.community.append(self._next(count))
            self.time += count
            if self._processes:  # Only they ask the environment for the time.
                env.run(until=self.time)
            if count > 1:
                progress.report("Running the stream", self.time, time)

    def extend(self, events: Events) -> None:
        """Have these genuine events follow the earlier ones, which have all been handed over."""
        self._events, self.end = events, self.end + len(events.user)

    def inject(self, events: Events, origin: int) -> None:
        """Put events into the log now, without any time passing."""
        size, count = self.community.log.size, len(events.user)
        self.community.labels.mark(slice(size, size + count), origin)
        self.community.append(events)
        if self._injected_at[-1] != self.time:
            self._injected_at.append(self.time)
            self._injected.append(self._injected[-1])
        self._injected[-1] += count

    def genuine_events(self) -> Events:
        """Every genuine event, whether it has been handed over or is to come."""
        if self.end == len(self._events.user):
            return self._events
        past = self.community.events(np.flatnonzero(self.community.labels.origins() == 0))
        coming = self._next(self.end - self.time)
        return Events._make(map(np.concatenate, zip(past, coming, strict=True)))

    def fork(self, community: Community) -> "Clock":
        """A clock at the same time for a copy of the community, without the processes."""
        clock = copy(self)
        clock.community, clock.in_process = community, False
        clock._injected_at, clock._injected = list(self._injected_at), list(self._injected)
        clock._refresh_at = list(self._refresh_at)
        clock._new_environment(now=self.time)
        return clock

    def position_at(self, time: int) -> int:
        """The position just before that genuine event, after whatever was injected then."""
        return time + self._injected[bisect_right(self._injected_at, time) - 1]

    def time_at(self, position: int) -> int:
        """How many genuine events lie before the position."""
        over = bisect_right(range(len(self._injected)), position, key=self._end_of) - 1
        time = position - self._injected[over]
        return min([time, *self._injected_at[over + 1 : over + 2]])

    def _end_of(self, injection: int) -> int:
        return self._injected_at[injection] + self._injected[injection]

    def _next(self, count: int) -> Events:
        if count == len(self._events.user):
            return self._events
        start = len(self._events.user) - (self.end - self.time)
        return self._events.cut(slice(start, start + count))

    def _new_environment(self, now: int) -> None:
        self.env = simpy.Environment(now)
        self._processes: list[simpy.Process] = []
        for member, time in enumerate(self._refresh_at):
            if time is not None:
                # A proxy, or the endless process would keep a dropped fork's log in memory.
                self.env.process(_refreshing(weakref.proxy(self), member))

    def _wake_processes(self) -> None:
        self.in_process = True
        try:
            while self.env.peek() < self.time + 1:
                self.env.step()
        finally:
            self.in_process = False


def _refreshing(clock: Clock, member: int) -> Process:
    due = clock._refresh_at
    while (time := due[member]) is not None:
        yield clock.at(time, Phase.JOBS)
        clock.community.ledgers[member].refresh()
        period = clock.community.ledgers[member].period
        due[member] = time + period if period else None
