"""`trustsim step`, `explore` and `graph`: the commands that look into one simulation."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trustsim.cli import options

if TYPE_CHECKING:
    from scenarios.framework.session import Session

Top = Annotated[int, Option(metavar="N", help="Edges for each user.")]
At = Annotated[str, Option(metavar="TIME", help="A count of events, a share or a date.")]


def step(
    scenario: options.ScenarioArgument = "replay",
    data: options.Data = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
) -> None:
    """Step through a simulation. Type help for the commands, or pipe them in."""
    from trustsim.cli.stepper import Stepper

    Stepper(_session(scenario, assignments, data=data, policies=policy, seed=seed)).converse()


def explore(
    scenario: options.ScenarioArgument = "replay",
    data: options.Data = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    at: At = "50%",
    top: Top = 5,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="On 127.0.0.1. 0 takes a free one.")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page, if run from a terminal.")] = True,
) -> None:
    """Step through a simulation in the browser, and watch its web of trust."""
    import webbrowser

    from trustsim.cli.progress import progress_bar
    from trustsim.cli.terminal import say
    from trustsim.views.explorer.scene import Scene
    from trustsim.views.explorer.server import serve

    def announce(url: str) -> None:
        say(f"The explorer is at {url} (Ctrl-C stops it)")
        if browser and sys.stdout.isatty():
            webbrowser.open(url)

    with progress_bar():
        session = _session(scenario, assignments, data=data, policies=policy, seed=seed)
        scene = Scene(session, top, at)
    serve(scene, port, announce)


def graph(
    out: Annotated[
        Path, Option(metavar="FILE", help="Ends in .html, .png, .svg, .pdf, .graphml or .gexf.")
    ],
    scenario: options.ScenarioArgument = "replay",
    data: options.Data = None,
    policy: options.Policies = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    at: At = "100%",
    top: Top = 5,
    user: Annotated[str | None, Option(metavar="ID", help="Centre on this user.")] = None,
    colour: Annotated[
        str | None,
        Option(
            "--colour",
            "--color",
            metavar="BY",
            help="cohort, fake, community, policy or behaviour.",
        ),
    ] = None,
    size: Annotated[str, Option(metavar="BY", help="trust or expertise.")] = "trust",
    layout: Annotated[
        str | None, Option(metavar="NAME", help="dial, force or circle. By default, to suit.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Write over FILE if it exists.")] = False,
) -> None:
    """Draw or export the web of trust. The file's extension picks the format."""
    from trustsim.cli.progress import progress_bar
    from trustsim.cli.terminal import say
    from trustsim.views.web.files import save_web, web_file

    out = web_file(out, replace)  # A bad name is refused before the work.
    with progress_bar():
        sim = _session(scenario, assignments, data=data, policies=policy, seed=seed).sim.run(at)
        save_web(
            sim, out, top=top, user=user, colour=colour, size=size, layout=layout, replace=replace
        )
    say(f"Wrote {out}")


def _session(scenario: str, assignments: list[str] | None, **given: object) -> "Session":
    from scenarios.framework.loading import load_scenario
    from scenarios.framework.session import Session

    return Session(load_scenario(scenario, **options.settings_from(assignments, **given)))
