"""Tables in separated text: finding their form, and having Arrow parse them."""

import csv
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engines.errors import InputError
from scenarios.data.columns import Schema
from scenarios.data.matrix import is_matrix
from scenarios.data.table import MISSING, NUMBER, Place, RawTable, as_text, matching

# Where several fit, the first wins: commas and spaces also occur inside fields.
SEPARATORS = ("::", "\t", ";", ",", "|", " ")
IN_WORDS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
HEAD_ROWS, MOST_COLUMNS, BLOCK = 50, 20_000, 1 << 24
BLANK = r'^[\s\pZ"]*$'
Rows = dict[int, list[str]]  # The cells of the first lines that are not blank, by line number.


def read_delimited(content: bytes, name: str, schema: Schema) -> RawTable:
    """Find the separator, any titles and the header. The rows are parsed when they are read."""
    separator, head = _separated(content, schema)
    if not head:
        raise InputError(f"{name} is empty.")
    if re.match(rb"\d+:\n\d+,", content):
        raise InputError(f"{name} has blocks of one item each: write the item on every row.")
    lines, rows = list(head), list(head.values())
    top, headed = _top(rows, schema)
    width = max(at + 1 for row in rows[top:] for at, cell in enumerate(row) if cell)
    if width > MOST_COLUMNS:
        raise InputError(f"{name} has more than {MOST_COLUMNS:,} columns.")
    if top + headed == len(rows):
        raise InputError(f"{name} has a header and no rows.")
    for line, row in zip(lines, rows[:top], strict=False):
        if all(row) and len(row) == len(rows[top]) and _has_number(row) and not _is_title(row):
            raise InputError(f"{name}, line {line}: data stands above the header.")
    first, fields = lines[top + headed], len(rows[top + headed])
    if fields < min(width, len(rows[top])) or any(rows[top + headed][len(rows[top]) :]):
        fields = len(rows[top])  # So that the first row is the one reported.
    header = f"a header on line {lines[top]}" if headed else "no header"
    by = IN_WORDS.get(separator, repr(separator))
    notes = [f"Read as text separated by {by}, with {header}."]
    notes += [f"Skipped line {lines[n]}, above the table: {rows[n][0][:60]!r}." for n in range(top)]
    body, delimiter = _tidied(content.split(b"\n", first - 1)[-1], separator)
    return RawTable(
        rows[top][:width] if headed else None,
        [row[:width] for row in rows[top + headed :]],
        lambda wanted: _parse(body, name, delimiter, first, fields, wanted),
        tuple(notes),
    )


def dialect_of(line: str, schema: Schema) -> tuple[str, bool]:
    """The separator of a lone line, and whether it is a header."""
    separator, head = _separated(f"{line}\n".encode(), schema)
    return separator, bool(_names(head.get(1, []), schema))


def _separated(content: bytes, schema: Schema) -> tuple[str, Rows]:
    """The separator that fits best, and the first rows: none, if one finds them blank."""
    heads = [(separator, _head(content, separator)) for separator in SEPARATORS]
    return max(heads, key=lambda head: (not head[1], _fit(head[1], schema)))


def _tidied(content: bytes, separator: str) -> tuple[bytes, str]:
    """The content with one character between its fields, and that character."""
    if separator == " ":
        content = content.replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
        content = content.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    return (content.replace(b"::", b"\x1f"), "\x1f") if separator == "::" else (content, separator)


def _head(content: bytes, separator: str) -> Rows:
    """The first rows, with quotes taken as text if that gives more rows of one width."""
    start, delimiter = _tidied(content[: content.find(b"\n", 1 << 16) + 1 or None], separator)
    lines = start.decode().split("\n", 20 * HEAD_ROWS)[:-1]
    csv.field_size_limit(max(csv.field_size_limit(), len(start)))
    readings = []
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True)
        rows, line = Rows(), 1
        for cells in reader:
            if len(rows) < HEAD_ROWS and any(cells := [cell.strip().strip('"') for cell in cells]):
                rows[line] = cells
            line = reader.line_num + 1
        readings.append(rows)
    return max(readings, key=lambda rows: _usual_width(rows)[1])


def _usual_width(rows: Rows) -> tuple[int, int]:
    return (Counter(map(len, reversed(rows.values()))).most_common(1) or [(0, 0)])[0]


def _fit(rows: Rows, schema: Schema) -> tuple[bool, bool, bool]:
    """How well a separator explains the first rows."""
    width, count = _usual_width(rows)
    steady = 2 * count >= len(rows)
    headed = any(0 <= width - len(row) <= 1 and _names(row, schema) for row in rows.values())
    return headed, steady and width >= len(schema.required), steady and width > 1


