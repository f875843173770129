"""A run's course: the cursor, the processes that intervene, and changes to the past."""

from collections.abc import Callable, Generator, Iterable
from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np
import simpy
from numpy.typing import ArrayLike, NDArray

from engines.compute.arrays import Floats, copied
from engines.errors import InputError
from engines.policy import Policy
from principals.arguments import events_of
from principals.clock import Clock, Phase, Process
from principals.community import Community, Events
from principals.labels import FIRST_ATTACK, GENUINE
from principals.moments import Time, events_before
from principals.stream import Stream

Intervention = Callable[[Any], Process]  # A generator function of the simulation.


class Playback:
    """The part of `Simulation` that moves through events and adds to them. It predicts nothing."""

    def __init__(
        self, stream: Stream, policy: Policy, interventions: list[Intervention], seed: int
    ) -> None:
        self.stream, self.policy, self.seed = stream, policy, seed
        self.interventions = interventions
        self._position = 0
        self._by_hand: list[range] = []  # The positions of what was appended outside processes.
        self._can_rebuild = True
        self._start_over(
            Events(stream.user, stream.item, stream.rating, stream.timestamp), None, size=0
        )

    @property
    def position(self) -> int:
        """How many events have been consumed, appended ones included."""
        return self.community.log.size if self.clock.in_process else self._position

    @property
    def time(self) -> int:
        """How many genuine events have been consumed."""
        return self.clock.time_at(self.position)

    @property
    def finished(self) -> bool:
        """Whether every event in hand has been consumed."""
        return self.clock.time == self.clock.end and self.position == self.community.log.size

    def run(self, until: Time | None = None) -> Self:
        """Go on to the end, or to a position, a share of the stream or a date."""
        if not isinstance(until, int | np.integer):
            until = self.position_at(self.clock.end if until is None else until)
        if 0 <= until < self.position:
            raise InputError(f"Position {until:,} has passed: seek goes back.")
        return self.seek(until)

    def seek(self, position: int) -> Self:
        """Move to any position, earlier or later."""
        if not isinstance(position, int | np.integer) or position < 0:
            raise InputError(f"A position is a whole number from 0 up, not {position!r}.")
        self._advance(size=position)
        if position > (size := self.community.log.size):
            raise InputError(f"There is no position {position:,}: the stream ends at {size:,}.")
        self._position = int(position)
        return self

    def position_at(self, time: Time) -> int:
        """The position just before a genuine event, after what is injected then."""
        time = events_before(time, self.stream, self.clock.end, clamp=True)
        if time > self.clock.time:
            self._advance(time=time)
        return self.clock.position_at(time)

    def at(self, time: Time, phase: Phase = Phase.INJECT) -> simpy.Event:
        """For a process to yield: the moment just before a genuine event."""
        end = self.clock.end if len(self.stream) else np.inf  # A live run has no known end.
        return self.clock.at(events_before(time, self.stream, end), phase)

    def append(
        self,
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike,
        timestamps: ArrayLike | None = None,
        *,
        fake: bool | str = False,
    ) -> None:
        """Make ratings happen now, between two genuine events.

        Args:
            users, items, ratings: One of each, or sequences. New ids are welcome.
            timestamps: Seconds or dates. By default, that of the latest event.
            fake: Whether measures count these events as an attack's, or that attack's name.
        """
        log, clock = self.community.log, self.clock
        in_the_past = self.position < log.size
        if timestamps is None:
            timestamps = log.timestamp[max(0, self.position - 1)] if log.size else clock.timestamp
        events = events_of(self.community, users, items, ratings, timestamps)
        if not len(events.user):
            return
        if in_the_past:
            self.intervene(partial(_appending, [(self.time, self._with_ids(events), fake)]))
            return
        start = log.size
        clock.inject(events, self.community.labels.origin_for(fake))
        if not clock.in_process:
            if self._by_hand and self._by_hand[-1].stop == start:
                start = self._by_hand.pop().start
            self._by_hand.append(range(start, log.size))
            self._position = log.size

    def intervene(self, intervention: Intervention) -> None:
        """Add a process now. The run is rebuilt as if it had always had the process."""
        if not self._can_rebuild:
            raise InputError("A fork that was made inside a process cannot change its past.")
        self._advance(intervention, time=self.time)
        self._position = self.community.log.size

    def _fork(self) -> Self:
        """A copy with a log and a clock of its own, in which no process goes on."""
        fork, community = object.__new__(type(self)), self.community
        vars(fork).update(vars(self))
        # `deepcopy` shares what `made` maps to itself, and `copied` is quicker on records.
        made: dict[int, Any] = {id(part): part for part in (community.policy, community.titles)}
        kept = (part for ledger in community.ledgers for part in vars(ledger).values())
        for part in (community.log.histories.entry, *kept):
            if isinstance(part, np.ndarray):
                made[id(part)] = copied(part)
        fork.community = deepcopy(community, made)
        fork.clock = self.clock.fork(fork.community)
        fork.interventions, fork._by_hand = list(self.interventions), list(self._by_hand)
        fork._position = self.position
        fork._can_rebuild = self._can_rebuild and not self.clock.in_process
        return fork

    def _start_over(self, events: Events, earlier: Community | None, **limit: int) -> None:
        """Start the run from nothing, and go on to a size or a time."""
        self.community: Community = Community(self.stream, self.policy, self.seed, earlier)
        self.clock: Clock = Clock(events, self.community)
        self._by_hand = []
        self._reset_predictions()
        for intervention in self.interventions:
            if not isinstance(process := intervention(self), Generator):
                raise InputError("An intervention must wait for its time: yield sim.at(time).")
            self.clock.start(process)
        self.clock.advance(**limit)

    def _reset_predictions(self) -> None:
        """Drop whatever was worked out for an earlier community."""

    def _advance(self, added: Intervention | None = None, /, **limit: int) -> None:
        """Feed the log up to a `size` or `time`, from the start if a process is added.

        The cursor stays. If anything fails, the run is put back as it was.
        """
        if self.clock.in_process:
            raise InputError("A process cannot move the simulation: it waits with sim.at(time).")
        kept = None
        try:
            if added:
                kept = self._all_interventions(), self.clock.genuine_events()
                self.interventions = [*kept[0], added]
                self._start_over(kept[1], self.community, **limit)
            else:
                self.clock.advance(**limit)
        except BaseException:
            # A process died or an append was cut short. Going on would give wrong results.
            if self._can_rebuild:
                kept = kept or (self._all_interventions(), self.clock.genuine_events())
                self.interventions, events = kept
                self._start_over(events, self.community, size=self._position)
            raise

    def _all_interventions(self) -> list[Intervention]:
        """The processes that would repeat this run, with what was appended by hand."""
        labels, appends = self.community.labels, []
        for positions in self._by_hand:
            origins = labels.origins(positions.start, positions.stop)
            for run in np.split(np.array(positions), np.flatnonzero(np.diff(origins)) + 1):
                attack = int(origins[run[0] - positions.start]) - FIRST_ATTACK
                events = self._with_ids(self.community.events(run))
                fake = attack >= 0 and labels.attacks[attack]
                appends.append((self.clock.time_at(positions.start), events, fake))
        return [*self.interventions, *([partial(_appending, appends)] if appends else [])]

    def _as_given(self, events: slice) -> tuple[Floats, NDArray[Any]]:
        """The events' ratings and timestamps, without the rounding that the log puts them to."""
        stream, log = self.stream, self.community.log
        if self.clock.time_at(events.stop) == events.stop <= len(stream):
            return stream.rating[events].copy(), stream.timestamp[events].copy()
        rating, timestamp = log.scale.written(log.level[events]), log.timestamp[events]
        own = np.flatnonzero(self.community.labels.origins(events.start, events.stop) == GENUINE)
        recorded = stream.rating[self.clock.time_at(events.start) :][: len(own)]
        rating[own[: len(recorded)]] = recorded
        whole = stream.timestamp.dtype.kind in "iu" and (timestamp == np.floor(timestamp)).all()
        return rating, timestamp.astype(np.int64 if whole else np.float64)

    def _with_ids(self, events: Events) -> tuple[Any, ...]:
        """The events as `append` takes them."""
        community = self.community
        return community.users.named(events.user), community.items.named(events.item), *events[2:]


def _appending(appends: Iterable[tuple[int, Any, bool | str]], sim: Playback) -> Process:
    for time, columns, fake in appends:
        yield sim.clock.at(time, Phase.BY_HAND)
        sim.append(*columns, fake=fake)
