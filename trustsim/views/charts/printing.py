"""Charts for print, by matplotlib."""

from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from trustsim.views import style
from trustsim.views.charts.axis import Axis
from trustsim.views.charts.heat import HeatMap
from trustsim.views.charts.plot import Dash, Panel, Plot
from trustsim.views.paper import sheet, write_labels
from trustsim.views.web.picture import Label
from trustsim.views.wording import told_apart

LETTERS_AN_INCH = 11


def print_chart(plot: Plot, synthetic: bool, path: Path) -> None:
    chart, count = plot.chart, len(plot.panels)
    columns = 1 if plot.wide else min(count, 2)
    rows, names = -(-count // columns), plot.x.ticks.values() if plot.x.named else ()
    width = max(9, 2 + 0.2 * len(names)) if plot.wide else 5.2 if columns == 1 else 4.4
    longest = max(map(len, names), default=0)
    slanted = len(names) * (longest + 1) > (width - 1) * LETTERS_AN_INCH
    height = max(3.0, 1.2 + 0.22 * len(plot.y.ticks) * plot.y.named) + 0.05 * longest * slanted
    keys = told_apart((label for label, *_ in plot.keys), 40)
    across = max(1, int(width * columns * 14 / (max(map(len, keys.values()), default=0) + 6)))
    with sheet(path, width * columns, height * rows + 0.3 + 0.2 * len(keys) / across) as page:
        title = chart.title + " (synthetic data)" * synthetic
        page.suptitle(fill(title, int(width * columns * 10.5)), weight="bold", size=10.5)
        drawn = [page.add_subplot(rows, columns, index + 1) for index in range(count)]
        for axes, panel in zip(drawn, plot.panels, strict=True):
            if isinstance(plot, HeatMap):
                _heat(axes, plot, panel)
            else:
                _series(axes, plot, panel)
            axes.set_title(fill(panel.title, int(width * LETTERS_AN_INCH)))
            _set_axis(axes, "x", plot.x, plot.x.limits)
            _set_axis(axes, "y", plot.y, plot.y.limits[:: -1 if plot.y.named else 1])
            for tick in axes.get_xticklabels() if slanted else ():
                tick.set(rotation=50, ha="right", rotation_mode="anchor")
        if keys:
            handles = [_handle(chart.kind, hue, dash) for _, hue, dash in plot.keys]
            labels = [keys[label] for label, *_ in plot.keys]
            page.legend(handles, labels, loc="outside lower center", ncols=across)
        page.draw_without_rendering()  # Labels are placed by where things end up.
        for axes, panel in zip(drawn, plot.panels, strict=True):
            write_labels(axes, _labels(axes, plot, panel))


def _set_axis(axes: Axes, name: str, axis: Axis, limits: tuple[float, ...]) -> None:
    scale = "log" if axis.log else "linear"
    axes.set(**{f"{name}scale": scale, f"{name}label": axis.label, f"{name}lim": limits})
    ruler = getattr(axes, f"{name}axis")
    ruler.set_ticks([], minor=True)
    if axis.ticks:
        ruler.set_ticks(list(axis.ticks), axis.ticks.values())
    elif axis.unit == "date":
        ruler.set_major_locator(MaxNLocator(4))
        ruler.set_major_formatter(FuncFormatter(lambda at, _: axis.written(at).replace(" ", "\n")))
    else:
        ruler.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.whole))
        ruler.set_major_formatter(PercentFormatter(1) if axis.unit else "{x:z,.10g}")
        if axis.shares:  # There may be room above 100%, but no tick.
            ruler.set_ticks(
                [at for at in ruler.get_ticklocs() if limits[0] <= at <= min(limits[1], 1.000001)]
            )


def _style(dash: Dash) -> Any:
    return (0, [length / 2 for length in dash]) if dash else "-"


def _handle(kind: str, hue: str, dash: Dash) -> Any:
    if kind == "bar":
        return Patch(color=hue)
    looks: Any = {"ls": _style(dash)} if kind == "line" else {"ls": "", "marker": "o"}
    return Line2D([], [], c=hue, **looks)


def _series(axes: Axes, plot: Plot, panel: Panel) -> None:
    kind = plot.chart.kind
    for one in panel.series:
        if kind == "bar":
            axes.bar(one.x, one.y, plot.bar_width * 0.9, color=one.colour)
            axes.vlines(one.x, one.low, one.high, style.INK, lw=0.9)
        elif kind == "scatter":
            axes.plot(one.x, one.y, "o", c=one.colour, ms=3 if plot.y.named else 5)
            axes.vlines(one.x, one.low, one.high, one.colour, lw=0.9)
            axes.hlines(one.y, one.left, one.right, one.colour, lw=0.9)
        else:
            axes.plot(
                one.x, one.y, c=one.colour, ls=_style(one.dash), marker="o" * one.dotted, ms=3
            )
            axes.fill_between(one.x, one.low, one.high, color=one.colour, alpha=0.14, lw=0)
    for position, _ in plot.marks:
        axes.axvline(position, c=style.SLATE, lw=0.8, zorder=1)
    axes.grid(axis="y")


def _heat(axes: Axes, plot: HeatMap, panel: Panel) -> None:
    cells, values = panel.cells, np.full((len(plot.y.names), len(plot.x.names)), np.nan)
    values[cells["y"], cells["x"]] = cells["value"]
    palette, (low, high) = LinearSegmentedColormap.from_list("", plot.palette), plot.limits
    image = axes.imshow(values, palette, aspect="auto", vmin=low, vmax=high)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(
        image, label=plot.value_name, aspect=30, pad=0.02,
        format=PercentFormatter(1) if plot.chart.percent else None,
    )  # fmt: skip


def _labels(axes: Axes, plot: Plot, panel: Panel) -> list[Label]:
    """The marks, the points' names, and the values of bars and cells if all have room."""
    letters = 1.4 * LETTERS_AN_INCH * axes.bbox.width / axes.figure.dpi / max(len(plot.x.names), 1)
    if cells := panel.cells:
        rows = zip(cells["x"], cells["y"], cells["text"], cells["ink"], strict=True)
        labels = [Label(complex(x, y), text, ink) for x, y, text, ink in rows]
    else:
        labels = [
            Label(complex(x, y), text, style.INK, radius=3, backed=True)
            if plot.chart.kind != "bar"
            else Label(complex(x, _raised(axes, np.nanmax([y, high, 0]), 8)), text)
            for one in panel.series
            for x, y, high, text in zip(one.x, one.y, one.high, one.texts, strict=True)
            if text and np.isfinite(x + y)
        ]
        letters *= plot.bar_width
    if plot.chart.kind in ("bar", "heat"):
        return labels if all(len(label.text) <= letters for label in labels) else []
    top = _raised(axes, axes.get_ylim()[1], -9)
    return [
        Label(complex(at, top), text, radius=0, backed=True) for at, text in plot.marks
    ] + labels


def _raised(axes: Axes, height: float, pixels: float) -> float:
    """The height, in the data's units, that is so many pixels above this one."""
    on_page = axes.transData.transform((axes.get_xlim()[1], height))
    return float(axes.transData.inverted().transform((on_page[0], on_page[1] + pixels))[1])
