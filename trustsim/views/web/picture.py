"""A picture of users and edges, as columns that a page and matplotlib both draw."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engines.compute.arrays import Floats
from trustsim.views.style import INK, MUTED, WHITE

Columns = dict[str, Any]
Places = NDArray[np.complex128]  # x + yj.
BARBS = np.array([1 + 0.4j, 0, 1 - 0.4j])  # An arrowhead whose tip is at 0.


class Key(NamedTuple):
    """An entry in a legend."""

    label: str
    fill: str
    outline: str = WHITE
    marker: str = "circle"


class Look(NamedTuple):
    """How some users are drawn. Edges that end at them take their `hue`."""

    label: str
    hue: str
    fill: str
    outline: str
    rim: float
    marker: str


class Label(NamedTuple):
    """Text that is written if there is room. Earlier labels have the first claim."""

    place: complex
    text: str
    colour: str = MUTED
    side: int = 0  # It lies left of the place if -1, and right of it if 1.
    bold: bool = False
    backed: bool = False  # Whether it has a white background.
    radius: float | None = None  # Of the disc that it names: it goes inside, or anywhere around.
    user: str = ""  # Whom a click on it chooses.


class Line(NamedTuple):
    points: Places
    colour: str
    width: float = 1.0


class Picture(NamedTuple):
    """Nodes' sizes are diameters in the units of places. Widths are in pixels."""

    nodes: Columns  # x (NaN until it joins), y, size, look, and what a tooltip or a click says.
    looks: Sequence[Look]
    edges: Columns  # source and target (rows of nodes), alpha, width, distrust.
    bend: float  # Edges bow to their left, so that a returned edge lies clear.
    labels: Sequence[Label]
    lines: Sequence[Line]
    keys: Sequence[Key]
    reach: complex  # The top right corner. The centre is 0.

    def described(self) -> dict[str, Any]:
        """What `scripts/web.js` draws."""
        labels = [
            dict(zip(Label._fields[1:], rest, strict=True), x=place.real, y=place.imag)
            for place, *rest in map(list[Any], self.labels)
        ]
        lines = [(points.real, points.imag, *rest) for points, *rest in map(list[Any], self.lines)]
        return {
            "nodes": self.nodes,
            "looks": [look._asdict() for look in self.looks],
            "edges": self.edges,
            "bend": self.bend,
            "labels": labels,
            "lines": lines,
            "reach": (self.reach.real, self.reach.imag),
        }


class TitledPicture(NamedTuple):
    title: str
    caption: str
    picture: Picture


def edge_columns(source: Any, target: Any, trust: Floats, strong: float) -> Columns:
    """Edges between these rows of nodes. The more there are, the fainter they are drawn."""
    weight = np.minimum(abs(trust) / max(strong, 1e-12), 1)
    rivals = np.where(trust < 0, (trust < 0).sum(), len(trust))  # Rare distrust stands out.
    boldness = np.clip(8 / np.sqrt(rivals + 1), 0.13, 0.7)
    return {
        "source": np.asarray(source, np.uint16),
        "target": np.asarray(target, np.uint16),
        "alpha": (boldness * (0.5 + 0.5 * weight)).astype(np.float32),
        "width": (0.35 + (0.3 + 2 * boldness) * weight).astype(np.float32),
        "distrust": (trust < 0).astype(np.uint8),
    }


def along(nodes: Columns, edges: Columns, bend: float, share: Any) -> Places:
    """The point on each edge that is this share of the way from its source."""
    places = nodes["x"] + 1j * nodes["y"]
    start, end = places[edges["source"]], places[edges["target"]]
    return np.asarray(start + (end - start) * (share + 2j * bend * share * (1 - share)))


def edge_colours(looks: Sequence[Look], nodes: Columns, edges: Columns) -> list[str]:
    """Each edge's colour."""
    trusted = np.array([look.hue for look in looks], object)[nodes["look"][edges["target"]]]
    return list(np.where(edges["distrust"], INK, trusted))


def with_arrowheads(picture: Picture, shares: Floats | None = None) -> Picture:
    """The picture with a head on each edge: at its target's rim, or these shares of the way."""
    nodes, edges, bend = picture.nodes, picture.edges, picture.bend
    if shares is None:
        length = abs(along(nodes, edges, bend, 1) - along(nodes, edges, bend, 0))
        shares = 1 - (0.55 * nodes["size"][edges["target"]] + 0.01) / length
    tips = along(nodes, edges, bend, shares)
    ways = tips - along(nodes, edges, bend, shares - 0.01)
    barbs = tips[:, None] - np.outer(ways / abs(ways), 0.032 * picture.reach.real * BARBS)
    colours, widths = edge_colours(picture.looks, nodes, edges), 0.6 + 0.5 * edges["width"]
    heads = map(Line, barbs, colours, widths.tolist())
    return picture._replace(lines=[*picture.lines, *heads])
