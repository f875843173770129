"""The web of trust at several times, sampled to a size that can be drawn, and its measures."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags, Floats, Ints, Records
from engines.errors import InputError
from engines.seeds import random_stream
from principals.simulation import Simulation
from principals.web import signed_edges
from scenarios.measures.decisions import share_of

MOST_EDGES = 6_000  # At one time.
MOST_TOP = 50
HUBS = 10


def has_web(sim: Simulation) -> bool:
    """Whether there is a web to draw. A shared model has none, unless its users rate each other."""
    return sim.policy.has_web or sim.community.peers


def joined_at(sim: Simulation, user: object) -> int:
    """The position of a user's first rating or, among peers, of the first that it gave or got."""
    log, number = sim.community.log, sim.community.users.number(user)
    item = log.peers.as_item[number]
    return int(log.joined[number] if item < 0 else min(log.joined[number], log.items.joined[item]))


class Web:
    """Each asked user's edges to its `top` most trusted, at even times up to the present.

    Arrays are by user number. If asking everyone could give more than `MOST_EDGES`, a seeded
    sample is asked, the same at all times. Users of a shared model cannot be asked.

    Among peers the web is `signed`: its edges are each user's `top` best and worst ratings of
    others, whatever the policy, and the worst have negative trust.
    """

    def __init__(
        self, sim: Simulation, top: int = 5, frames: int = 20, also: Iterable[int] = ()
    ) -> None:
        if not 1 <= top <= MOST_TOP:
            raise InputError(f"A picture shows 1 to {MOST_TOP} edges for each user, not {top}.")
        self.sim, self.top, self.log = sim, top, sim.community.log
        self.signed = sim.community.peers
        if self.signed:  # Those who are rated belong in the picture, even if they never rate.
            as_user, _ = sim.community.introduce(sim.community.items.ids)
        self.size = len(sim.community.users)
        labels, everyone = sim.community.labels, slice(self.size)
        self.joined, self.silenced = self.log.joined[everyone], self.log.silenced[everyone]
        self.fake, self.flagged = labels.fake_users()[everyone], labels.flagged()[everyone]
        webs = np.array([member.has_web or self.signed for member in sim.policy.members])
        self.has_web = webs[sim.community.membership[everyone]]
        edges_each = top
        if self.signed:
            self.joined = self.joined.copy()
            np.minimum.at(self.joined, as_user, self.log.items.joined[: len(as_user)])
            edges_each = min(2 * top, 1 + self.log.size // max(self.size, 1))
        self.present = self.joined < sim.position

        lots = np.where(self.present, random_stream(sim.seed, "web").random(self.size), np.inf)
        self.sample = np.zeros(self.size, np.bool_)
        self.sample[np.argsort(lots)[: MOST_EDGES // edges_each]] = True
        self.sample &= self.present
        self.sampled = bool((self.sample != self.present).any())
        self.asked = self.sample & self.has_web

        times = {*np.linspace(0, sim.time, frames + 1)[1:].round().astype(int).tolist(), *also}
        earlier = [sim.clock.position_at(time) for time in sorted(times) if 0 < time < sim.time]
        self.positions = [*earlier, sim.position]
        self.edges = self._ask(self.positions)
        self._latest: dict[int, Records] = {}  # Pages often ask again about one position.

    def at(self, position: int) -> Records:
        """The edges as of any position, by truster and falling trust."""
        if position in self.positions:
            return np.asarray(self.edges[self.edges["position"] == position])
        if position not in self._latest:
            self._latest = {position: self._ask([position])}
        return self._latest[position]

    def received(self, edges: Records) -> Floats:
        """The trust that each user receives. Distrust does not count against it."""
        trust = np.maximum(edges["trust"], 0)
        return np.bincount(edges["trustee"], trust, self.size).astype(np.float64)

    def trusters(self, edges: Records) -> Ints:
        """How many trust each user."""
        return np.bincount(_trusting(edges)["trustee"], minlength=self.size)

    def linked(self, edges: Records) -> Flags:
        ends = np.concatenate([edges["truster"], edges["trustee"]])
        return np.bincount(ends, minlength=self.size) > 0

    def captured(self, edges: Records) -> Flags:
        """The genuine users who give most of their trust to fakes."""
        edges = _trusting(edges)
        lean = np.where(self.fake[edges["trustee"]], edges["trust"], -edges["trust"])
        return (np.bincount(edges["truster"], lean, self.size) > 0) & ~self.fake

    def concentration(self, edges: Records) -> float:
        """The share of the edges that end at the ten users who have the most."""
        counts = np.sort(self.trusters(edges))
        return float(counts[-HUBS:].sum() / counts.sum()) if counts.any() else np.nan

    def reciprocity(self, edges: Records) -> float:
        """The share of edges that are returned, among those whose trustee was asked too."""
        edges = _trusting(edges[self.asked[edges["trustee"]]])
        return share_of(np.isin(_pairs(edges, "trustee", "truster"), _pairs(edges)))

    def measures(self) -> pd.DataFrame:
        """A row for each time. `churn` is the share of the last time's edges that are gone."""
        frames = [self.at(position) for position in self.positions]
        lost = [~np.isin(_pairs(old), _pairs(new)) for old, new in pairwise(frames)]
        return pd.DataFrame(
            {
                "position": [self.sim.clock.time_at(position) for position in self.positions],
                "edges": [len(edges) for edges in frames],
                "concentration": [self.concentration(edges) for edges in frames],
                "reciprocity": [self.reciprocity(edges) for edges in frames],
                "churn": [np.nan, *map(share_of, lost)],
            }
        )

    def communities(self) -> Ints:
        """Louvain communities of the latest web, numbered from the largest. -1 is no edges."""
        import networkx as nx  # Slow to import.

        graph = nx.Graph(_trusting(self.at(self.positions[-1]))[["truster", "trustee"]].tolist())
        seed = int(random_stream(self.sim.seed, "communities").integers(2**31))
        found = nx.community.louvain_communities(graph, seed=seed)
        numbers = np.full(self.size, -1)
        for number, members in enumerate(sorted(found, key=len, reverse=True)):
            numbers[list(members)] = number
        return numbers

    def _ask(self, positions: list[int]) -> Records:
        users = np.flatnonzero(self.asked & (self.joined < positions[-1])).astype(np.int32)
        return self.edges_of(users, positions)

    def edges_of(self, users: Ints, positions: list[int]) -> Records:
        """These users' edges, whether they are in the sample or not."""
        if self.signed:
            edges = np.concatenate(
                [signed_edges(self.sim.community, self.top, at) for at in positions]
            )
            return np.asarray(edges[np.isin(edges["truster"], users)])
        edges = self.sim.edges(self.top, positions, users)
        return np.asarray(edges[self.joined[edges["truster"]] < edges["position"]])


def _trusting(edges: Records) -> Records:
    return np.asarray(edges[edges["trust"] > 0])


def _pairs(edges: Records, first: str = "truster", second: str = "trustee") -> Ints:
    return np.asarray(edges[first].astype(np.int64) << 32 | edges[second])
