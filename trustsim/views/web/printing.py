"""Pictures of the web for print, by matplotlib."""

from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from trustsim.views import style
from trustsim.views.paper import sheet, write_labels
from trustsim.views.web.overview import Overview
from trustsim.views.web.picture import Key, Picture, TitledPicture, along, edge_colours

WIDTH, HEAD, FOOT = 7.0, 0.7, 1.1  # Inches.
MARKERS = {"circle": "o", "diamond": "D"}


def print_web(overview: Overview, path: Path, part: TitledPicture | None = None) -> None:
    """The latest picture of the whole web, or else this part of it."""
    now = overview.web.positions[-1]
    title, caption, picture = part or TitledPicture(
        "The web of trust", overview.reading, overview.picture(now, overview.web.at(now))
    )
    x, y = picture.reach.real, picture.reach.imag
    height = WIDTH * y / x + HEAD + FOOT
    with sheet(path, WIDTH, height, layout=None) as page:
        _draw(page, picture, (0, FOOT / height, 1, 1 - (HEAD + FOOT) / height))
        page.text(0.04, 1 - 0.35 / height, title, size=13, weight="bold")
        page.text(0.04, 1 - 0.58 / height, overview.subject, size=9, color=style.MUTED)
        page.text(0.04, 0.14 / height, fill(caption, 118), size=7.5, color=style.MUTED)
        handles = [_handle(key) for key in picture.keys]
        page.legend(
            handles, [key.label for key in picture.keys], ncols=3, loc="upper center",
            bbox_to_anchor=(0.5, FOOT / height), handletextpad=0.3, columnspacing=1.2,
        )  # fmt: skip


def _draw(page: Figure, picture: Picture, frame: tuple[float, float, float, float]) -> None:
    x, y, nodes, edges = picture.reach.real, picture.reach.imag, picture.nodes, picture.edges
    axes = page.add_axes(frame, xlim=(-x, x), ylim=(-y, y))
    axes.set_axis_off()
    for line in picture.lines:
        axes.plot(line.points.real, line.points.imag, c=line.colour, lw=0.7 * line.width, zorder=1)

    curves = along(nodes, edges, picture.bend, np.linspace(0, 1, 14)[:, None]).T
    colours = edge_colours(picture.looks, nodes, edges)
    axes.add_collection(
        LineCollection(
            list(np.stack([curves.real, curves.imag], -1)), lw=0.7 * edges["width"],
            colors=list(zip(colours, edges["alpha"].tolist(), strict=True)),
            linestyles=["--" if distrust else "-" for distrust in edges["distrust"]] or "-",
        )
    )  # fmt: skip
    points = 72 * WIDTH / (2 * x)
    for number, look in enumerate(picture.looks):
        own = (nodes["look"] == number) & ~np.isnan(nodes["x"])
        sizes = nodes["size"][own] * points * (0.8 if look.marker == "diamond" else 1)
        axes.scatter(
            nodes["x"][own], nodes["y"][own], sizes**2, marker=MARKERS[look.marker], zorder=3,
            facecolors=look.fill, edgecolors=look.outline, linewidths=0.7 * look.rim,
        )  # fmt: skip
    write_labels(axes, picture.labels, points)


def _handle(key: Key) -> Line2D:
    if key.marker == "dashes":
        return Line2D([], [], ls="--", c=key.fill, lw=1)
    return Line2D([], [], ls="", marker=MARKERS[key.marker], mfc=key.fill, mec=key.outline, ms=7)
