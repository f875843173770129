"""The options that commands share, and their translation into settings."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from engines.errors import InputError

ScenarioArgument = Annotated[
    str, Argument(metavar="SCENARIO", help="A built-in scenario, a .toml file or a .py script.")
]
Data = Annotated[
    str | None, Option("--data", metavar="D", help="A ratings file or a data set's name.")
]
Policies = Annotated[
    list[str] | None, Option("--policy", metavar="P", help="A policy, or several to compare.")
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting, such as k=5 or scale=1,5,1. Repeatable."),
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="Fixes every random draw.")]
Out = Annotated[
    Path | None, Option("--out", metavar="DIR", help="A new folder. By default, one under runs/.")
]
Figures = Annotated[
    str, Option(metavar="FORMATS", help="Also write the figures, as png, svg or pdf.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]


def settings_from(assignments: Iterable[str] | None, **options: Any) -> dict[str, Any]:
    """The options that were given, and the assignments.

    Values stay text, for the settings' own types to read, unless they are TOML arrays or tables.
    """
    settings = {name: value for name, value in options.items() if value not in (None, [])}
    if "policies" in settings:
        settings["policies"] = ",".join(settings["policies"])
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals):
            raise InputError(f"Expected KEY=VALUE, such as k=5, not {assignment!r}.")
        if name in settings:
            raise InputError(f"{name} is given twice.")
        if value.startswith(("[", "{")):
            try:
                value = tomllib.loads(f"value = {value}")["value"]
            except tomllib.TOMLDecodeError as error:
                raise InputError(f"The value of {name} is not valid TOML: {error}.") from None
        settings[name] = value
    return settings
