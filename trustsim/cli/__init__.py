"""The command line. Commands import what they need when they run, so that help is instant."""

import gc
import io
import re
import signal
import sys
from typing import Annotated

import typer

from engines.errors import InputError
from trustsim.cli.evaluate import evaluate
from trustsim.cli.follow import follow
from trustsim.cli.inspect import inspect
from trustsim.cli.listing import listing
from trustsim.cli.reproduce import reproduce
from trustsim.cli.run import audit, run, sweep
from trustsim.cli.sessions import explore, graph, step

# Settings that messages name as Python does.
KEYWORDS = r"columns|scale|encoding|order|dayfirst|items|unrated|copies|peers|trust_\w+|script_file"

app = typer.Typer(
    help="A streaming, event-driven simulator of trust in recommender systems.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, audit, sweep, evaluate, reproduce, follow, step, explore, graph, inspect):
    app.command()(command)
app.command("list")(listing)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"trustsim {version('trustsim')}")
        raise typer.Exit


@app.callback()
def _shared(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that drafts are cleared away.
    gc.set_threshold(100_000)  # Or much of a short run goes on tracing the libraries' objects.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a letter of an id.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except MemoryError:
        print("Error: out of memory. Use fewer ratings, policies or fake users.", file=sys.stderr)
        sys.exit(1)
    except (InputError, OSError) as error:
        from trustsim.cli.terminal import complain

        keyword = re.search(rf"\b({KEYWORDS})=", str(error))
        hint = f" (On the command line: --set {keyword[1]}=...)" if keyword else ""
        complain(f"Error: {error}{hint}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # Or Python traces them all again as it exits.
