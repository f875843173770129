"""Running scenarios and sweeps, and saving them with their reports."""

from os import PathLike
from pathlib import Path
from typing import Any

from scenarios.files import require_free
from scenarios.folders import write_folder
from scenarios.loading import load_scenario
from scenarios.result import Result
from scenarios.scenario import Scenario

Name = str | PathLike[str]


def run(
    scenario: Name | Scenario = "attack", *, out: Name | None = None, **settings: Any
) -> Result:
    """Run a built-in scenario, a .toml file or a .py script. `out` names a new run folder."""
    loaded = load_scenario(scenario, **settings)
    if out is not None:
        require_free(Path(out))
    result = loaded.run()
    if out is not None:
        save(result, out)
    return result


def save(result: Result, folder: Name) -> None:
    """Write a run folder. It appears whole or not at all."""
    write_folder(result, Path(folder), _write_report)


def _write_report(result: Result, folder: Path) -> None:
    from trustsim.views.report import write_report  # Bokeh is slow to import.

    write_report(result, folder / "report.html")
