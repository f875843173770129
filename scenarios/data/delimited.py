"""Tables in text with a separator between the fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engines.errors import InputError
from scenarios.data.columns import Layout
from scenarios.data.table import NUMBER, Table, column_notes, require_within_limit

# Where several fit, the first wins: commas and spaces also occur inside fields.
SEPARATORS = {
    "::": "'::'",
    "\t": "tabs",
    ";": "semicolons",
    ",": "commas",
    "|": "'|'",
    " ": "spaces",
}
MISSING = r"(?i)(n/?a|nan|null|none|#.*[!?A])$"
HEAD_ROWS = 50
MOST_COLUMNS = 1000
BLOCK = 1 << 22
STAND_IN = "\x1f"  # For "::", since parsers split on one character.

Opener = Callable[[], AbstractContextManager[TextIO]]


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(re.match(NUMBER, cell) for cell in self.cells)


@dataclass(frozen=True)
class Dialect:
    separator: str

    @property
    def delimiter(self) -> str:
        return STAND_IN if self.separator == "::" else self.separator

    @property
    def quoted(self) -> bool:
        return self.separator not in ("::", "|")  # MovieLens has bare quotes in its titles.

    def tidy(self, lines: str) -> str:
        """Whole lines with exactly one delimiter between fields."""
        if self.separator == " ":
            lines = lines.replace("\t", " ")
            while "  " in lines:
                lines = lines.replace("  ", " ")
            return lines.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
        if self.separator == "::":
            return lines.replace("::", STAND_IN)
        if self.quoted and f"{self.separator} " in lines and ' "' in lines:
            return re.sub(
                f'{self.separator} +"(?!"[^{self.separator}\n])', f'{self.separator}"', lines
            )
        return lines

    def rows(self, lines: Iterator[str], name: str, *, strict: bool = False) -> Iterator[Row]:
        """The rows that are not blank, with their line numbers: for the head, and for errors."""
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(
            map(self.tidy, lines),
            delimiter=self.delimiter,
            quoting=quoting,  # type: ignore[arg-type]
            strict=strict,
        )
        line = 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield Row(line, [cell.strip() for cell in cells])
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{name}, line {line}: a quote is left open or a field is too long ({error})."
            ) from None


def read_delimited(open_text: Opener, name: str, layout: Layout) -> Table:
    with open_text() as text:
        lines = io.StringIO(text.read(BLOCK // 64) + text.readline(BLOCK)).readlines()
    heads = {
        dialect: list(islice(dialect.rows(iter(lines), name), HEAD_ROWS))
        for dialect in map(Dialect, SEPARATORS)
    }
    if not all(heads.values()):
        raise InputError(f"{name} is empty.")
    dialect = max(heads, key=lambda dialect: _fit(heads[dialect], layout))
    titles, header, first = _split(heads[dialect], layout, name)
    cells = _without_empty_tail(header or first, heads[dialect])
    if header and len(_without_empty_tail(first, [first])) > len(header.cells):
        raise _ragged(name, first, len(header.cells))
    subject = f"{name} (header on line {header.line})" if header else name
    positions = layout.match(cells if header else None, first.cells[: len(cells)], subject)
    if len(first.cells) < len(cells):
        raise _ragged(name, first, len(cells))

    def body(strict: bool = False) -> Iterator[Row]:
        with open_text() as text:
            yield from (r for r in dialect.rows(text, name, strict=strict) if r.line >= first.line)

    try:
        columns, multiline = _parse(open_text, name, dialect, first)
    except pa.ArrowInvalid as error:
        odd = next((row for row in body() if len(row.cells) != len(first.cells)), None)
        raise (
            _ragged(name, odd, len(first.cells)) if odd else InputError(f"{name}: {error}")
        ) from None
    if multiline:  # A stray quote would swallow the rows after it.
        sum(1 for _ in body(strict=True))
    notes = [
        f"Read as text separated by {SEPARATORS[dialect.separator]}, "
        + (f"with a header on line {header.line}." if header else "with no header."),
        *(f"Skipped line {row.line}, above the table: {row.cells[0][:60]!r}." for row in titles),
        *column_notes(positions, cells if header else None, len(cells)),
    ]
    return Table(
        name,
        {role: columns[at] for role, at in positions.items()},
        lambda row: f"line {next(islice(body(), row, None)).line}",
        tuple(notes),
    )


def _fit(head: list[Row], layout: Layout) -> tuple[bool, bool, bool]:
    """How well a separator explains the first rows."""
    width, rows = Counter(len(row.cells) for row in reversed(head)).most_common(1)[0]
    steady = 2 * rows >= len(head)
    wide = steady and width >= len(layout.required)
    return any(_is_header(row, layout) for row in head), wide, steady and width > 1


def _is_header(row: Row, layout: Layout) -> bool:
    roles = layout.recognised([cell for cell in row.cells if not cell.isdecimal()])
    return len(roles) >= 2 and (roles >= set(layout.required) or not row.has_number)


def _split(head: list[Row], layout: Layout, name: str) -> tuple[list[Row], Row | None, Row]:
    """The titles, the header and the first row of data."""
    headers = [at for at, row in enumerate(head) if _is_header(row, layout)]
    if headers:
        at = max(headers, key=lambda at: len(layout.recognised(head[at].cells)))
        for row in head[:at]:
            if row.filled == head[at].filled and row.has_number and not _is_title(row):
                raise InputError(
                    f"{name}, line {row.line}: data stands above the header "
                    f"on line {head[at].line}."
                )
    else:
        at = next((at for at, row in enumerate(head) if not _is_title(row)), 0)
    row, below = head[at], head[at + 1 :]
    if len(row.cells) > MOST_COLUMNS:
        raise InputError(f"{name} has more than {MOST_COLUMNS:,} columns.")
    if not (headers or _is_unfamiliar_header(row, below, layout)):
        return head[:at], None, row
    if not below:
        raise InputError(f"{name} has a header and no rows.")
    return head[:at], row, below[0]


def _is_unfamiliar_header(row: Row, below: list[Row], layout: Layout) -> bool:
    """Whether a row is all words, which never recur, above rows with numbers."""
    words = {cell for cell in row.cells if cell}
    return (
        len(words) >= max(2, len(layout.required))
        and not row.has_number
        and all(any(map(str.isalpha, word)) and not re.match(MISSING, word) for word in words)
        and bool(below)
        and all(other.has_number and words.isdisjoint(other.cells) for other in below)
    )


def _is_title(row: Row) -> bool:
    lone = row.filled == 1 and any(map(str.isalpha, row.cells[0]))
    return lone or (row.cells[0].startswith("#") and not row.cells[0][1:2].isalnum())


def _without_empty_tail(row: Row, head: list[Row]) -> list[str]:
    """A row's cells, less the empty columns that trailing separators make."""
    cells = list(row.cells)
    while len(cells) > 1 and not any(any(other.cells[len(cells) - 1 :]) for other in head):
        cells.pop()
    return cells


