"""Reading a table in any format: separated text, JSON Lines, Parquet or a DataFrame."""

import gzip
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, TextIO, TypeAlias, cast

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engines.errors import InputError
from scenarios.data.columns import Layout
from scenarios.data.delimited import BLOCK, Opener, read_delimited
from scenarios.data.table import Table, column_notes, require_within_limit

File = Path | zipfile.Path
TableSource: TypeAlias = str | os.PathLike[str] | zipfile.Path | pd.DataFrame

GZIP, PARQUET = b"\x1f\x8b", b"PAR1"
FOREIGN = {b"PK\x03\x04": "a workbook or a zip", b"\xd0\xcf\x11\xe0": "a workbook"}


def read_table(source: TableSource, layout: Layout, encoding: str = "utf-8") -> Table:
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, layout)
    if not isinstance(source, str | os.PathLike | zipfile.Path):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    file = source if isinstance(source, zipfile.Path) else Path(os.path.expanduser(source))  # noqa: PTH111
    name = str(file)

    @contextmanager
    def open_text() -> Iterator[TextIO]:
        with _open(file) as content:
            try:
                text = io.TextIOWrapper(content, encoding)
            except LookupError:
                raise InputError(f"Unknown encoding {encoding!r}.") from None
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text

    try:
        if not file.is_file():
            raise InputError(
                f"{name} is not a file." if file.exists() else f"No such file: {name}."
            )
        with _open(file) as content:
            magic = content.read(4)
            if magic == PARQUET:
                return _read_parquet(content, name, layout)
        if magic in FOREIGN:
            raise InputError(f"{name} is {FOREIGN[magic]}: save the table in it as CSV.")
        with open_text() as text:
            start = text.read(4096).lstrip()
        if "\0" in start:
            raise UnicodeError
        if start.startswith("[") and start[1:].lstrip().startswith(("{", "[")):
            raise InputError(f"{name} is a JSON array: save it as JSON Lines, one object a line.")
        is_json = re.match(r"""(.*\n){0,2}\{\s*["']""", start)
        return (_read_json_lines if is_json else read_delimited)(open_text, name, layout)
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text. Save it as UTF-8, or give its encoding=, "
            "such as 'cp1252' or 'utf-16'."
        ) from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name}: {error}") from None


@contextmanager
def _open(file: File) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        content: IO[bytes] = stack.enter_context(file.open("rb"))
        zipped = content.read(2) == GZIP
        content.seek(0)
        yield cast(IO[bytes], stack.enter_context(gzip.open(content))) if zipped else content


def _read_frame(frame: pd.DataFrame, layout: Layout) -> Table:
    labels = frame.index
    if levels := [name for name in labels.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)

    def column(at: int) -> pa.ChunkedArray:
        values = frame.iloc[:, at]
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = pd.Series(values.to_numpy())
        if not (pd.api.types.is_numeric_dtype(values) or values.dtype.kind == "M"):
            values = values.astype("str")
        return pa.chunked_array(pa.array(values, from_pandas=True))

    name = "the DataFrame"
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    require_within_limit(name, len(frame))
    unnamed = pd.api.types.is_integer_dtype(frame.columns)
    header = None if unnamed else [str(label) for label in frame.columns]
    positions = layout.match(header, [str(cell) for cell in frame.iloc[0]], name)
    try:
        columns = {role: _trimmed(column(at)) for role, at in positions.items()}
    except (pa.ArrowException, TypeError, UnicodeError) as error:
        raise InputError(f"Cannot read {name}: {error}") from None
    notes = column_notes(positions, header, frame.shape[1])
    return Table("DataFrame", columns, lambda row: f"row {labels[row]}", tuple(notes))


def _read_parquet(content: IO[bytes], name: str, layout: Layout) -> Table:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(content)
    if not file.metadata.num_rows:
        raise InputError(f"{name} has no rows.")
    require_within_limit(name, file.metadata.num_rows)
    return _from_named(
        name,
        "Parquet",
        layout,
        file.schema_arrow.names,
        lambda names: file.read(names, use_threads=False),
        lambda row: f"row {row + 1}",
    )


def _read_json_lines(open_text: Opener, name: str, layout: Layout) -> Table:
    import pyarrow.json

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        with open_text() as text:
            for number, line in enumerate(text, 1):
                try:
                    if line.strip():
                        yield number, dict(json.loads(line))
                except (ValueError, TypeError, RecursionError):
                    raise InputError(
                        f"{name}, line {number}: {line.strip()[:60]!r} is not a whole JSON object. "
                        "JSON Lines has one on each line."
                    ) from None

    sample = {key: value for _, record in islice(records(), 50) for key, value in record.items()}

    def read(names: list[str]) -> pa.Table:
        content, lines = io.BytesIO(), 0
        with open_text() as text:
            while block := text.read(BLOCK):
                lines += block.count("\n")
                require_within_limit(name, lines)
                content.write(block.encode())
        # Text stays text, though it look like a date.
        texts = pa.schema((key, pa.string()) for key in names if isinstance(sample[key], str))
        try:
            return pyarrow.json.read_json(
                pa.BufferReader(content.getbuffer()),
                pyarrow.json.ReadOptions(block_size=BLOCK, use_threads=False),
                pyarrow.json.ParseOptions(explicit_schema=texts),
            )
        except pa.ArrowInvalid:
            _refuse_mixed_types(records(), name)
            raise

    def place(row: int) -> str:
        return f"line {next(islice(records(), row, None))[0]}"

    return _from_named(name, "JSON Lines", layout, list(sample), read, place)


def _refuse_mixed_types(records: Iterator[tuple[int, dict[str, Any]]], name: str) -> None:
    kinds: dict[str, type] = {}
    for line, record in records:
        for key, value in record.items():
            kind = float if type(value) is int else type(value)
            if value is not None and kinds.setdefault(key, kind) is not kind:
                raise InputError(
                    f"{name}, line {line}: the field {key!r} is {json.dumps(value)[:60]}, "
                    "which is not of the type that it has on earlier lines."
                )


def _from_named(
    name: str,
    form: str,
    layout: Layout,
    header: Sequence[str],
    read: Callable[[list[str]], pa.Table],
    place: Callable[[int], str],
) -> Table:
    positions = layout.match(header, header, name)
    table = read([header[at] for at in positions.values()])
    columns = {role: _trimmed(table[header[at]]) for role, at in positions.items()}
    notes = (f"Read as {form}.", *column_notes(positions, header, len(header)))
    return Table(name, columns, place, notes)


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.utf8_trim_whitespace(column)
    return column
