"""A table's columns by role, as ids and numbers, with errors that point at the bad field."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engines.compute.arrays import Flags, Floats
from engines.errors import InputError
from principals.ids import canonical
from principals.stream import MOST_EVENTS

NUMBER = r"^[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$"
THOUSANDS = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"
MISSING = r"(?i)^(n/?a|nan|null|none|#.*[!?A]|\\N|[-?]|)$"
TOTAL = r"(?i)^(grand )?(totals?|sum|count|average|avg|mean|all):?$"  # Names a table's margin.
SPELLINGS = {"true": "1", "false": "0", "\u2212": "-"}  # In numbers.
Place = Callable[[int], str]  # Where a row is in the source, such as "line 7".


class RawTable(NamedTuple):
    """What every format gives, before its columns have roles."""

    header: list[str] | None
    head: list[list[str]]  # The first rows.
    read: Callable[[list[int]], tuple[list[pa.ChunkedArray], Place]]  # The columns at positions.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """The columns that have roles. `place` says where a row is in the source."""

    name: str
    columns: dict[str, pa.ChunkedArray]  # By role.
    place: Place
    notes: tuple[str, ...]
    header: dict[str, str] = field(default_factory=dict)  # By role, if there is one.

    def refuse(self, role: str, bad: Flags | pa.ChunkedArray, problem: str, fix: str = "") -> None:
        """Raise an error about the first of the `bad` rows, if there is one."""
        for row in np.flatnonzero(np.asarray(bad))[:1].tolist():
            value = self.columns[role][row].as_py()
            shown = "" if value is None else str(value).strip()[:60]
            fault = f"{shown!r} {problem}" if shown else "is empty"
            raise InputError(f"{self.name}, {self.place(row)}: the {role} {fault}. {fix}".strip())

    def only(self, kept: Flags, *notes: str) -> Self:
        """The table of the kept rows, which errors still place in the source."""
        columns = {role: column.filter(kept) for role, column in self.columns.items()}
        rows, place, notes = np.flatnonzero(kept), self.place, self.notes + notes
        return replace(self, columns=columns, place=lambda row: place(rows[row]), notes=notes)

    def drop(self, *roles: str) -> None:
        """Give back the memory of columns that have been read. Text is the larger part of it."""
        for role in roles:
            del self.columns[role]
        pa.default_memory_pool().release_unused()

    def text(self, role: str) -> pa.ChunkedArray:
        """The column as text without surrounding spaces, in which a missing value is empty."""
        if pa.types.is_nested(kind := self.columns[role].type):
            raise InputError(f"{self.name}: the {role} column holds {kind}.")
        return as_text(self.columns[role])

    def ids(self, role: str) -> pd.Categorical:
        """The column as ids, each in its one spelling."""
        column = self.columns[role]
        if pa.types.is_floating(column.type):  # As pandas leaves whole numbers after a join.
            values = self.numbers(role)
            self.refuse(role, np.abs(values) > 2**53, "has lost digits: store ids as text")
            column = column.cast(pa.int64()) if (values % 1 == 0).all() else column
        if column.null_count or not pa.types.is_integer(column.type):
            column = self.text(role)
        encoded = column.dictionary_encode().combine_chunks()
        codes, names = encoded.indices.to_numpy(), pd.Index(encoded.dictionary, dtype="str")
        if not names.str.isascii().all():
            merged, names = pd.factorize(names.map(canonical))
            codes = merged[codes]
        broken = names.str.contains(r"^$|[\x00\n\r]")
        self.refuse(role, broken[codes], "holds a line break or a null character")
        return pd.Categorical.from_codes(codes, names, validate=False)

    def numbers(self, role: str, fix: str = "") -> Floats:
        """The column as finite numbers. `fix` is the advice to give if one is not."""
        if pa.types.is_float64(self.columns[role].type):
            values = self.columns[role].to_numpy()
        else:  # By way of text, so that a 32-bit 0.1 is 0.1.
            encoded = self.text(role).dictionary_encode().combine_chunks()
            codes, distinct = encoded.indices.to_numpy(), pc.ascii_lower(encoded.dictionary)
            grouped = matching(distinct, THOUSANDS)
            if grouped.any() and not matching(distinct, ",")[~grouped].any():
                self.refuse(role, grouped[codes], "may hold a decimal comma or thousands")
            for spelling, usual in SPELLINGS.items():
                distinct = pc.replace_substring(distinct, spelling, usual)
            values = read_numbers(distinct)[codes]
        self.refuse(role, ~np.isfinite(values), "is not a number", fix)
        return np.asarray(values)


def require_within_limit(name: str, rows: int) -> None:
    if rows > MOST_EVENTS:
        raise InputError(f"{name} has more than {MOST_EVENTS:,} rows, which is the limit.")


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))


def re_rated(users: pd.Categorical, items: pd.Categorical) -> Flags:
    """The rows whose user and item are another row's too."""
    pairs = users.codes.astype(np.int64) << 32 | items.codes
    ordered = np.sort(pairs)  # A hash table of all the pairs would take far more memory.
    return np.asarray(pd.Index(pairs, copy=False).isin(ordered[1:][ordered[1:] == ordered[:-1]]))


def matching(text: pa.ChunkedArray, pattern: str) -> Flags:
    return np.asarray(pc.match_substring_regex(text, pattern))


def read_numbers(text: pa.ChunkedArray) -> Floats:
    """Text as numbers, with a decimal point or comma. Anything else is NaN."""
    numeric = pc.if_else(matching(text, NUMBER), text, "nan")
    return np.asarray(pc.replace_substring(numeric, ",", ".").cast(pa.float64()))


def select(expression: str, values: pa.ChunkedArray, *parameters: str) -> pa.ChunkedArray:
    """A DuckDB expression in `value`, for each of the values."""
    with _database().cursor() as cursor:
        cursor.execute("set enable_progress_bar = false").register("t", pa.table({"value": values}))
        return pa.table(cursor.sql(f"select {expression} from t", params=parameters))[0]


@cache
def _database() -> Any:
    import duckdb  # Only JSON and unusual dates pay for importing it.

    return duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
