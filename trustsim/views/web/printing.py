"""Pictures of the web for print, by matplotlib."""

from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from trustsim.views import style
from trustsim.views.paper import sheet
from trustsim.views.web.overview import Overview
from trustsim.views.web.picture import Picture, Plate

WIDTH, HEAD, FOOT = 7.0, 0.7, 0.9  # Inches.
MARKERS = {"circle": "o", "diamond": "D"}


def print_web(overview: Overview, path: Path, part: Plate | None = None) -> None:
    """The latest picture of the whole web, or else this part of it."""
    now = overview.web.positions[-1]
    whole = Plate("The web of trust", overview.reading, overview.picture(now, overview.web.at(now)))
    title, caption, picture = part or whole
    x, y = picture.reach.real, picture.reach.imag
    height = WIDTH * y / x + HEAD + FOOT
    with sheet(path, WIDTH, height, layout=None) as page:
        _draw(page, picture, (0, FOOT / height, 1, 1 - (HEAD + FOOT) / height))
        page.text(0.04, 1 - 0.35 / height, title, size=13, weight="bold")
        page.text(0.04, 1 - 0.58 / height, overview.subject, size=9, color=style.MUTED)
        page.text(0.04, 0.14 / height, fill(caption, 118), size=7.5, color=style.MUTED)
        handles = [
            Line2D([], [], ls="", marker=MARKERS[key.marker], mfc=key.fill, mec=key.outline, ms=7)
            for key in picture.keys
        ]
        page.legend(
            handles, [key.label for key in picture.keys], ncols=4, loc="upper center",
            bbox_to_anchor=(0.5, FOOT / height), handletextpad=0.1, columnspacing=1.2,
        )  # fmt: skip


def _draw(page: Figure, picture: Picture, frame: tuple[float, float, float, float]) -> None:
    x, y, edges = picture.reach.real, picture.reach.imag, picture.edges
    axes = page.add_axes(frame, xlim=(-x, x), ylim=(-y, y))
    axes.set_axis_off()
    for line in picture.lines:
        axes.plot(line.points.real, line.points.imag, c=line.colour, lw=0.7 * line.width, zorder=1)

    along = np.linspace(0, 1, 14)
    blend = np.array([(1 - along) ** 2, 2 * along * (1 - along), along**2])
    coordinates = (("x0", "cx", "x1"), ("y0", "cy", "y1"))
    paths = np.stack([np.column_stack([edges[n] for n in c]) @ blend for c in coordinates], -1)
    colours = edges["colour"].astype(">u4").view(np.uint8).reshape(-1, 4) / 255
    colours[:, 3] = edges["alpha"]
    axes.add_collection(LineCollection(list(paths), colors=colours, lw=0.7 * edges["width"]))

    nodes = {name: np.asarray(values) for name, values in picture.nodes.items()}
    for shape, marker in MARKERS.items():
        chosen = (nodes["marker"] == shape) & ~np.isnan(nodes["x"])
        own = {name: values[chosen] for name, values in nodes.items()}
        points = own["size"] * 72 * WIDTH / (2 * x) * (0.8 if shape == "diamond" else 1)
        axes.scatter(
            own["x"], own["y"], points**2, marker=marker, zorder=3,
            facecolors=own["fill"], edgecolors=own["outline"], linewidths=0.7 * own["rim"],
        )  # fmt: skip
    for label in picture.labels:
        plate = {"fc": style.WHITE, "alpha": label.plate, "lw": 0, "pad": 0.6}
        axes.text(
            label.place.real, label.place.imag, label.text, size=7.5, color=label.colour,
            weight=label.style, ha=label.align, va="center_baseline", bbox=plate,
        )  # fmt: skip
