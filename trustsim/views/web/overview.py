"""The whole web of trust, as a picture for any position."""

from typing import Any

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.errors import unknown
from scenarios.measures.experts import expertise_of
from scenarios.measures.web import HUBS, Web
from trustsim.views import style
from trustsim.views.web.colouring import Colouring
from trustsim.views.web.dial_marks import dial_marks
from trustsim.views.web.layouts import Dial, circle_places, force_places
from trustsim.views.web.picture import Label, Picture, along, edge_columns, with_arrowheads
from trustsim.views.wording import shortened, told_apart

LAYOUTS = {
    "dial": "Users stand clockwise by the event at which they joined: the more trust they ever "
    "receive, the nearer the centre.",
    "force": "Users are drawn towards those they trust.",
    "circle": "Users stand clockwise in the order in which they joined.",
}
SIZINGS = ("trust", "expertise")
REACH = 1.26 + 1.2j
SMALLEST, LARGEST = 0.017, 0.16  # Diameters.
BEND = 0.16
FEW = 12  # Users, up to whom all are named and edges have arrowheads and values.


class Overview:
    """Draws a web at any position. Places and scales come from all its times, so they hold still.

    Args:
        web: The users and edges to draw.
        colour, size, layout: One each of `COLOURINGS`, `SIZINGS` and `LAYOUTS`. None chooses.
        held_back: Users to colour as newcomers.
        variant: Which of a scenario's runs this is, such as "attacked".
    """

    def __init__(
        self,
        web: Web,
        colour: str | None = None,
        size: str = "trust",
        layout: str | None = None,
        held_back: Ints | None = None,
        variant: str = "",
    ) -> None:
        self.small = bool(web.present.sum() <= FEW)
        layout = layout or (
            "circle" if self.small else "force" if colour == "community" else "dial"
        )
        if layout not in LAYOUTS:
            raise unknown("layout", layout, LAYOUTS)
        if size not in SIZINGS:
            raise unknown("size", size, SIZINGS)
        self.web, self.size, self.layout, self.variant = web, size, layout, variant
        self.colouring = Colouring(web, colour, held_back)
        self._peak = np.zeros(web.size)  # The most trust that each user ever receives...
        self._whole = 1e-12  # ...and that all do together.
        for position in web.positions:
            received = web.received(web.at(position))
            self._peak = np.maximum(self._peak, received)
            self._whole = max(self._whole, received.sum())
        self._strong = float(np.quantile(abs(web.edges["trust"]), 0.95)) if len(web.edges) else 1.0
        self._dial, radii = Dial(web), self._diameters(self._peak) / 2
        if layout == "dial":
            self.places = self._dial.places(self._peak, radii)
        else:
            self.places = circle_places(web) if layout == "circle" else force_places(web, radii)
        flagged = np.flatnonzero(web.flagged <= web.positions[-1])
        self._shown = web.sample | web.linked(web.edges)
        self._shown[flagged[: web.asked.sum()]] = True

    @property
    def subject(self) -> str:
        """Which run this is."""
        web, sim, source = self.web, self.web.sim, self.web.sim.stream.source
        data = "synthetic data" if source.synthetic else shortened(source.name, 40)
        run = "no attack" if self.variant == "clean" else self.variant
        if self.variant not in ("", "clean") and not web.fake.any():
            run += ", no attack"
        time = sim.clock.time_at(web.positions[-1])
        if web.signed and not source.synthetic and not web.fake.any():
            return f"What the users of {data} said of one another, up to event {time:,}"
        return f"Policy {sim.policy.label}{run and f' ({run})'} on {data}, up to event {time:,}"

    @property
    def ends(self) -> str:
        """Whom a user has edges to."""
        top = self.web.top
        if self.web.signed:
            return (
                f"the {top} partners that it rates best and, dashed, the {top} that it rates worst"
            )
        return f"its {top} most trusted"

    @property
    def figures(self) -> str:
        """What an edge's value is."""
        return "ratings, scaled from -1 to 1" if self.web.signed else "trust"

    @property
    def reading(self) -> str:
        """How to read the picture, and what it leaves out."""
        web = self.web
        sample = f"each of a sample of {web.sample.sum():,} of the {web.present.sum():,} users"
        sentences = [
            LAYOUTS[self.layout],
            f"Size shows {'trust received' if self.size == 'trust' else self.size}.",
            f"Edges run from {sample if web.sampled else 'each user'} to {self.ends}.",
            "Trust takes the colour of the one who is trusted.",
            f"The figures on them are {self.figures}." * self.small,
            "Users of a shared model have no edges of their own." * (not web.has_web.all()),
        ]
        return " ".join(filter(None, sentences))

    def picture(self, position: int, edges: Records) -> Picture:
        web = self.web
        users = np.flatnonzero(self._shown | web.linked(edges))
        users = users[np.argsort(self._peak[users], kind="stable")]  # Hubs are drawn on top.
        trust = self.size == "trust"
        sizes = self._diameters(web.received(edges)) if trust else self._expertise(position)
        sizes = sizes + 0.1 if self.small else np.maximum(sizes, 1.6 * SMALLEST * web.fake)
        shown = (users, self.places[users], sizes[users], edges, position)
        nodes, looks, keys = self.colouring.nodes(*shown)
        row = np.zeros(web.size, np.int32)
        row[users] = np.arange(len(users))
        drawn = edge_columns(
            row[edges["truster"]], row[edges["trustee"]], edges["trust"], self._strong
        )
        labels, lines = dial_marks(self._dial, position) if self.layout == "dial" else ([], [])
        labels += self._names(sizes, position)
        if self.small:
            places = zip(along(nodes, drawn, BEND, 0.62), edges["trust"], strict=True)
            labels += [Label(at, f"{value:z.2f}", style.INK, backed=True) for at, value in places]
        picture = Picture(nodes, looks, drawn, BEND, labels, lines, keys, REACH)
        return with_arrowheads(picture) if self.small else picture

    def facts(self, position: int, edges: Records) -> dict[str, Any]:
        """The figures that go beside the picture."""
        web, ids = self.web, self.web.sim.community.users.ids
        here, received, counts = web.joined < position, web.received(edges), web.trusters(edges)
        groups, flagged = self.colouring.groups(edges), web.flagged <= position
        return {
            "users": int(here.sum()),
            "edges": len(edges),
            "trusted": int((counts > 0).sum()),
            "distrusted": len(np.unique(edges["trustee"][edges["trust"] < 0])),
            "concentration": web.concentration(edges),
            "fakes": int((here & web.fake).sum()),
            "captured": int(web.captured(edges).sum()),
            "genuine": int((here & web.asked & ~web.fake).sum()),
            "sampled": web.sampled,
            "models": not web.has_web.all(),
            "flagged": int((here & flagged).sum()),
            "flagged_fakes": int((here & flagged & web.fake).sum()),
            "hubs": [
                (ids[hub], self.colouring.keys[groups[hub]].fill, received[hub], counts[hub])
                for hub in _largest(received, HUBS)
            ],
        }

    def _diameters(self, received: Floats) -> Floats:
        return np.asarray(np.minimum(SMALLEST + 0.42 * np.sqrt(received / self._whole), LARGEST))

    def _expertise(self, position: int) -> Floats:
        sim, present = self.web.sim, self.web.sim.position
        expertise = expertise_of(sim.seek(position))[: self.web.size]
        sim.seek(present)
        return np.asarray(SMALLEST * 0.7 + 0.07 * expertise / max(expertise.max(), 1e-12))

    def _names(self, sizes: Floats, position: int) -> list[Label]:
        """The ids of the largest genuine users, or in a small web of everyone."""
        web, ids = self.web, self.web.sim.community.users.ids
        fit = (web.joined < position) & (self.small | ~web.fake)
        named = _largest(np.where(fit, sizes - SMALLEST, 0), FEW if self.small else HUBS)
        short = told_apart((ids[user] for user in named), 14 if self.small else 11)
        labels = []
        for place, name, size in zip(self.places[named], short, sizes[named], strict=True):
            label = Label(place, short[name], style.INK, backed=True, radius=size / 2, user=name)
            if self.layout == "circle":  # Outside the circle, clear of the edges.
                outside = place + 1j * np.copysign(size / 2 + 0.05, place.imag)
                label = label._replace(place=outside, radius=None, bold=True)
            labels.append(label)
        return labels


def _largest(values: Floats, count: int) -> Ints:
    order = np.argsort(-values, kind="stable")[:count]
    return order[values[order] > 0]
