"""The report: one HTML file that needs no network."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.runs.result import Result
from trustsim.views import markup
from trustsim.views.charts.results import plots_of
from trustsim.views.web.history import measure_plots, overview_of
from trustsim.views.web.overview import Overview
from trustsim.views.web.picture import TitledPicture

SENTENCE_END = r"(?<=\.)(?<!\b[a-zA-Z]\.) "  # Not after an initial, or "e.g."
COHORTS = (
    "Veterans are the genuine users who joined before the attack, and newcomers are those who "
    "joined after it started."
)


def write_report(result: Result, path: Path) -> None:
    path.write_text(report_page(result), "utf-8")


def report_page(result: Result) -> str:
    overview = overview_of(result)
    plotted = {chart.table for chart in result.charts}
    headline, *more = re.split(SENTENCE_END, result.finding)
    of_cohorts = "veteran" in " ".join([result.finding, *result.summary]).lower()
    return markup.page(
        "report.html",
        result=result,
        sources=_sources(result),
        headline=headline,
        more=more,
        terms=COHORTS * of_cohorts,
        charts=plots_of(result),
        web=overview and _web(overview, result.marks),
        models=sorted(
            {label for (label, _), sim in result.simulations.items() if not sim.policy.has_web}
        ),
        tables={name: table for name, table in result.tables.items() if name not in plotted},
        settings=list(_flattened(result.settings)),
    )


def web_page(overview: Overview, around: TitledPicture | None = None) -> str:
    """A page of the web alone. `around` is one user's part of it, which goes first."""
    return markup.page("web.html", web=_web(overview, []), around=around)


def _sources(result: Result) -> list[str]:
    """The names of the data: several, if a sweep varies it."""
    varied = (result.settings.get("sweep") or {}).get("vary", {}).get("data")
    return [Path(str(name)).name for name in varied] if varied else [result.data["name"]]


def _web(overview: Overview, marks: list[tuple[int, str]]) -> dict[str, Any]:
    """The web at each of its times, for a slider that needs no server."""
    web, frames = overview.web, list[dict[str, Any]]()
    for position in web.positions:
        picture = overview.picture(position, edges := web.at(position))
        frames.append({
            "title": f"After {web.sim.clock.time_at(position):,} genuine events",
            "facts": markup.part("web_facts", overview.facts(position, edges), picture.keys),
            "picture": picture.described(),
        })  # fmt: skip
    *earlier, last = (frame["picture"]["nodes"] for frame in frames)
    for nodes in earlier:  # A frame leaves out the columns that it shares with the last.
        for name in [name for name in nodes if np.array_equal(nodes[name], last[name])]:
            del nodes[name]
    return {"overview": overview, "frames": frames, "charts": measure_plots(web, marks)}


def _flattened(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A line for each setting, and for each table of settings."""
    for name, value in settings.items():
        tables = isinstance(value, list) and all(isinstance(part, Mapping) for part in value)
        for part in value if tables else [value]:
            if text := _text(part):
                yield name, text


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = ((name, _text(part)) for name, part in value.items())
        return " · ".join(f"{name}\xa0=\xa0{text}" for name, text in pairs if text)
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value)
