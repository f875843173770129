"""A result's figures as files, for papers."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from engines.errors import unknown
from engines.settings import listed
from scenarios.data.formats import expanded
from scenarios.runs.files import drafting, require_free
from scenarios.runs.result import Result

FORMATS = ("png", "svg", "pdf")


def formats_from(formats: str | Iterable[str]) -> list[str]:
    chosen = [str(name).lower().lstrip(".") for name in listed(formats)]
    for name in chosen:
        if name not in FORMATS:
            raise unknown("format", name, FORMATS)
    return list(dict.fromkeys(chosen))


def save_figures(
    result: Result, folder: str | PathLike[str], formats: str | Iterable[str] = FORMATS
) -> list[Path]:
    """Write each chart, and the web of trust if the result has simulations, to a new folder."""
    from trustsim.views.charts.printing import print_chart
    from trustsim.views.charts.results import plots_of  # These are slow to import.
    from trustsim.views.web.history import measure_plots, overview_of
    from trustsim.views.web.printing import print_web

    formats, folder = formats_from(formats), expanded(folder)
    require_free(folder)
    plots, overview = plots_of(result), overview_of(result)
    if overview:
        plots += measure_plots(overview.web, result.marks)
    with drafting(folder) as draft:
        draft.mkdir()
        for suffix in formats:
            if overview:
                print_web(overview, draft / f"web-of-trust.{suffix}")
            for plot in plots:
                stem = re.sub(r"[^\w-]+", "-", plot.chart.name)
                while (path := draft / f"{stem}.{suffix}").exists():
                    stem += "-again"
                print_chart(plot, result.data["synthetic"], path)
    return sorted(folder.iterdir())
