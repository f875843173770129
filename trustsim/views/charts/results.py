"""A result's charts as plots."""

from collections import defaultdict

import pandas as pd

from engines.errors import unknown
from scenarios.runs.charts import Chart
from scenarios.runs.result import Result
from trustsim.views.charts.heat import HeatMap
from trustsim.views.charts.plot import Plot
from trustsim.views.charts.series import SeriesPlot, hues_of


def plots_of(result: Result) -> list[Plot]:
    """The charts that have something to show. A value keeps its colour in all of them."""
    tables = {"summary": result.summary} | result.tables
    shown = [(chart, rows) for chart in result.charts if len(rows := _rows(chart, tables))]
    coloured_by = defaultdict(list)
    for chart, rows in shown:
        if chart.colour:
            coloured_by[chart.colour, chart.kind == "heat"].append(rows[chart.colour])
    plots: list[Plot] = []
    for chart, rows in shown:
        columns = coloured_by[chart.colour or "", chart.kind == "heat"]
        if chart.kind == "heat":
            plots.append(HeatMap(chart, rows, pd.concat(columns).to_numpy(float)))
        else:
            hues = hues_of(pd.concat(columns)) if columns else None
            plots.append(SeriesPlot(chart, rows, result.marks, hues))
    return plots


def _rows(chart: Chart, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The rows that the chart plots: none, if they have no value."""
    if chart.table not in tables:
        raise unknown(f"table of the chart {chart.name!r}:", chart.table, tables)
    if (rows := tables[chart.table]).empty:
        return rows
    value = chart.colour or "(its colour)" if chart.kind == "heat" else chart.y
    columns = (chart.x, chart.y, value, chart.colour, chart.dash, chart.panel, chart.label)
    for name in filter(None, (*columns, *chart.where)):
        if name not in rows:
            raise unknown(f"column of the chart {chart.name!r}:", name, rows)
    for name, wanted in chart.where.items():
        rows = rows[rows[name] == wanted]
    return rows if rows[value].notna().any() else rows[:0]
