"""A column of epoch numbers or dates, as exact seconds since 1970 in UTC."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engines.compute.arrays import Flags, Floats, Ints
from scenarios.data.table import Table, matching, read_numbers, select

ROLE, NANOS, UNREAD = "timestamp", 10**9, -(2**63)
UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
UNIT_STARTS = (10**11, 10**14, 10**17)  # The year 5138 in one unit is 1973 in the next.
EARLIEST = 10**8  # 1973. Smaller numbers are counters, or in the unit of their neighbours.
SERIAL_DAYS, SERIAL_1970 = range(32_874, 54_789), 25_569  # Spreadsheets' 1990 to 2049.
COMPACT_DATES = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
EXACTLY = "coalesce(try(value::decimal(28, 9)), value::double::decimal(28, 9))"  # As digits allow.
SHORT_ZONE = r"(:.*[+-])(\d(:?\d\d)?)$"  # As in GMT+2.
FIRSTS = {"mdy": "month", "dmy": "day", "ymd": "year"}
DIRECTIVES = {  # Applied in turn, they make a date into its strptime format.
    r"(:\d\d.*?)[+-]\d\d?(:?\d\d)?\b": r"\1%z",
    r"(:\d\d:\d\d[.,])\d+": r"\1%n",
    r"(:\d\d:)\d\d": r"\1%S",
    r"\d\d?:\d\d(.*?)[AP]M\b": r"%I:%M\1%p",
    r"\d\d?:\d\d": "%H:%M",
    r"\b(mon|tue|wed|thu|fri|sat|sun)\b": "%a",
    r"\b[a-z]+day\b": "%A",
    r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b": "%b",
    r"\b(jan|feb|mar|apr|ju|aug|sep|oct|nov|dec)[a-z]+": "%B",
    r"\b\d{4}(?!\d)": "%Y",
}


class Times(NamedTuple):
    seconds: Ints
    nanos: Ints
    notes: tuple[str, ...]

    def values(self) -> NDArray[Any]:
        return self.seconds + self.nanos / NANOS if self.nanos.any() else self.seconds

    def order(self) -> Ints:
        """By exact time, which a float could blur. Ties keep their order."""
        return np.lexsort((self.nanos, self.seconds) if self.nanos.any() else (self.seconds,))


def read_times(table: Table, dayfirst: bool | None) -> Times:
    """The table's timestamps. Numbers and dates of any form may be mixed."""
    column = table.columns[ROLE]
    table.refuse(ROLE, column.is_null(), "is empty")
    if pa.types.is_timestamp(column.type):
        return _from_instants(column.to_numpy())
    text = column if pa.types.is_signed_integer(column.type) else table.text(ROLE)
    dated = "date" in table.header.get(ROLE, "").lower()
    for kind in (pa.int64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowInvalid):
            text[:1].cast(kind)  # Failing on every row is slow.
            values = text.cast(kind).to_numpy()
            return _from_epoch(values, 0, dated) if kind == pa.int64() else _from_instants(values)
    numbers = read_numbers(text)
    table.refuse(ROLE, np.abs(numbers) > 9e18, "is too large for a time")
    seconds, nanos = np.zeros((2, len(text)), np.int64)
    notes: tuple[str, ...] = ()
    if (rows := ~np.isnan(numbers)).any():
        exact = select(EXACTLY, pc.replace_substring(text.filter(rows), ",", "."))
        whole = exact.cast(pa.int64(), safe=False)
        fraction = pc.subtract(exact, whole).cast(pa.float64()).to_numpy()
        seconds[rows], nanos[rows], note = _from_epoch(whole.to_numpy(), fraction, dated)
        notes += note
    if not rows.all():
        seconds[~rows], nanos[~rows], note = _from_dates(table, text, ~rows, dayfirst)
        notes += note
    return Times(seconds, nanos, notes)


def from_serial_days(days: NDArray[Any]) -> Ints | None:
    """A spreadsheet's serial days as seconds, if that is what they could be."""
    serial = int(days.min()) in SERIAL_DAYS and int(days.max()) in SERIAL_DAYS
    return np.rint((days - SERIAL_1970) * 86_400).astype(np.int64) if serial else None


def _from_instants(instants: NDArray[Any], note: str = "Times are dates.") -> Times:
    seconds = instants.astype("datetime64[s]")
    nanos = (instants - seconds).astype("timedelta64[ns]")
    return Times(seconds.astype(np.int64), nanos.astype(np.int64), (note,))


