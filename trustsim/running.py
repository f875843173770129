"""Running scenarios and sweeps, and saving them with their reports."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from scenarios.data.formats import expanded
from scenarios.framework.loading import load_scenario
from scenarios.framework.scenario import Scenario
from scenarios.runs.files import reserving
from scenarios.runs.folders import write_folder
from scenarios.runs.result import Result
from scenarios.scripts.market import MarketScenario
from scenarios.sweeps.cells import Grid
from scenarios.sweeps.cluster import crew_at
from scenarios.sweeps.journal import Journal
from scenarios.sweeps.settings import Sweep
from scenarios.sweeps.sweep import run_sweep
from trustsim.estimates import seconds_of_run, seconds_of_sweep, warn_if_long

Name = str | PathLike[str]


def run(
    scenario: Name | Scenario = "attack",
    *,
    out: Name | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Result:
    """Run a built-in scenario, a .toml file, a run folder or a .py script.

    Args:
        scenario: What to run.
        out: A new run folder. It is reserved before any work is done.
        scheduler: The address of a Dask cluster to work on.
        **settings: The scenario's settings.
    """
    loaded = load_scenario(scenario, **settings)
    if out is None:
        return _run(loaded, scheduler)[0]
    with reserving(folder := expanded(out)):
        result, journal = _run(loaded, scheduler, folder)
        write_folder(result, folder, _write_report)
        if journal:
            journal.clear()
    return result


def sweep(
    scenario: Name | Scenario = "attack",
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    seeds: int | Iterable[int] | None = None,
    out: Name | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Result:
    """Run the scenario at each combination of the grid's values, with each seed (5 of them).

    With `out`, finished cells are kept, and the same call resumes an interrupted sweep.
    """
    return run(load_sweep(scenario, grid, seeds, settings), out=out, scheduler=scheduler)


def load_sweep(
    scenario: Name | Scenario,
    grid: Mapping[str, Iterable[Any]] | None,
    seeds: int | Iterable[int] | None,
    settings: Mapping[str, Any],
) -> Scenario:
    """The scenario as a sweep. The grid and the seeds take the place of any that it has."""
    given = {"sweep.vary": grid or None, "sweep.seeds": seeds}
    given = {name: value for name, value in given.items() if value is not None}
    loaded = load_scenario(scenario, **settings, **given)
    return loaded if loaded.sweep else loaded.using(sweep=Sweep())


def save(result: Result, folder: Name) -> None:
    """Write a run folder. It appears whole or not at all."""
    with reserving(folder := expanded(folder)):
        write_folder(result, folder, _write_report)


def _run(
    scenario: Scenario, scheduler: str | None, folder: Path | None = None
) -> tuple[Result, Journal | None]:
    """The result, and the journal beside the folder if the work is of a kind that resumes."""
    with crew_at(scheduler) as crew:
        if scenario.sweep:
            grid = Grid(scenario, scenario.sweep)
            journal = Journal(folder, grid) if folder else None
            waiting = [cell for cell in grid.cells if not (journal and journal.get(cell))]
            warn_if_long(seconds_of_sweep(grid, waiting), crew.size, scenario)
            return run_sweep(grid, crew, journal), journal
        stream, journal = None, None
        if folder and scenario.resumes:  # It is recognised as a sweep of one cell would be.
            grid = Grid(scenario, Sweep(seeds=1))
            stream, journal = grid.stream, Journal(folder, grid)
        elif not isinstance(scenario, MarketScenario):  # Its ratings are the outcome of its work.
            stream = scenario.stream()
        cores = crew.size if stream else 1  # A market trades on one.
        warn_if_long(seconds_of_run(scenario, stream), cores, scenario)
        return scenario.run(crew, stream, journal=journal), journal


def _write_report(result: Result, folder: Path) -> None:
    from trustsim.views.report import write_report  # Only a run folder needs the views.

    write_report(result, folder / "report.html")
