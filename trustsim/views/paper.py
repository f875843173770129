"""What printed charts and webs share: a styled matplotlib figure, and labels that keep apart."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.transforms import Bbox

from scenarios.runs.files import drafting
from trustsim.views import style
from trustsim.views.web.picture import Label

SETTINGS: Any = {
    "text.parse_math": False,  # An id with two dollar signs is no formula.
    "font.size": 9,
    "text.color": style.INK,
    "axes.edgecolor": style.GREY,
    "axes.labelcolor": style.INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "xtick.color": style.MUTED,
    "ytick.color": style.MUTED,
    "grid.color": style.FAINT,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
# For the scripts that matplotlib's own font lacks, as Linux, macOS and Windows name them.
WIDER_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei")
DIRECTIONS = (1, -1, 1j, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)
LETTERS = 7.5  # Points.


@contextmanager
def sheet(path: Path, width: float, height: float, layout: Any = "constrained") -> Iterator[Figure]:
    """A figure of this size in inches, saved in the format that the path's extension names."""
    fonts = ["DejaVu Sans", *sorted(set(WIDER_FONTS).intersection(fontManager.get_font_names()))]
    with (
        matplotlib.rc_context(SETTINGS | {"font.family": fonts}),
        drafting(path) as draft,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.filterwarnings("always", "Glyph")
        page = Figure((width, height), layout=layout)
        yield page
        page.savefig(draft, format=path.suffix[1:].lower(), dpi=200)
    if any(str(warning.message).startswith("Glyph") for warning in caught):
        logging.getLogger("trustsim").warning(
            "Some letters in %s are drawn as boxes, because no font was found for them. "
            "Noto Sans CJK has Chinese, Japanese and Korean: install it, and delete "
            "matplotlib's list of fonts in %s.",
            path.name,
            matplotlib.get_cachedir(),
        )


def write_labels(axes: Axes, labels: Sequence[Label], points_per_unit: float = 1.0) -> None:
    """Write each label where it fits the axes and covers no earlier one, or else leave it out."""
    taken: list[Bbox] = []
    centres = [axes.transData.transform((one.place.real, one.place.imag)) for one in labels]
    halves = [0.7 * (one.radius or 0) * points_per_unit * axes.figure.dpi / 72 for one in labels]
    discs = [Bbox([at - half, at + half]) for at, half in zip(centres, halves, strict=True) if half]
    for label in labels:
        text = axes.annotate(
            label.text, (label.place.real, label.place.imag), (0, 0), textcoords="offset points",
            size=LETTERS, color=label.colour, weight="bold" if label.bold else "normal",
            ha="center", va="center_baseline", annotation_clip=False, in_layout=False,
            bbox={"fc": style.WHITE, "alpha": 0.75 * label.backed, "lw": 0, "pad": 0.6},
        )  # fmt: skip
        width, radius = text.get_window_extent().width * 72 / axes.figure.dpi, label.radius
        if radius is None:
            spots = [label.side * width / 2 + 0j]
        elif max(width * 1.15, LETTERS) < 2 * (radius := radius * points_per_unit):
            spots = [0j]
            text.set(color=style.WHITE, weight="bold", bbox=None)
        else:
            spots = [
                complex(way.real * (radius + 2 + width / 2), way.imag * (radius + 6 + 10 * ring))
                for ring in range(3)
                for way in DIRECTIONS
            ]
        others = taken + discs * (len(spots) > 1)
        for spot in spots:
            text.xyann = (spot.real, spot.imag)
            box = text.get_window_extent().padded(2, 0)
            within = all(axes.bbox.contains(*corner) for corner in box.get_points())
            if within and not box.count_overlaps(others):
                taken.append(box)
                break
        else:
            text.remove()
