"""What all principals share: the log, the ledgers, everyone's ids and everyone's policy."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Floats, Ints, grown
from engines.context import Prior
from engines.errors import InputError
from engines.mixed import Mixed
from engines.policy import Policy
from engines.store.log import Log
from principals.directory import Directory
from principals.labels import Labels
from principals.stream import Stream


class Events(NamedTuple):
    """Ratings in time order, with users and items as numbers."""

    user: Ints
    item: Ints
    rating: Floats
    timestamp: Floats

    def cut(self, part: slice) -> "Events":
        return Events(self.user[part], self.item[part], self.rating[part], self.timestamp[part])


class Community:
    """One run's state. It only ever grows: changing the past makes a new one.

    Args:
        stream: The recorded events, for whom room is made. None is in the log yet.
        policy: Everyone's policy, or a mixture.
        seed: Fixes every draw.
        earlier: A community whose ids are to keep their numbers.
    """

    def __init__(
        self, stream: Stream, policy: Policy, seed: int, earlier: "Community | None" = None
    ) -> None:
        self.policy, self.seed, self.titles = policy, seed, stream.titles
        self.peers = stream.source.peers  # Whether the items are users.
        half_lives = (member.settings.get("half_life") for member in policy.members)
        if not stream.source.timed and any(isinstance(given, str) for given in half_lives):
            raise InputError("These ratings have no timestamps: give half_life in events.")
        self.users: Directory = earlier.users if earlier else Directory("user", stream.user_ids)
        self.items: Directory = earlier.items if earlier else Directory("item", stream.item_ids)
        self.log = log = Log(stream.scale)
        log.areas = {area: self.items.enter(ids) for area, ids in stream.areas.items()}
        log.enrol(len(self.users), len(self.items))
        log.expect(stream.user, stream.item)
        self.labels = Labels(log)
        self.priors: list[Prior] = []  # Sources of initial trust. The later one counts.
        self.ledgers = [member.ledger(log, member.ledger_settings) for member in policy.members]
        self._membership: Ints = np.zeros(0, np.int16)
        self.enrol()
        self._update_ledgers()

    @property
    def membership(self) -> Ints:
        """By user: the place of its policy in `policy.members`."""
        known, users = len(self._membership), self.users
        if known < len(users):
            new: Ints = np.zeros(len(users) - known, np.int16)
            if isinstance(self.policy, Mixed):
                new = self.policy.assign(users.ids[known:], users.keys()[known:], self.seed)
            self._membership = np.concatenate([self._membership, new])
        return self._membership

    def enrol(self) -> None:
        """Give the log and the ledgers room for the ids that have been entered."""
        if self.log.enrol(len(self.users), len(self.items)):
            self._update_ledgers()
        if self.peers:
            self.log.peers.link(self.users.ids, self.items.ids)

    def introduce(self, peers: Sequence[str]) -> tuple[Ints, Ints]:
        """The numbers of these peers as users and as items, even before they rate or are rated."""
        numbers = self.users.enter(peers), self.items.enter(peers)
        self.enrol()
        return numbers

    def all_under(self, member: int) -> "Community":
        """A view of this run in which everyone has one of a mixture's policies."""
        view = copy(self)
        view.policy, view.ledgers = self.policy.members[member], [self.ledgers[member]]
        view._membership = np.zeros(0, np.int16)
        return view

    def append(self, events: Events) -> None:
        user, item, rating, timestamp = events
        self.log.append(user, item, self.log.scale.levels(rating), timestamp)
        self._update_ledgers()

    def events(self, positions: Ints | slice) -> Events:
        log = self.log
        ratings = log.scale.written(log.level[positions])
        return Events(log.user[positions], log.item[positions], ratings, log.timestamp[positions])

    def quarantine(self, users: Ints) -> None:
        """From now on nobody trusts these users or hears their opinions."""
        self.log.quarantine(users)
        self._update_ledgers()

    def rank_by_id(self) -> None:
        """Give equal weights to the lower id, not to the user who came first."""
        self.log.precedence = grown(self.users.ranks(), self.log.user_capacity)

    def title(self, item: int) -> str:
        """The item's title, or else its id."""
        name = self.items.ids[item]
        return self.titles.get(name, name)

    def _update_ledgers(self) -> None:
        for ledger in self.ledgers:
            ledger.extend()