def _parse(
    open_text: Opener, name: str, dialect: Dialect, first: Row
) -> tuple[list[pa.ChunkedArray], bool]:
    """Every column as trimmed text, without blank rows, and whether a field spans lines."""
    content, lines = io.BytesIO(), 0
    with open_text() as text:
        for _ in range(first.line - 1):
            text.readline()
        while block := text.read(BLOCK) + text.readline():
            block = dialect.tidy(block if block.endswith("\n") else block + "\n")
            lines += block.count("\n")
            require_within_limit(name, lines)
            content.write(block.encode())
    content.write(b"\n")  # An open quote in the last row then spans lines too.

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        nonlocal lines
        lines -= 1
        return (
            "error" if row.text.replace(dialect.delimiter, "").replace('""', "").strip() else "skip"
        )

    names = [str(at) for at in range(len(first.cells))]
    columns = pyarrow.csv.read_csv(
        pa.BufferReader(content.getbuffer()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip_if_blank,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    ).columns
    del content
    multiline = len(columns[0]) <= lines
    for at in range(len(columns)):  # One at a time, to hold one spare copy at most.
        columns[at] = pc.utf8_trim_whitespace(columns[at][:-1] if not multiline else columns[at])
    filled = reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
    if not pc.all(filled).as_py():
        for at in range(len(columns)):
            columns[at] = columns[at].filter(filled)
    return columns, multiline


def _ragged(name: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{name}, line {row.line}: expected {width} fields and found {len(row.cells)}: "
        f"{str(row.cells)[:200]}."
    )