def _top(rows: list[list[str]], schema: Schema) -> tuple[int, bool]:
    """The table's first row, below any titles, and whether it is a header."""
    if names := max(scores := [_names(row, schema) for row in rows]):
        return scores.index(names), True
    top = next((at for at, row in enumerate(rows) if not _is_title(row)), 0)
    words, below = set(rows[top]) - {""}, rows[top + 1 :]
    unfamiliar = (  # All words, which never recur, above rows with numbers.
        len(words) >= max(2, len(schema.required))
        and all(re.search(r"[^\W\d]", w) and not re.match(MISSING, w) for w in words)
        and not _has_number(rows[top])
        and all(_has_number(row) and words.isdisjoint(row) for row in below or [[]])
    )
    return top, unfamiliar or is_matrix(rows[top], below, schema)


def _names(row: list[str], schema: Schema) -> int:
    """How many roles a row names, if it is a header."""
    roles = schema.recognised([cell for cell in row if not cell.isdecimal()])
    is_header = len(roles) > 1 and (roles >= {*schema.required} or not _has_number(row))
    return len(roles) if is_header else 0


def _has_number(row: list[str]) -> bool:
    return any(re.match(NUMBER, cell) for cell in row)


def _is_title(row: list[str]) -> bool:
    """Whether a row is a comment, a count or a lone cell of words."""
    lone = not any(row[1:]) and (len(row) == 1 or not _has_number(row))
    return lone or bool(re.match(r"[#%](\W|$)", row[0]))


def _parse(
    body: bytes, name: str, d: str, first: int, width: int, wanted: list[int]
) -> tuple[list[pa.ChunkedArray], Place]:
    """The wanted columns of a body that has the delimiter `d` and starts on line `first`.

    Free text has stray quotes, so quotes join fields and lines only if some line is not a whole
    row by itself.
    """
    columns, skipped, odd = _records(body, d, width, quote=False)
    quoted = False
    if odd and b'"' in body:
        joined = _without_spaces_before_quotes(body, d)
        second = _records(joined + b"\n", d, width, quote='"')
        if quoted := not second[2] or second[2].text.split("\n")[0] != odd.text:
            body, (columns, skipped, odd) = joined, second
    enclosed = '"(?:[^"]++|"")*+"'

    def line(record: int) -> str:
        if quoted:
            cell = f"(?:{enclosed})?[^{d}\n]*+"
            found = re.finditer(f"(?:{cell}[{d}])*+{cell}\n".encode(), body)
            record = body.count(b"\n", 0, next(islice(found, record, None)).start())
        return f"line {first + record}"

    if odd:
        found = f"found {odd.actual_columns}: {odd.text[:200].replace(chr(31), '::')!r}"
        raise InputError(f"{name}, {line(odd.number - 1)}: expected {width} fields and {found}.")
    if quoted and len(columns[0]) + len(skipped) <= body.count(b"\n"):  # A field spans lines.
        sound = re.match(f'(?:(?:{enclosed} *|[^"{d}\n][^{d}\n]*+|)[{d}\n])*+'.encode(), body)
        if sound and sound.end() < len(body):
            at = first + body.count(b"\n", 0, sound.end())
            raise InputError(f"{name}, line {at}: a quote is left open.")
    blank = matching(columns[0], BLANK)
    for column in columns[1:]:
        if blank.any():
            blank = blank & matching(column, BLANK)
    columns = [columns[at].filter(~blank) if blank.any() else columns[at] for at in wanted]
    if not quoted:
        columns = [*map(_unwrapped, columns)] if b'"' in body else columns
        body = b""  # Or `line` would keep it in memory.
    records = range(len(blank) + len(skipped))
    return columns, lambda row: line(np.delete(records, skipped)[~blank][row])


def _without_spaces_before_quotes(body: bytes, d: str) -> bytes:
    """Arrow takes a quote for text unless it is the first character of its field."""
    if f"{d} ".encode() not in body or b' "' not in body:  # Far quicker than the pattern.
        return body
    return re.sub(f'([{d}]) +"(?!"[^{d}\n])'.encode(), rb'\1"', body)


def _records(
    body: bytes, delimiter: str, width: int, quote: str | bool
) -> tuple[list[pa.ChunkedArray], list[int], pyarrow.csv.InvalidRow | None]:
    """The columns and the numbers of blank records of another width, or the first odd record."""
    skipped, odd, names = [], [], [str(at) for at in range(width)]

    def sort_out(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(delimiter, "").replace('""', "").strip():
            odd.append(row)
        skipped.append(row.number - 1)
        return "error" if odd else "skip"

    parsing = pyarrow.csv.ParseOptions(
        delimiter=delimiter, quote_char=quote, newlines_in_values=True, ignore_empty_lines=False
    )
    parsing.invalid_row_handler = sort_out
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK, use_threads=False),
            parsing,
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if not odd:
            raise
        return [], [], odd[0]
    return table.columns, skipped, None


def _unwrapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without the quotes that enclose them."""
    cells = as_text(cells)
    inner = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return pc.if_else(matching(cells, '^"([^"]|"")*"$'), inner, cells)
