"""A line, bar or scatter chart, worked out into series."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats, Ints
from scenarios.runs.charts import Chart
from trustsim.views import style
from trustsim.views.charts.axis import MARGIN, Axis, is_numeric, names_in
from trustsim.views.charts.plot import Dash, Panel, Plot, Series, labels_of, texts_in
from trustsim.views.wording import told_apart

MOST_DOTS = 15  # Shorter lines show their points.
MOST_NAMED = 60  # Points of a series that may have their names beside them.
MOST_POINTS = 500  # Of a line. A longer one is thinned.


class SeriesPlot(Plot):
    """Lines, bars or points of these rows.

    Args:
        chart, rows: What to plot.
        marks: Positions in the stream, each with its name.
        hues: The colour of each value of `chart.colour`, if other charts share them.
    """

    def __init__(
        self,
        chart: Chart,
        rows: pd.DataFrame,
        marks: Sequence[tuple[int, str]] = (),
        hues: dict[str, str] | None = None,
    ) -> None:
        bars = chart.kind == "bar"
        self._hues = hues or (hues_of(rows[chart.colour]) if chart.colour else {})
        self._colours, self._dashes = labels_of(rows, chart.colour), labels_of(rows, chart.dash)
        self._side_by_side, self._thinned = bars and chart.colour != chart.x, False
        self.bar_width = 0.8 / (len(self._colours) * len(self._dashes) if self._side_by_side else 1)
        self.marks = marks if chart.x == "position" and chart.kind == "line" else ()
        x = Axis(chart.x_label, rows[chart.x], bars, chart.x_unit, chart.x_log)
        y = Axis(chart.y_label, rows[chart.y], unit="percent" * chart.percent)
        super().__init__(chart, rows, x, y)
        if self._thinned:
            self.caption += f" Lines of over {MOST_POINTS} points keep only their highs and lows."
        series = [one for panel in self.panels for one in panel.series]
        across = [part for one in series for part in (one.x, one.left, one.right)]
        upward = [part for one in series for part in (one.y, one.low, one.high)]
        x.fit(np.concatenate([*across, [position for position, _ in self.marks]]))
        y.fit(np.concatenate(upward), 0.2 if bars or self.marks else MARGIN, from_zero=bars)

    @property
    def keys(self) -> list[tuple[str, str, Dash]]:
        colours, dashes = self._colours, self._dashes
        if self.chart.colour in (self.chart.x, self.chart.label or ""):
            return []
        if self.chart.kind != "line" or len(colours) == 1:
            keys = [self._looks(colour, dash) for colour in colours for dash in dashes]
        else:
            keys = [(label, self._hues[colour], ()) for colour, label in colours.items()]
            if len(dashes) > 1:
                keys += [(label, style.MUTED, self._dash(dash)) for dash, label in dashes.items()]
        return [key for key in keys if key[0]]

    def panel(self, title: str, rows: pd.DataFrame) -> Panel:
        by = [texts_in(rows, self.chart.colour), texts_in(rows, self.chart.dash)]
        series = [self._series(own, *group) for group, own in rows.groupby(by, sort=False)]
        return Panel(title, series, {})

    def _series(self, rows: pd.DataFrame, colour: str, dash: str) -> Series:
        chart = self.chart
        rows = rows.iloc[np.argsort(self.x.places(rows[chart.x]), kind="stable")]
        if chart.kind == "line" and len(rows) > MOST_POINTS:
            rows, self._thinned = rows.iloc[_extremes(self.y.places(rows[chart.y]))], True
        x, left, right = _with_interval(rows, chart.x, self.x)
        y, low, high = _with_interval(rows, chart.y, self.y)
        label, hue, dashes = self._looks(colour, dash)
        names = texts_in(rows, chart.label).tolist()
        lines = zip(names, self.x.tips(x, left, right), self.y.tips(y, low, high), strict=True)
        tips = ["\n".join(filter(None, (n, label != n and label, *rest))) for n, *rest in lines]
        if chart.kind == "bar":
            texts = self._bar_values(y)
        else:
            short = told_apart(names[:MOST_NAMED], 40)
            texts = [short[name] if len(x) <= MOST_NAMED else "" for name in names]
        if self._side_by_side:
            slot = list(self._colours).index(colour) * len(self._dashes)
            x = x - 0.4 + (slot + list(self._dashes).index(dash) + 0.5) * self.bar_width
        dotted = chart.kind == "scatter" or int(np.isfinite(y).sum()) <= MOST_DOTS
        return Series(label, hue, dashes, dotted, x, y, low, high, left, right, texts, tips)

    def _dash(self, name: str) -> Dash:
        return style.DASHES[list(self._dashes).index(name) % len(style.DASHES)]

    def _looks(self, colour: str, dash: str) -> tuple[str, str, Dash]:
        """A series' label, colour and dash. Bars and points have no dashes, so they pale."""
        colours, dashes = self._colours, self._dashes
        words = [colours[colour]] * (len(colours) > 1) + [dashes[dash]] * (len(dashes) > 1)
        paleness = 0 if self.chart.kind == "line" else list(dashes).index(dash) / len(dashes)
        [hue] = style.blend((self._hues.get(colour, style.BLUE), style.WHITE), [paleness])
        return ", ".join(filter(None, words)), hue, self._dash(dash)

    def _bar_values(self, values: Floats) -> list[str]:
        whole = (abs(values) >= 100).any() or not np.nansum(values % 1)
        form = "z.1%" if self.chart.percent else "z,.0f" if whole else "z.3f"
        return [f"{value:{form}}" if np.isfinite(value) else "" for value in values]


def hues_of(values: pd.Series) -> dict[str, str]:
    """A colour for each distinct value, by its text: unrelated hues if few, and else a ramp."""
    names = names_in(values)
    few = len(names) <= (3 if is_numeric(values) else len(style.SERIES))
    hues = style.SERIES if few else style.blend(style.SEQUENTIAL, np.linspace(0, 0.9, len(names)))
    return dict(zip(names, hues, strict=False))


def _extremes(values: Floats) -> Ints:
    """The places of a line's ends, and of the lowest and highest value in each stretch of it."""
    stretch = np.arange(len(values)) * (MOST_POINTS // 2 - 1) // len(values)
    starts = np.flatnonzero(np.diff(stretch, prepend=-1))
    lowest, highest = (np.lexsort((side * values, stretch))[starts] for side in (1, -1))
    return np.unique([0, *lowest, *highest, len(values) - 1])


def _with_interval(rows: pd.DataFrame, column: str, axis: Axis) -> tuple[Floats, Floats, Floats]:
    """The column's places on the axis, and the two ends of its intervals."""
    places = axis.places(rows[column])
    low, high = (
        np.asarray(rows.get(column + end, places * np.nan), float) for end in ("_low", "_high")
    )
    if axis.unit == "percent" and not ((places < 0) | (places > 1)).any():
        low, high = low.clip(0, 1), high.clip(0, 1)  # Student's t knows no bounds.
    return places, low, high
