"""Printing. Whatever came from a user's files stays plain text."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scenarios.runs.notation import as_json
from trustsim.tables import table_as_text

if TYPE_CHECKING:
    import pandas as pd

CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
UNBOUNDED = 10_000  # Columns of a console that must not wrap.


def harmless(value: object) -> Text:
    """The value as text with no markup, and with its control characters spelt out."""
    return Text(CONTROLS.sub(lambda control: ascii(control[0])[1:-1], str(value)))


def say(text: object = "", style: str | None = None) -> None:
    Console().print(harmless(text), style=style, soft_wrap=True)


def complain(text: object) -> None:
    Console(stderr=True).print(harmless(text), soft_wrap=True)


def print_json(content: object) -> None:
    print(as_json(content))


def print_rows(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Columns of numbers are set to the right. A table is never cut to fit."""
    cells = [[str(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, show_header=any(header))
    for index, name in enumerate(header):
        numeric = all(re.match(r"[-+]?\d|-?$", row[index]) for row in cells)
        table.add_column(harmless(name), justify="right" if numeric and index else "left")
    for row in cells:
        table.add_row(*map(harmless, row))
    if title:
        say(title, "bold")
    Console(width=UNBOUNDED).print(table)
    say()


def print_table(table: "pd.DataFrame", title: str = "") -> None:
    print_rows(*table_as_text(table, Console().width), title)
