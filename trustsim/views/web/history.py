"""The web that goes with a result, and its measures as charts."""

from collections.abc import Sequence

from scenarios.measures.web import HUBS, Web, has_web
from scenarios.runs.charts import Chart
from scenarios.runs.result import Result
from trustsim.views.charts.plot import Plot
from trustsim.views.charts.series import SeriesPlot
from trustsim.views.web.overview import Overview

MEASURES = {
    "concentration": ("Concentration of trust", "Edges to the ten most trusted"),
    "reciprocity": ("Reciprocity", "Edges that are returned"),
    "churn": ("Churn", "Edges lost since the last point"),
}


def overview_of(result: Result) -> Overview | None:
    """The web of the first simulation in which anyone trusts anyone."""
    marked = [position for position, _ in result.marks]
    for (_, variant), sim in result.simulations.items():
        if has_web(sim) and len((web := Web(sim, also=marked)).edges):
            return Overview(web, held_back=result.held_back, variant=variant)
    return None


def measure_plots(web: Web, marks: Sequence[tuple[int, str]] = ()) -> list[Plot]:
    """The web's measures over time, less those that are undefined or trivial."""
    table = web.measures()
    if web.present.sum() <= HUBS:  # They hold all the edges, of course.
        table["concentration"] = None
    charts = (
        Chart(f"web-{y}", title, "web", "position", y, "Genuine events", label, percent=True)
        for y, (title, label) in MEASURES.items()
    )
    return [SeriesPlot(chart, table, marks) for chart in charts if table[chart.y].notna().any()]
