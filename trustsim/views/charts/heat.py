"""A heat map, worked out into coloured cells."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Floats
from scenarios.runs.charts import Chart
from trustsim.views import style
from trustsim.views.charts.axis import Axis
from trustsim.views.charts.plot import Cells, Panel, Plot
from trustsim.views.wording import signed


class HeatMap(Plot):
    """A heat map of these rows. Its colours span `spanned`, and signed values are white at zero."""

    MOST_NAMES = 8

    def __init__(self, chart: Chart, rows: pd.DataFrame, spanned: Floats) -> None:
        values = spanned[np.isfinite(spanned)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        self.signed = bool(low < 0 < high) or "shift" in str(chart.colour)
        reach = max(-low, high) or 1
        self.limits = (-reach, reach) if self.signed else (low if low < high else high - 1, high)
        self.palette = style.DIVERGING if self.signed else style.SEQUENTIAL
        self.value_name = str(chart.colour).replace("_", " ")
        x = Axis(chart.x_label, rows[chart.x], named=True, unit=chart.x_unit)
        super().__init__(chart, rows, x, Axis(chart.y_label, rows[chart.y], named=True))

    def written(self, value: float) -> str:
        if self.chart.percent:
            return f"{value:z.1%}"
        return signed(value) if self.signed else f"{value:z.4g}"

    def as_table(self, panel: Panel) -> tuple[list[str], list[list[str]]]:
        """A panel's values, as a header and rows."""
        cells = np.full((len(self.y.names), len(self.x.names) + 1), "-", object)
        cells[:, 0] = self.y.names
        cells[panel.cells["y"], np.add(panel.cells["x"], 1, dtype=int)] = panel.cells["text"]
        return [self.y.label, *self.x.names], cells.tolist()

    def panel(self, title: str, rows: pd.DataFrame) -> Panel:
        chart, (low, high) = self.chart, self.limits
        places = {"x": self.x.places(rows[chart.x]), "y": self.y.places(rows[chart.y])}
        table = pd.DataFrame(places, dtype=int).assign(value=rows[chart.colour].to_numpy(float))
        table = table[np.isfinite(table["value"])].groupby(["x", "y"], as_index=False).mean()
        depth = (table["value"] - low) / (high - low)
        dark = abs(depth - 0.5) > 0.32 if self.signed else depth < 0.6
        texts = [self.written(value) for value in table["value"]]
        lines = zip(self.x.tips(table["x"]), self.y.tips(table["y"]), texts, strict=True)
        cells: Cells = table.to_dict("list") | {
            "text": texts,
            "fill": style.blend(self.palette, depth),
            "ink": np.where(dark, style.WHITE, style.INK).tolist(),
            "tips": [f"{x}\n{y}\n{self.value_name}: {text}" for x, y, text in lines],
        }
        return Panel(title, [], cells)
