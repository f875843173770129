"""Where users sit in a picture of the web: one place for all times, as a complex number.

Users with edges lie within the unit circle. Those who never have one lie just outside it.
"""

import numpy as np

from engines.compute.arrays import Floats, Ints
from engines.seeds import random_stream
from scenarios.measures.web import Web
from trustsim.views.web.picture import Places

SWEEP = 1.88 * np.pi  # The dial leaves a gap at the top, between the last user and the first.
APART = 1.045  # From the centre, of a user who never has an edge.
LANE = 0.021  # The distance between the rim's rows.
LANE_USERS = 250
MOST_JOSTLED = 200  # The largest discs, which are moved apart.
REPELLERS = 48  # The users who push in each round of the force layout.


class Dial:
    """Clockwise in order of arrival, and the nearer the centre the more trust a user receives.

    Real webs are a few hubs, which a force layout piles in a heap. Here the users whom nobody
    trusts make a rim, so the hubs have the inside to themselves, and an attack is a wedge.
    """

    def __init__(self, web: Web) -> None:
        self.web = web
        self._arrivals = np.sort(web.joined[web.sample | web.linked(web.edges)])

    def direction(self, positions: Ints | int) -> Places:
        """Where on the unit circle a user is who joins at each position."""
        return _on_dial(self._turn(positions))

    def arc(self, position: int) -> Places:
        """The unit circle, as far as users have joined by the position."""
        return _on_dial(np.linspace(0, self._turn(position), 120))

    def places(self, trust: Floats, radii: Floats) -> Places:
        web, lanes = self.web, min(5, 1 + len(self._arrivals) // LANE_USERS)
        lane = LANE * (self._arrivals.searchsorted(web.joined) % lanes)
        standing = np.sqrt(trust / max(trust.max(), 1e-12))
        bar = np.sort(standing)[::-1][MOST_JOSTLED:].max(initial=0.1)
        inside = standing > bar
        distance = np.where(web.linked(web.edges), 1 - lane, APART + lane / 2)
        distance[inside] = 0.84 - 0.62 * ((standing[inside] - bar) / (1 - bar)) ** 0.9
        places = distance * self.direction(web.joined)
        places[inside] = _jostled(places[inside], radii[inside])
        return np.asarray(places)

    def _turn(self, positions: Ints | int) -> Floats:
        return np.asarray(self._arrivals.searchsorted(positions) / max(len(self._arrivals), 1))


def circle_places(web: Web) -> Places:
    """Evenly around a circle, clockwise in order of arrival."""
    turn = web.joined.argsort().argsort() / max(web.present.sum(), 1)
    return np.asarray(0.95j * np.exp(-2j * np.pi * turn))


def force_places(web: Web, radii: Floats) -> Places:
    """A force layout. Edges pull, the latest the hardest, and a few users a round push."""
    places = APART * Dial(web).direction(web.joined)
    if not len(edges := web.edges[web.edges["trust"] > 0]):
        return places
    users, ends = np.unique([edges["truster"], edges["trustee"]], return_inverse=True)
    pairs, pair = np.unique(ends[0] * len(users) + ends[1], return_inverse=True)
    source, target = np.divmod(pairs, len(users))
    lasting = np.bincount(pair, (edges["position"] / web.positions[-1]) ** 4)
    pull = lasting / np.bincount(source, lasting)[source]
    mass = np.bincount(source, pull, len(users)) + np.bincount(target, pull, len(users)) + 0.2

    rng, moving = random_stream(web.sim.seed, "layout"), places[users]
    for pace in np.geomspace(0.5, 0.02, 150):
        away = moving[:, None] - rng.choice(moving, REPELLERS, p=mass / mass.sum())
        force = (away / (abs(away) ** 2 + 1e-3)).mean(axis=1) - 0.15 * moving
        along = moving[target] - moving[source]
        tug = pull * along / (abs(along) + 0.05) ** 0.8
        np.add.at(force, source, tug / mass[source])
        np.add.at(force, target, -tug / mass[target])
        moving += pace * force
    moving -= moving.mean()
    evenly = np.sqrt((abs(moving).argsort().argsort() + 0.5) / len(users))
    places[users] = 0.97 * evenly * np.exp(1j * np.angle(moving))
    largest = users[np.argsort(-radii[users])[:MOST_JOSTLED]]
    places[largest] = _jostled(places[largest], radii[largest])
    return places


def _on_dial(turn: Floats) -> Places:
    return np.asarray(1j * np.exp(-1j * (np.pi + (turn - 0.5) * SWEEP)))


def _jostled(places: Places, radii: Floats) -> Places:
    """Move discs apart until they hardly overlap. A pull towards where they were fades out."""
    room = 1.2 * (radii[:, None] + radii) + 0.004
    home = places
    for leash in np.linspace(0.15, 0, 50):
        away = places[:, None] - places
        gap = abs(away) + 1e-9
        push = 0.5 * (away * (np.maximum(room - gap, 0) / gap)).sum(axis=1)
        places = places + push / np.maximum(1, abs(push) / 0.02) + leash**2 * (home - places)
    return places
