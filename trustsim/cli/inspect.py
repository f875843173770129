"""`trustsim inspect`."""

from typing import Annotated

from typer import Argument

from trustsim.cli import options


def inspect(
    file: Annotated[str, Argument(help="A ratings file or a data set's name.")],
    assignments: options.Assignments = None,
    seed: options.Seed = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how a ratings file is understood."""
    from scenarios.data.description import date_of, describe
    from scenarios.scripts.replay import Replay
    from trustsim.cli.progress import progress_bar
    from trustsim.cli.terminal import print_json, print_rows, print_table, say

    with progress_bar():
        stream = Replay(**options.settings_from(assignments, data=file, seed=seed)).stream()
    facts = describe(stream)
    if as_json:
        return print_json(facts)
    spread = "{min:,.0f} to {max:,.0f}, median {median:,.0f}".format_map
    rows = {
        **{name: f"{facts[name]:,}" for name in ("events", "users", "items")},
        "re-ratings": f"{facts['re_ratings']:,}",
        "scale": stream.scale,
        "mean rating": f"{facts['mean_rating']:.3f}",
        "density": f"{facts['density']:.3%}",
        "ratings per user": spread(facts["ratings_per_user"]),
        "ratings per item": spread(facts["ratings_per_item"]),
        "times": f"{facts['first_time']} to {facts['last_time']}" if facts["timed"] else "none",
        "titles": f"{facts['titles']:,}",
        "areas": len(stream.areas),
    }
    print_rows(["", ""], rows.items(), facts["name"])
    first = stream.take(slice(3)).to_frame()
    if facts["timed"]:
        first["timestamp"] = first["timestamp"].map(date_of)
    print_table(first, "The first events")
    for note in filter(None, (*facts["notes"], facts["credit"])):
        say(note)
    return None