def _from_epoch(whole: Ints, fraction: Floats | float, dated: bool) -> Times:
    low, high = int(whole.min()), int(whole.max())
    digits, none = len(str(high)), np.zeros(len(whole), np.int8)
    if digits in COMPACT_DATES and str(low).zfill(digits) >= "19" and str(high) < "21":
        codes, distinct = pd.factorize(whole)
        dates = pd.to_datetime(distinct.astype(str), format=COMPACT_DATES[digits], errors="coerce")
        if not dates.hasnans:
            return _from_instants(dates.to_numpy()[codes])
    serial = from_serial_days(whole + fraction)
    if serial is not None and (dated or np.any(fraction) or len(pd.unique(whole)) < len(whole)):
        return Times(serial, none, ("Times are a spreadsheet's serial days.",))
    sizes = np.searchsorted(UNIT_STARTS, [low, max(high, -low)], side="right")
    mixed = low >= EARLIEST and sizes[0] != sizes[1]
    unit = np.searchsorted(UNIT_STARTS, whole, side="right") if mixed else sizes[1]
    note = f"Times are {' and '.join(UNITS[n] for n in np.unique(unit))} since 1970."
    if low >= 0 and high < EARLIEST:
        note = "Times are small numbers: they give the order, and are shown as seconds since 1970."
    if not (np.any(unit) or np.any(fraction)):
        return Times(whole, none, (note,))
    seconds, rest = np.divmod(whole, 1000**unit)
    carry, nanos = np.divmod(np.rint((rest + fraction) * (NANOS // 1000**unit)).astype(int), NANOS)
    return Times(seconds + carry, nanos, (note,))


def _from_dates(table: Table, text: pa.ChunkedArray, rows: Flags, dayfirst: bool | None) -> Times:
    if matching(text, SHORT_ZONE).any():
        text = pc.replace_substring_regex(text, SHORT_ZONE, r"\10\2")
    orders = [*FIRSTS] if dayfirst is None else ["dmy" if dayfirst else "mdy"]
    sample = np.flatnonzero(rows)[:: 1 + len(rows) // 100]  # To rule out wrong orders early.
    orders = [o for o in orders if _parsed(text, sample, o)[0][sample].min() > UNREAD] or orders
    nanos, order_matters = _parsed(text, np.flatnonzero(rows), orders[0])
    readings = {orders[0]: nanos}
    readings |= {o: _parsed(text, np.flatnonzero(rows), o)[0] for o in orders[1:] if order_matters}
    faults = {order: rows & (nanos == UNREAD) for order, nanos in readings.items()}
    order = min(readings, key=lambda order: faults[order].sum())
    first = f" with the {FIRSTS[order]} first" if order_matters else ""
    table.refuse(ROLE, faults[order], f"is not a date{first or ' or an epoch time'}")
    fix = "Set dayfirst=True for day/month/year, or dayfirst=False for month/day/year."
    for rival in (rival for rival in readings if not faults[rival].any()):
        table.refuse(ROLE, readings[rival] != readings[order], "could be read in two ways", fix)
    return _from_instants(readings[order][rows].view("datetime64[ns]"), f"Times are dates{first}.")


def _parsed(text: pa.ChunkedArray, left: Ints, order: str) -> tuple[Ints, bool]:
    """These rows as nanoseconds, and whether the order of day and month mattered.

    The first row that is still unread gives the next format to try, until one gives none.
    """
    nanos, order_matters = np.full(len(text), UNREAD), False
    while len(left) and (form := _format(date := text[int(left[0])].as_py(), order)):
        order_matters |= _format(date, "dmy") != _format(date, "mdy")
        read = select("try(epoch_ns(try_strptime(value, ?)))", text.take(left), form)
        nanos[left] = read.fill_null(UNREAD)
        left = left[nanos[left] == UNREAD] if read[0].is_valid else left[:0]
    return nanos, order_matters


def _format(date: str, order: str) -> str | None:
    """The strptime format of a date, whose small numbers are day, month and year in `order`."""
    form = date[:80].replace("%", "?")
    for pattern, directive in DIRECTIVES.items():
        form = re.sub(pattern, directive, form, count=1, flags=re.IGNORECASE)
    order = "dy" if "%b" in form.lower() else "md" if re.match(r"\D*%Y", form) else order
    for letter in order.removesuffix("y") if "%Y" in form else order:
        form, found = re.subn(r"(?<!\d)\d\d?(?!\d)", f"%{letter}", form, count=1)
        if not found:
            return None
    return form if re.fullmatch(r"(?i)(%.|\W|UTC|GMT|st|nd|rd|th|T|Z)*+", form) else None
