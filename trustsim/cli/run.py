"""`trustsim run`, `audit` and `sweep`: the commands that write a run folder."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from trustsim.cli import options

if TYPE_CHECKING:
    from scenarios.framework.scenario import Scenario
    from scenarios.runs.result import Result


def run(
    scenario: options.ScenarioArgument = "attack",
    data: options.Data = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    out: options.Out = None,
    scheduler: options.Scheduler = None,
    figures: options.Figures = "",
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario and write its run folder. By default: an attack on synthetic data."""
    from trustsim.cli.warm_up import compiling_ahead

    settings = options.settings_from(assignments, data=data, policies=policy, seed=seed)
    with compiling_ahead():
        from scenarios.framework.loading import load_scenario

        _carry_out(load_scenario(scenario, **settings), out, scheduler, figures, as_json)


def audit(
    data: options.Data = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    out: options.Out = None,
    scheduler: options.Scheduler = None,
    figures: options.Figures = "",
    as_json: options.AsJson = False,
) -> None:
    """Find how many fake accounts it takes to promote or bury an item. The same --out resumes."""
    run("audit", data, policy, assignments, seed, out, scheduler, figures, as_json)


def sweep(
    scenario: options.ScenarioArgument = "attack",
    vary: Annotated[
        list[str] | None,
        Option("--vary", metavar="KEY=A,B,...", help="A setting and its values. Repeatable."),
    ] = None,
    seeds: Annotated[
        int | None, Option(metavar="N", help="Seeds for each cell. The default: 5.")
    ] = None,
    data: options.Data = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    out: options.Out = None,
    scheduler: options.Scheduler = None,
    figures: options.Figures = "",
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario over a grid of settings and seeds. The same --out resumes it."""
    from trustsim.running import load_sweep

    settings = options.settings_from(assignments, data=data, policies=policy, seed=seed)
    loaded = load_sweep(scenario, options.settings_from(vary), seeds, settings)
    _carry_out(loaded, out, scheduler, figures, as_json)


def _carry_out(
    scenario: "Scenario", out: Path | None, scheduler: str | None, figures: str, as_json: bool
) -> None:
    """Run a scenario or its sweep, write its folder and print what it found."""
    from trustsim.cli.progress import progress_bar
    from trustsim.cli.terminal import complain
    from trustsim.views.figures import formats_from, save_figures

    formats = formats_from(figures)
    with progress_bar():
        result, folder = _run_in_folder(scenario, out, scheduler)
        if formats:
            save_figures(result, folder / "figures", formats)
    _print_result(result, folder, as_json)
    if scenario.sweep and "failures" in result.tables:
        complain(f"Some cells failed: see {folder / 'failures.csv'}")
        raise Exit(1)


def _run_in_folder(
    scenario: "Scenario", out: Path | None, scheduler: str | None
) -> tuple["Result", Path]:
    """Run in the folder that was asked for, or else in the first free one under runs/."""
    from scenarios.data.formats import expanded
    from scenarios.runs.files import FolderTakenError
    from scenarios.sweeps.journal import partial_of
    from trustsim import running
    from trustsim.cli.terminal import complain

    stem = f"{scenario.name}{'-sweep' * bool(scenario.sweep)}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (Path("runs", stem + f"-{copy}" * (copy > 1)) for copy in count(1))
    while True:
        folder = expanded(out or next(names))
        try:
            return running.run(scenario, out=folder, scheduler=scheduler), folder
        except FolderTakenError:
            if out:
                raise
        except (KeyboardInterrupt, MemoryError, OSError):
            if partial_of(folder).exists():
                complain(f"Finished work is kept. To resume, repeat this with --out {folder}")
            raise


def _print_result(result: "Result", folder: Path, as_json: bool) -> None:
    from scenarios.runs.folders import summary_json
    from trustsim.cli.terminal import complain, print_table, say

    if as_json:
        print(summary_json(result))
        complain(f"Wrote {folder}")
        return
    data = result.data
    say(
        f"{result.scenario} on {data['name']}: {data['ratings']:,} ratings by {data['users']:,} "
        f"users of {data['items']:,} items, {data['scale']}",
        "bold",
    )
    for note in (*data["notes"], *result.notes):
        say(note, "dim")
    say()
    print_table(result.summary)
    say(result.finding, "bold")
    say(f"\nReport: {folder / 'report.html'}")
