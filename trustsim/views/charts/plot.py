"""A chart worked out into panels of series or cells, for a page and for print to draw alike."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from scenarios.runs.charts import Chart, unit_of
from trustsim.views.charts.axis import Axis, names_in, texts_of

Dash = tuple[int, ...]
Cells = dict[str, list[Any]]  # A heat map's x, y, value, text, fill, ink and tips.
MOST_PANELS = 24


class Series(NamedTuple):
    """A line, or the bars or points of one colour. Intervals are NaN where there are none."""

    label: str
    colour: str
    dash: Dash
    dotted: bool
    x: Floats
    y: Floats
    low: Floats
    high: Floats
    left: Floats
    right: Floats
    texts: list[str]  # What is printed beside each point or bar, if there is room.
    tips: list[str]


class Panel(NamedTuple):
    title: str
    series: list[Series]
    cells: Cells


class Plot(ABC):
    """The panels of a chart, on shared axes."""

    MOST_NAMES = 12  # Along the bottom of a panel that shares the page's width with another.
    bar_width = 0.0
    marks: Sequence[tuple[int, str]] = ()

    def __init__(self, chart: Chart, rows: pd.DataFrame, x: Axis, y: Axis) -> None:
        self.chart, self.caption, self.x, self.y = chart, chart.caption, x, y
        self.wide = len(x.names) > self.MOST_NAMES
        titles, panel_of_row = labels_of(rows, chart.panel), texts_in(rows, chart.panel)
        if len(titles) > MOST_PANELS:
            self.caption += f" The first {MOST_PANELS} of {len(titles):,} panels are shown."
        self.panels = [
            self.panel(title if len(titles) > 1 else "", rows[panel_of_row == value])
            for value, title in list(titles.items())[:MOST_PANELS]
        ]

    @abstractmethod
    def panel(self, title: str, rows: pd.DataFrame) -> Panel:
        """What these of its rows show."""

    @property
    def keys(self) -> list[tuple[str, str, Dash]]:
        """The legend: labels, with their colours and dashes."""
        return []

    def described(self) -> dict[str, Any]:
        """What `scripts/chart.js` draws."""
        axes = {
            name: vars(axis) | {"names": len(axis.names), "ticks": list(axis.ticks.items())}
            for name, axis in (("x", self.x), ("y", self.y))
        }
        panels = [
            {"series": [series._asdict() for series in panel.series], "cells": panel.cells}
            for panel in self.panels
        ]
        looks = {"kind": self.chart.kind, "barWidth": self.bar_width, "marks": self.marks}
        return axes | looks | {"panels": panels}


def labels_of(rows: pd.DataFrame, column: str | None) -> dict[str, str]:
    """A label for each of the column's values, by its text. Bare numbers get the column's name."""
    if not column:
        return {"": ""}
    names, words = names_in(rows[column]), names_in(rows[column], unit_of(rows[column]))
    bare = all(re.fullmatch(r"[-\d.,%]*", word) for word in words)
    prefix = f"{column.replace('_', ' ')} " * bare
    return {name: name and prefix + word for name, word in zip(names, words, strict=True)}


def texts_in(rows: pd.DataFrame, column: str | None) -> Any:
    """Each row's value in the column as text, or blanks if there is no column."""
    return np.array(texts_of(rows[column]) if column else [""] * len(rows), object)
