"""What a user's colour and shape say about it."""

from functools import cached_property
from itertools import cycle

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.errors import InputError, unknown
from principals.market import SOURCE as MARKET
from scenarios.measures.web import Web
from trustsim.views import style
from trustsim.views.web.picture import Columns, Key, Look, Places

COLOURINGS = ("cohort", "fake", "community", "policy", "behaviour")
COMMUNITY_HUES = (style.BLUE, style.AMBER, style.GREEN, style.PINK, style.SKY, style.INDIGO)
HUES = tuple(hue for hue in style.SERIES if hue not in (style.VERMILION, style.INK))
FAKES = Key("Fake users", style.VERMILION, marker="diamond")
CAPTURED = Key("Captured: most of their trust goes to fakes", style.WHITE, style.VERMILION)
FLAGGED = Key("Flagged by a detector", style.WHITE, style.INK)
NO_EDGES = Key("No edges", style.WHITE, style.GREY)
DISTRUST = Key("Distrust", style.INK, marker="dashes")
STATES = ("no edges", "captured", "flagged", "quarantined")


class Colouring:
    """Sorts users into groups, each with a key. Fakes are a group of their own in all of them."""

    def __init__(self, web: Web, by: str | None = None, held_back: Ints | None = None) -> None:
        members = web.sim.policy.members
        market = web.sim.stream.source == MARKET
        by = by or ("behaviour" if market else "policy" if members[1:] else "cohort")
        if by not in COLOURINGS:
            raise unknown("colouring", by, COLOURINGS)
        if by == "behaviour" and not market:
            raise InputError("Only a market's users have behaviours to be coloured by.")
        self.web, self.by = web, by
        # A trader's id, such as on-off-7.2, starts with its behaviour.
        kinds = [name.rpartition("-")[0] for name in web.sim.community.users.ids if market]
        behaviours = sorted(set(kinds), key=lambda kind: (kind != "honest", kind))
        self._behaviours = np.array([behaviours.index(kind) for kind in kinds], np.int64)
        sim, fakes = web.sim, web.joined[web.fake & web.present]
        turning_point = int(fakes.min()) if len(fakes) else web.positions[-1] // 2
        if held_back is None:
            self._new = web.joined >= turning_point
            others = f"Veterans: joined before event {sim.clock.time_at(turning_point):,}"
        else:
            self._new, others = np.isin(np.arange(web.size), held_back), "The rest"
        self.keys = {
            "cohort": [Key(others, style.BLUE), Key("Newcomers", style.AMBER)],
            "fake": [Key("Genuine users", style.BLUE), Key(CAPTURED.label, style.AMBER)],
            "community": [
                *(Key(f"Community {n}", hue) for n, hue in enumerate(COMMUNITY_HUES, 1)),
                Key("Other users", style.GREY),
            ],
            "policy": [Key(one.label, hue) for one, hue in zip(members, cycle(HUES))],
            "behaviour": [Key(kind, hue) for kind, hue in zip(behaviours, cycle(HUES))],
        }[by] + [FAKES]

    def groups(self, edges: Records) -> Ints:
        """Each user's index in `keys`."""
        if self.by == "community":
            groups = self._communities
        elif self.by == "policy":
            groups = self.web.sim.community.membership[: self.web.size].astype(np.int64)
        elif self.by == "behaviour":
            groups = self._behaviours
        elif self.by == "fake":
            groups = self.web.captured(edges).astype(np.int64)
        else:
            groups = self._new.astype(np.int64)
        return np.where(self.web.fake, len(self.keys) - 1, groups)

    def nodes(
        self, users: Ints, places: Places, sizes: Floats, edges: Records, position: int
    ) -> tuple[Columns, list[Look], list[Key]]:
        """These users as a picture's nodes at the position, their looks, and the keys to those."""
        web, ids = self.web, self.web.sim.community.users.ids
        groups, here = self.groups(edges)[users], web.joined[users] < position
        states = here & np.array(
            [
                web.asked & ~web.linked(edges),
                web.captured(edges) & (self.by != "fake"),
                web.flagged <= position,
                web.silenced <= position,
            ]
        )[:, users]  # fmt: skip
        # Users of one group in the same states share a look.
        kinds = groups << len(STATES) | (1 << np.arange(len(STATES))) @ states
        _, examples, look = np.unique(kinds, return_index=True, return_inverse=True)
        looks = [_look(self.keys[groups[row]], states[:, row].tolist()) for row in examples]
        nodes = {
            "x": np.where(here, places.real, np.nan).astype(np.float32),
            "y": places.imag.astype(np.float32),
            "size": sizes.astype(np.float32),
            "look": look.astype(np.uint8),
            "user": [ids[user] for user in users.tolist()],
            "received": web.received(edges)[users].astype(np.float32),
            "trusters": web.trusters(edges)[users].astype(np.int32),
            "asked": web.asked[users].astype(np.uint8),
            "has_web": web.has_web[users].astype(np.uint8),
        }
        keys = [self.keys[group] for group in np.unique(groups[here])]
        marked = zip((NO_EDGES, CAPTURED, FLAGGED), map(np.any, states), strict=False)
        keys += [key for key, used in (*marked, (DISTRUST, (edges["trust"] < 0).any())) if used]
        return nodes, looks, keys

    @cached_property
    def _communities(self) -> Ints:
        found = self.web.communities()
        return np.where(found < 0, len(COMMUNITY_HUES), np.minimum(found, len(COMMUNITY_HUES)))


def _look(key: Key, states: list[bool]) -> Look:
    alone, captured, flagged, _ = states
    words = [state for state, holds in zip(STATES, states, strict=True) if holds]
    outline, rim = (key.fill if alone else style.WHITE), 0.7
    if flagged or captured:
        outline, rim = (FLAGGED.outline, 1.6) if flagged else (CAPTURED.outline, 1.1)
    label = ", ".join([key.label.partition(":")[0], *words])
    return Look(label, key.fill, style.WHITE if alone else key.fill, outline, rim, key.marker)
