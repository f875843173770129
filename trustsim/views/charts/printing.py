"""Charts for print, by matplotlib."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from trustsim.views import style
from trustsim.views.charts.plan import MOST_DOTS, Dash, Panel, Plan
from trustsim.views.paper import sheet
from trustsim.views.web.picture import shortened


def print_chart(plan: Plan, synthetic: bool, path: Path) -> None:
    chart, count = plan.chart, len(plan.panels)
    columns = 1 if plan.wide else min(count, 2)
    rows, slanted = -(-count // columns), plan.slanted(90 if plan.wide else 45)
    width = 9 if plan.wide else 5.2 if columns == 1 else 4.4
    height = max(3.0, 1.2 + 0.26 * len(plan.y_ticks)) + 0.7 * slanted
    longest = max((len(label) for label, *_ in plan.keys), default=0)
    across = max(1, int(width * columns * 14 / (min(longest, 40) + 6)))
    with sheet(path, width * columns, height * rows + 0.3 + 0.2 * len(plan.keys) / across) as page:
        page.suptitle(chart.title + " (synthetic data)" * synthetic, weight="bold", size=10.5)
        for index, panel in enumerate(plan.panels, 1):
            axes = page.add_subplot(rows, columns, index, sharey=next(iter(page.axes), None))
            axes.set(title=panel.title, xlabel=chart.x_label, ylabel=chart.y_label)
            (_heat if chart.kind == "heat" else _series)(axes, plan, panel)
            if ticks := plan.x_ticks:
                slant: Any = {"rotation": 35, "ha": "right"} if slanted else {}
                axes.set_xticks(list(ticks), ticks.values(), **slant)
            else:
                axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
                axes.locator_params("x", nbins=6)
        if plan.keys:
            handles = [
                Patch(color=hue) if chart.kind == "bar" else Line2D([], [], c=hue, ls=_style(dash))
                for _, hue, dash in plan.keys
            ]
            labels = [shortened(label, 40) for label, *_ in plan.keys]
            page.legend(handles, labels, loc="outside lower center", ncols=across)


def _style(dash: Dash) -> Any:
    return (0, [length / 2 for length in dash]) if dash else "-"


def _series(axes: Axes, plan: Plan, panel: Panel) -> None:
    for line in panel.series:
        if plan.chart.kind == "bar":
            axes.bar(line.x, line.y, plan.bar_width * 0.9, color=line.colour)
            axes.vlines(line.x, line.low, line.high, style.INK, lw=0.9)
            for x, top, text in zip(line.x, line.tops, plan.bar_values(line), strict=True):
                axes.text(x, top, text, size=7, color=style.MUTED, ha="center", va="bottom")
        else:
            dot = "o" if len(line.x) <= MOST_DOTS else ""
            axes.plot(line.x, line.y, c=line.colour, ls=_style(line.dash), marker=dot, ms=3)
            axes.fill_between(line.x, line.low, line.high, color=line.colour, alpha=0.14, lw=0)
    for row, (position, text) in enumerate(plan.marks):
        axes.axvline(position, c=style.SLATE, lw=0.8, zorder=1)
        axes.annotate(
            text, (position, 1), (3, 2 - 9 * (row % 3)), xycoords=axes.get_xaxis_transform(),
            textcoords="offset points", size=7.5, color=style.MUTED,
        )  # fmt: skip
    axes.grid(axis="y")
    if plan.chart.percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _heat(axes: Axes, plan: Plan, panel: Panel) -> None:
    cells, values = panel.cells, np.full((len(plan.y_names), len(plan.x_names)), np.nan)
    values[cells["y"], cells["x"]] = cells["value"]
    low, high = plan.limits
    image = axes.imshow(values, ListedColormap(plan.palette), aspect="auto", vmin=low, vmax=high)
    axes.set_yticks(list(plan.y_ticks), plan.y_ticks.values())
    axes.spines[:].set_visible(False)
    for cell in cells[cells["printed"] > 0].itertuples():
        axes.text(cell.x, cell.y, cell.text, color=cell.ink, size=7, ha="center", va="center")
    axes.figure.colorbar(
        image, label=str(plan.chart.colour).replace("_", " "), aspect=30, pad=0.02,
        format=PercentFormatter(1) if plan.chart.percent else None,
    )  # fmt: skip
