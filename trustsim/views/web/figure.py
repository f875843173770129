"""Pictures of the web as Bokeh figures, and the web with a time slider."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.layouts import column, row
from bokeh.plotting import figure

from trustsim.views import markup, style
from trustsim.views.web.overview import Overview
from trustsim.views.web.picture import Columns, Label, Picture

TOOLTIP = [
    ("user", "@user"),
    ("group", "@group"),
    ("trusted by", "@trusters"),
    ("trust received", "@received{0.00}"),
]
SHOW_FRAME = """
const frame = frames[slider.value]
for (const layer in sources)
  sources[layer].data = {...frames.at(-1)[layer], ...frame[layer]}
slider.title = frame.title
facts.text = frame.facts
"""
SHOW_CHOICE = """
const {source, target} = edges.data, {user, trusters} = nodes.data
const chosen = nodes.selected.indices.length ? Math.max(...nodes.selected.indices) : null
const own = [...source.keys()].filter((edge) => source[edge] === chosen || target[edge] === chosen)
const trusted = own.filter((edge) => source[edge] === chosen).map((edge) => user[target[edge]])
edges.selected.indices = own
choice.text = chosen === null ? hint :
  `User ${user[chosen]} trusts ${trusted.join(", ") || "nobody"}, ` +
  `and is trusted by ${trusters[chosen]}.`
"""


class WebFigure:
    """One figure whose data is replaced for each picture."""

    def __init__(self, picture: Picture, width: int, name: str, zooms: bool = True) -> None:
        x, y = picture.reach.real, picture.reach.imag
        self._pixels = width / (2 * x)
        self.sources = {
            layer: models.ColumnDataSource(data, name=f"{name}-{layer}")
            for layer, data in self.layers(picture).items()
        }
        self.nodes, self.edges = self.sources["nodes"], self.sources["edges"]
        self.plot = plot = figure(
            name=name, width=width, height=round(width * y / x), min_border=0,
            x_range=(-x, x), y_range=(-y, y), x_axis_type=None, y_axis_type=None,
            tools="pan,wheel_zoom,reset,save" if zooms else "", outline_line_color=None,
            toolbar_location="right" if zooms else None, toolbar_inner=True, lod_threshold=None,
        )  # fmt: skip
        plot.toolbar.logo, plot.toolbar.autohide = None, True
        plot.multi_line(
            "xs", "ys", color="colour", line_width="width", source=self.sources["lines"]
        )
        plot.quadratic(
            "x0", "y0", "x1", "y1", "cx", "cy", source=self.edges,
            line_color="colour", line_alpha="alpha", line_width="width", nonselection_alpha=0.03,
            selection_line_color=style.INK, selection_line_alpha=0.5, selection_line_width=0.8,
        )  # fmt: skip
        self.dots = dots = plot.scatter(
            "x", "y", size="size", marker="marker", source=self.nodes, hit_dilation=1.5,
            fill_color="fill", line_color="outline", line_width="rim", nonselection_alpha=1,
            selection_line_color=style.CHOSEN, selection_line_width=3,
        )  # fmt: skip
        plot.text(
            "x", "y", "text", source=self.sources["labels"], text_baseline="middle",
            text_align="align", text_color="colour", text_font_style="style",
            text_font={"value": style.FONT}, text_font_size="11px",
            background_fill_color=style.WHITE, background_fill_alpha="plate",
        )  # fmt: skip
        plot.add_tools(models.HoverTool(renderers=[dots], tooltips=TOOLTIP, limit=2, visible=False))

    def user_at(self, x: float, y: float) -> str | None:
        """The user whose disc is nearest, if one is within a few pixels."""
        nodes: Columns = self.nodes.data
        gaps = np.hypot(nodes["x"] - x, nodes["y"] - y) * self._pixels - nodes["size"] / 2
        return nodes["user"][np.nanargmin(gaps)] if (gaps < 4).any() else None

    def show(self, picture: Picture) -> None:
        for layer, data in self.layers(picture).items():
            self.sources[layer].data = data

    def layers(self, picture: Picture) -> dict[str, Columns]:
        nodes, lines = picture.nodes, picture.lines
        labels = {name: [getattr(one, name) for one in picture.labels] for name in Label._fields}
        places = np.array(labels.pop("place"), np.complex64)
        slim = np.array(nodes["marker"]) == "diamond"
        sizes = nodes["size"] * self._pixels * np.where(slim, 1.3, 1)
        return {
            "nodes": nodes | {"size": sizes.astype(np.float32)},
            "edges": picture.edges,
            "labels": labels | {"x": places.real.copy(), "y": places.imag.copy()},
            "lines": {
                "xs": [line.points.real.astype(np.float32) for line in lines],
                "ys": [line.points.imag.astype(np.float32) for line in lines],
                "colour": [line.colour for line in lines],
                "width": [line.width for line in lines],
            },
        }


def web_with_slider(overview: Overview, width: int = 680) -> Any:
    """The web at each of its times. It needs no server."""
    web = overview.web
    frames: list[dict[str, Any]] = []
    shots = [(position, web.at(position)) for position in web.positions]
    pictures = [overview.picture(*shot) for shot in shots]
    drawn = WebFigure(pictures[-1], width, "web")
    drawn.plot.add_tools(models.TapTool(renderers=[drawn.dots], mode="replace", visible=False))
    for shot, picture in zip(shots, pictures, strict=True):
        facts = markup.part("web_facts", overview.facts(*shot), picture.keys)
        title = f"After {web.sim.clock.time_at(shot[0]):,} genuine events"
        layers = drawn.layers(picture)
        layers["nodes"] = {  # Text is slow to write, so a frame leaves out what stays the same.
            name: values
            for name, values in layers["nodes"].items()
            if picture is pictures[-1]
            or not (isinstance(values, list) and values == pictures[-1].nodes[name])
        }
        frames.append(layers | {"title": title, "facts": facts})

    hint, last = "Click a user to see its edges.", len(frames) - 1
    facts_box = markup.box(frames[-1]["facts"], name="facts", width=340)
    choice = markup.box(hint, name="choice", width=340, render_as_text=True)
    slider = models.Slider(
        name="time", start=0, end=max(last, 1), value=last, disabled=not last, width=330,
        title=frames[-1]["title"], show_value=False, bar_color=style.BLUE,
    )  # fmt: skip
    shown = {"frames": frames, "sources": drawn.sources, "slider": slider, "facts": facts_box}
    chosen = {"nodes": drawn.nodes, "edges": drawn.edges, "choice": choice, "hint": hint}
    show_choice = models.CustomJS(args=chosen, code=SHOW_CHOICE)
    slider.js_on_change("value", models.CustomJS(args=shown, code=SHOW_FRAME), show_choice)
    drawn.nodes.selected.js_on_change("indices", show_choice)
    beside = column(slider, facts_box, choice, margin=(16, 0, 0, 24))
    return row(drawn.plot, beside, styles={"flex-wrap": "wrap"}, sizing_mode="stretch_width")
