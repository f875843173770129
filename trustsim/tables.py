"""Tables as text, for the terminal and for pages."""

import math
from typing import TYPE_CHECKING

from scenarios.runs.notation import style_of, with_interval

if TYPE_CHECKING:
    import pandas as pd

Row = tuple[str, ...]


def table_as_text(table: "pd.DataFrame", room: int) -> tuple[Row, list[Row]]:
    """The header and the rows. A table of few rows that is wider than `room` is transposed."""
    bounds = [
        name
        for name in table
        if name.endswith(("_low", "_high")) and name.rpartition("_")[0] in table
    ]
    names = [name for name in table.columns.drop(bounds) if (table[name] != "").any()]
    header = tuple(name.replace("_", " ") for name in names)
    rows = list(zip(*(_column(table, name) for name in names), strict=True))
    width = sum(max(map(len, column)) + 3 for column in zip(header, *rows, strict=True))
    if width > room and len(rows) < min(len(header), 8):
        header, *rows = zip(header, *rows, strict=True)
    return header, rows


def _column(table: "pd.DataFrame", name: str) -> list[str]:
    """Numbers get the decimals that their column needs, up to four, and their margin if any."""
    values = table[name]
    if values.dtype.kind != "f":
        return [f"{value:,}" if type(value) is int else str(value) for value in values]
    exact = (d for d in range(4) if values.round(d).equals(values))
    decimals = 4 if f"{name}_high" in table else next(exact, 4)
    lows, highs = (table.get(name + end, values * math.nan) for end in ("_low", "_high"))
    style = style_of(name, decimals)
    return [with_interval(*figures, style) for figures in zip(values, lows, highs, strict=True)]
