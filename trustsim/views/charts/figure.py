"""A chart's panels as Bokeh figures."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.plotting import figure

from trustsim.views import style
from trustsim.views.charts.plan import MOST_DOTS, Panel, Plan, Series

LETTERS = 62  # That fit along a half-width figure's axis.
FULL_HEIGHT = 290  # Lower figures are narrower too.


def panel_figure(plan: Plan, panel: Panel, height: int = FULL_HEIGHT) -> Any:
    chart, slanted = plan.chart, plan.slanted(LETTERS * (2 if plan.wide else 1))
    if chart.kind == "heat":
        height = 110 + 28 * min(max(len(plan.y_names), 4), 30)
    plot = figure(
        name=chart.name, height=height + 60 * slanted, sizing_mode="stretch_width",
        tools="pan,wheel_zoom,reset,save", active_drag=None, toolbar_inner=True,
        outline_line_color=None, min_border_right=24,
        x_axis_label=models.PlainText(chart.x_label), y_axis_label=models.PlainText(chart.y_label),
    )  # fmt: skip
    plot.toolbar.logo, plot.toolbar.autohide = None, True
    _dress_axes(plot, plan, slanted)
    if chart.kind == "heat":
        _heat(plot, plan, panel)
    else:
        _series(plot, plan, panel)
    if plan.marks or chart.kind == "bar":
        plot.y_range.range_padding = 0.22  # Room for their labels.
    for row, (position, text) in enumerate(plan.marks):
        plot.add_layout(models.Span(location=position, dimension="height", line_color=style.SLATE))
        label = models.Label(
            x=position, y=models.Node.frame.top, x_offset=5, y_offset=-13 * (1 + row % 3),
            text=models.PlainText(text), text_font=style.FONT, text_font_size="11px",
            text_color=style.MUTED, background_fill_color=style.WHITE, background_fill_alpha=0.7,
        )  # fmt: skip
        plot.add_layout(label)
    return plot


def _dress_axes(plot: Any, plan: Plan, slanted: bool) -> None:
    for axis, ticks in ((plot.xaxis[0], plan.x_ticks), (plot.yaxis[0], plan.y_ticks)):
        axis.update(
            axis_line_color=None, minor_tick_line_color=None, major_tick_line_color=style.FAINT,
            axis_label_text_font=style.FONT, axis_label_text_font_style="normal",
            axis_label_text_font_size="12px", axis_label_text_color=style.INK,
            major_label_text_font=style.FONT, major_label_text_color=style.MUTED,
        )  # fmt: skip
        if ticks:
            axis.ticker = list(ticks)
            axis.major_label_overrides = {at: models.PlainText(t) for at, t in ticks.items()}
    if not plan.x_ticks:
        plot.xaxis.ticker.desired_num_ticks = 3 if plot.height < FULL_HEIGHT else 5
        plot.xaxis.formatter = models.NumeralTickFormatter(format="0,0.[0000]")
    if plan.chart.percent and not plan.y_ticks:
        plot.yaxis.formatter = models.NumeralTickFormatter(format="0.[00]%")
    plot.xaxis.major_label_orientation = 0.6 if slanted else "horizontal"
    plot.xgrid.visible, plot.ygrid.grid_line_color = False, style.FAINT


def _series(plot: Any, plan: Plan, panel: Panel) -> None:
    chart, lines = plan.chart, panel.series
    points = _points(plan, lines)
    if chart.kind == "bar":
        marks = plot.vbar("x", plan.bar_width * 0.9, "y", color="colour", source=points)
        plot.segment("x", "low", "x", "high", color=style.INK, source=points)
        plot.text(
            [x for line in lines for x in line.x],
            [y for line in lines for y in line.tops],
            [text for line in lines for text in plan.bar_values(line)],
            text_align="center", text_font={"value": style.FONT}, text_font_size="11px",
            y_offset=-2, text_color=style.MUTED,
        )  # fmt: skip
    else:
        bands = [(line, known) for line in lines if (known := np.isfinite(line.low)).any()]
        if bands:
            plot.patches(
                [np.r_[line.x[known], line.x[known][::-1]] for line, known in bands],
                [np.r_[line.low[known], line.high[known][::-1]] for line, known in bands],
                color=[line.colour for line, _ in bands], fill_alpha=0.14, line_alpha=0.14,
            )  # fmt: skip
        curves = {name: [getattr(line, name) for line in lines] for name in ("x", "y", "colour")}
        curves["dash"] = [" ".join(map(str, line.dash)) or "solid" for line in lines]
        plot.multi_line("x", "y", color="colour", line_dash="dash", line_width=2, source=curves)
        marks = plot.scatter(
            "x", "y", size=6, color="colour", alpha="dot", hover_alpha=1, hit_dilation=2.5,
            source=points,
        )  # fmt: skip
    named = [("", "@label")] * any(line.label for line in lines)
    tooltips = [*named, (chart.x_label, "@x_text"), (chart.y_label, "@text")]
    plot.add_tools(models.HoverTool(renderers=[marks], tooltips=tooltips, limit=3, visible=False))


def _points(plan: Plan, lines: list[Series]) -> models.ColumnDataSource:
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(line, name) for line in lines])
        for name in ("x", "y", "low", "high")
    }
    for name in ("label", "colour"):
        columns[name] = [getattr(line, name) for line in lines for _ in line.x]
    columns["x_text"] = [text for line in lines for text in line.x_text]
    columns["dot"] = np.array([float(len(line.x) <= MOST_DOTS) for line in lines for _ in line.x])
    columns["text"] = [
        plan.written(y) + f" ({plan.written(low)} to {plan.written(high)})" * bool(low <= high)
        for y, low, high in zip(columns["y"], columns["low"], columns["high"], strict=True)
    ]
    return models.ColumnDataSource(columns)


def _heat(plot: Any, plan: Plan, panel: Panel) -> None:
    chart, cells = plan.chart, models.ColumnDataSource(panel.cells.to_dict("list"))
    mapper = models.LinearColorMapper(plan.palette, low=plan.limits[0], high=plan.limits[1])
    plot.x_range = models.Range1d(-0.5, len(plan.x_names) - 0.5)
    plot.y_range = models.Range1d(len(plan.y_names) - 0.5, -0.5)
    plot.ygrid.visible = False
    fill = {"field": "value", "transform": mapper}
    tiles = plot.rect("x", "y", 1, 1, fill_color=fill, line_color=style.WHITE, source=cells)
    plot.text(
        "x", "y", "text", text_color="ink", text_alpha="printed", text_align="center",
        text_baseline="middle", text_font={"value": style.FONT}, text_font_size="11px",
        source=cells,
    )  # fmt: skip
    name = str(chart.colour).replace("_", " ")
    bar = models.ColorBar(
        color_mapper=mapper, width=10, title=models.PlainText(name), title_text_font=style.FONT,
        title_text_font_style="normal", major_label_text_color=style.MUTED,
    )  # fmt: skip
    if chart.percent:
        bar.formatter = models.NumeralTickFormatter(format="0.[00]%")
    plot.add_layout(bar, "right")
    tooltips = [(chart.x_label, "@x_text"), (chart.y_label, "@y_text"), (name, "@text")]
    plot.add_tools(models.HoverTool(renderers=[tiles], tooltips=tooltips, visible=False))
