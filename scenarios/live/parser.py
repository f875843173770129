"""Ratings from single lines. Unlike a file's, a line's meaning never depends on later ones."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache

import pyarrow as pa

from engines.errors import InputError
from engines.store.scale import Scale
from principals.ids import canonical
from scenarios.data.columns import Schema
from scenarios.data.delimited import dialect_of
from scenarios.data.table import NUMBER, SPELLINGS, Table, read_numbers
from scenarios.data.times import EARLIEST, UNIT_STARTS, read_times
from scenarios.live.lines import LONGEST_LINE

Event = tuple[str, str, float, float | None]  # User, item, rating and timestamp.
# Numbers stay text. pandas writes whole ones as 1.0 after a join.
JSON = json.JSONDecoder(
    parse_float=lambda n: n.removesuffix(".0"), parse_int=str, parse_constant=str
)


class Parser:
    """Reads separated text or JSON Lines, in the form of the header or first good line.

    Args:
        schema: The roles of the columns.
        scale: A rating that is off it makes a bad line.
        unrated: The codes of lines to pass over, or None.
        dayfirst: Whether 01/02/2024 is in February.
    """

    def __init__(
        self, schema: Schema, scale: Scale, unrated: Iterable[str] | None, dayfirst: bool | None
    ) -> None:
        self.schema, self.scale, self.dayfirst = schema, scale, dayfirst
        codes = [] if unrated is None else ["", *(code.lower() for code in unrated)]
        self._unrated = {*codes, *read_numbers(pa.array(codes, pa.string())).tolist()}
        self._fields: Callable[[str], list[str]] | None = None
        self._rating = lru_cache(10_000)(self._read_rating)
        self._date = lru_cache(10_000)(self._read_date)
        self.line, self._headed = 0, False

    def parse(self, lines: Iterable[str]) -> tuple[list[Event], list[str]]:
        """The events in the next lines, and what is wrong with each bad one."""
        events, faults = [], []
        for line in lines:
            self.line += 1
            try:
                if line.strip(" \t,;|") and (event := self._event(line)):
                    events.append(event)
            except (ValueError, csv.Error, RecursionError) as error:
                if self._headed and not self._fields:  # No later line could be read rightly.
                    raise InputError(
                        f"The header on line {self.line} will not do: {error}"
                    ) from None
                faults.append(f"line {self.line}: {str(error).rstrip('.')}.")
        return events, faults

    def _event(self, line: str) -> Event | None:
        if len(line) > LONGEST_LINE:
            raise InputError(f"it has more than {LONGEST_LINE:,} characters")
        fields = self._fields
        if fields is None:
            fields = self._form(line)
            if self._headed:
                self._fields = fields
                return None
        user, item, text, *time = fields(line)
        if (rating := self._rating(text)) is None:
            return None
        event = _id(user), _id(item), rating, self._time(time[0]) if time else None
        self._fields = fields
        return event

    def _form(self, first: str) -> Callable[[str], list[str]]:
        """How to take the roles' fields from lines like this one."""
        if first.lstrip().startswith("{"):
            names = list(_record(first))
            keys = [names[at] for at in self.schema.match(names, names, "it").values()]
            return lambda line: _texts(_record(line), keys)
        separator, self._headed = dialect_of(first, self.schema)
        cells = _cells(first, separator)
        named = cells[: max(at + 1 for at, cell in enumerate(cells) if cell or not at)]
        positions = self.schema.match(cells if self._headed else None, named, "it").values()

        def fields(line: str) -> list[str]:
            if len(found := _cells(line, separator)) != len(cells):
                raise InputError(f"expected {len(cells)} fields and found {len(found)}")
            return [found[at].strip() for at in positions]

        return fields

    def _read_rating(self, text: str) -> float | None:
        number = text.lower()
        for spelling, usual in SPELLINGS.items():
            number = number.replace(spelling, usual)
        rating = float(number.replace(",", ".") if re.match(NUMBER, number) else "nan")
        if rating in self._unrated or text.lower() in self._unrated:
            return None
        on_grid = not self.scale.step or self.scale.holds(rating)
        if not (self.scale.low <= rating <= self.scale.high and on_grid):
            raise InputError(f"the rating {text[:60]!r} is not on the scale {self.scale}")
        return rating

    def _time(self, text: str) -> float:
        """Seconds since 1970. Only the usual forms are read here, since the file reader is slow."""
        if text.replace(".", "", 1).isdecimal():
            if EARLIEST <= (number := float(text)) < UNIT_STARTS[0] or number < EARLIEST / 10:
                return number
            if len(text) == 13:
                return number / 1000
        elif text[4:5] == "-":
            try:
                moment = datetime.fromisoformat(text)
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            except ValueError:
                pass
        return self._date(text)

    def _read_date(self, text: str) -> float:
        table = Table("", {"timestamp": pa.chunked_array([[text]])}, lambda _: "", ())
        try:
            return float(read_times(table, self.dayfirst).values()[0])
        except InputError as error:
            raise InputError(str(error).removeprefix(", : ")) from None


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line and separator != "::":
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    return line.split() if separator == " " else line.split(separator)


def _record(line: str) -> dict[str, object]:
    try:
        record, end = JSON.raw_decode(line := line.strip())
        if isinstance(record, dict) and end == len(line):
            return record
    except ValueError:
        pass
    raise InputError(f"{line[:60]!r} is not a whole JSON object")


def _texts(record: dict[str, object], keys: list[str]) -> list[str]:
    return [str(v).strip() if isinstance(v := record.get(key), str | bool) else "" for key in keys]


@lru_cache(1 << 17)
def _id(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        if "\ufffd" in text:
            raise InputError(f"the id {text[:60]!r} is not text in this encoding=")
        if not {*text}.isdisjoint("\0\n\r"):
            raise InputError(f"the id {text[:60]!r} holds a line break or a null character")
        text = canonical(text.encode().decode())  # JSON can spell half a character.
    if not text:
        raise InputError("the user or the item is empty")
    return text
