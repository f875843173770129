"""Ratings as a matrix: a row for each user and a column for each item."""

import re

import numpy as np
import pyarrow as pa

from scenarios.data.columns import Schema
from scenarios.data.table import MISSING, NUMBER, TOTAL, RawTable, Table, as_text, matching


def is_matrix(top: list[str], rows: list[list[str]], schema: Schema) -> bool:
    """Whether these rows can only be a matrix, unless the user has said."""
    if schema.matrix is not None or len(top) < 3 or not rows or schema.recognised(top[1:]):
        return bool(schema.matrix)
    names, cells = {row[0] for row in rows}, {pair for row in rows for pair in enumerate(row[1:])}
    gappy = len({at for at, cell in cells if re.match(MISSING, cell)}) > 1
    named = not any(re.match(NUMBER, name) for name in names)
    worded = not any(re.match(NUMBER, cell) for cell in top)
    cornered = not top[0] or bool(schema.recognised(top[:1]))
    return (
        ((gappy and (worded or cornered)) or (named and worded and not top[0]))
        and len(names) == len(rows)
        and all(re.match(MISSING, cell) or re.match(NUMBER, cell) for _, cell in cells)
    )


def read_matrix(raw: RawTable, name: str, schema: Schema) -> Table:
    """A row for each filled cell. Rows are users, unless the corner names the items."""
    corner, *labels = raw.header or raw.head[0]
    down, across = ("item", "user") if "item" in schema.recognised([corner]) else ("user", "item")
    (ids, *cells), place = raw.read(list(range(len(labels) + 1)))
    text = pa.chunked_array([as_text(column).combine_chunks() for column in cells])
    filled = ~matching(text, MISSING).reshape(len(labels), -1).T
    notes = [*raw.notes, f"Took a matrix, with a row for each {down}. Empty cells are unrated."]
    for lines, names in ((filled, as_text(ids).to_pylist()), (filled.T, [*labels])):
        while len(names) > 1 and re.match(TOTAL, names[-1]):
            notes.append(f"Left out {names.pop()!r}, which sums up the others.")
        lines[len(names) :] = False
    row, at = np.nonzero(filled)
    columns = {down: ids.take(row), across: pa.chunked_array([labels]).take(at)}
    columns["rating"] = text.take(at * len(ids) + row)
    return Table(name, columns, lambda n: f"{place(row[n])}, under {labels[at[n]]!r}", (*notes,))
