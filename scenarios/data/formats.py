"""Reading a table in any format: separated text, JSON Lines, Parquet or a DataFrame."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engines.errors import InputError
from scenarios.data.columns import Schema
from scenarios.data.delimited import BLOCK, HEAD_ROWS, read_delimited
from scenarios.data.formulas import unescaped
from scenarios.data.matrix import is_matrix, read_matrix
from scenarios.data.table import Place, RawTable, Table, require_within_limit, select

File = Path | zipfile.Path
TableSource: TypeAlias = str | os.PathLike[str] | zipfile.Path | pd.DataFrame

PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7z": lzma}
ATTACKED = ["user", "item", "rating", "timestamp", "fake"]  # The header of a run's own file.
UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def read_table(source: TableSource, schema: Schema, encoding: str = "utf-8") -> Table:
    """Read the columns that play the schema's roles."""
    if isinstance(source, str | os.PathLike):
        source = expanded(source)
    if not isinstance(source, File | pd.DataFrame):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    name = str(source) if isinstance(source, File) else "DataFrame"
    try:
        raw = _file(source, schema, encoding) if isinstance(source, File) else _frame(source)
        matrix = is_matrix(raw.header or [], raw.head, schema)
        return read_matrix(raw, name, schema) if matrix else _by_role(raw, name, schema)
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text. Save it as UTF-8, or give its encoding=, "
            "such as 'cp1252' or 'utf-16'."
        ) from None
    except UNREADABLE as error:
        raise InputError(f"Cannot read {name}: {error}") from None


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with its ~ expanded. Path's own method raises on a name such as ~notes.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _by_role(raw: RawTable, name: str, schema: Schema) -> Table:
    positions = schema.match(raw.header, raw.head[0], name)
    numbered = [f"column {at + 1}" for at in range(len(raw.head[0]))]
    labels = [*map(repr, raw.header)] if raw.header else numbered
    spare = {label: at for at, label in enumerate(labels) if at not in positions.values()}
    note = "Took " + ", ".join(f"{role} from {labels[at]}" for role, at in positions.items())
    note += f"; left out {', '.join([*spare][:12])}." if spare else "."
    header = {role: raw.header[at] for role, at in positions.items() if raw.header}
    positions |= spare if schema.spares else {}
    columns, place = raw.read(list(positions.values()))
    if raw.header == ATTACKED:
        columns = [unescaped(column) if column.type == "string" else column for column in columns]
    return Table(
        name, dict(zip(positions, columns, strict=True)), place, (*raw.notes, note), header
    )


def _file(file: File, schema: Schema, encoding: str) -> RawTable:
    if not file.exists():
        raise InputError(f"No such file: {file}.")
    if file.is_dir():
        return _parquet(file, str(file))
    with file.open("rb") as raw:
        magic = raw.peek(8)  # type: ignore[attr-defined]
        if magic.startswith(b"PAR1"):
            return _parquet(pa.BufferReader(raw.read()), str(file))
        if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(f"{file} is a workbook or a zip: save the table in it as CSV.")
        packing = PACKED.get(magic[:2]) or PACKED.get(magic[:3])
        try:
            text = io.TextIOWrapper(packing.open(raw) if packing else raw, encoding)
        except LookupError:
            raise InputError(f"Unknown encoding {encoding!r}.") from None
        buffer, lines = io.BytesIO(), 0
        while block := text.read(BLOCK):
            last, lines = block[-1], lines + block.count("\n")
            require_within_limit(str(file), lines + (last != "\n"))
            buffer.write(block.replace("\ufeff", "").encode())
    buffer.write(b"" if buffer.tell() and last == "\n" else b"\n")
    content = buffer.getvalue()
    if b"\0" in content[:4096]:
        raise UnicodeError
    if re.match(rb"\s*\[\s*[{[]", content):
        raise InputError(f"{file} is a JSON array: save it as JSON Lines, one object a line.")
    if re.match(rb"""\s*(.*\n){0,2}\{\s*["']""", content):
        return _json_lines(content, str(file))
    return read_delimited(content, str(file), schema)


def _frame(frame: pd.DataFrame) -> RawTable:
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    labels = frame.index
    if levels := [name for name in labels.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)

    def column(at: int) -> pa.ChunkedArray:
        values = frame.iloc[:, at]
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = pd.Series(values.to_numpy())
        values = values if values.dtype.kind in "biufM" else values.astype("str")
        return pa.chunked_array(pa.array(values, from_pandas=True))

    return RawTable(
        None if pd.api.types.is_integer_dtype(frame.columns) else [*map(str, frame.columns)],
        frame.head(HEAD_ROWS).astype("str").fillna("").to_numpy().tolist(),
        lambda wanted: ([*map(column, wanted)], lambda row: f"row {labels[row]}"),
    )


def _parquet(source: object, name: str) -> RawTable:
    import pyarrow.parquet

    parts = pyarrow.parquet.ParquetDataset(source)
    if not (rows := sum(part.count_rows() for part in parts.fragments)):
        raise InputError(f"{name} has no rows.")
    require_within_limit(name, rows)
    header = parts.schema.names

    def read(wanted: list[int]) -> tuple[list[pa.ChunkedArray], Place]:
        return parts.read([header[at] for at in wanted]).columns, lambda row: f"row {row + 1}"

    return RawTable(header, [header], read, ("Read as Parquet.",))


def _json_lines(content: bytes, name: str) -> RawTable:
    lines = pc.split_pattern(pa.array([content], pa.large_string()), "\n").flatten()
    numbers = np.flatnonzero(pc.not_equal(pc.ascii_trim_whitespace(lines), "")) + 1
    lines = pa.chunked_array([lines.take(numbers - 1)])
    table = Table(name, {"text": lines}, lambda row: f"line {numbers[row]}", ())
    sample: dict[str, set[type]] = {}  # The types that each key has in the first lines.
    for line in lines[:HEAD_ROWS].to_pylist():
        with suppress(ValueError, AttributeError, RecursionError):
            for key, value in json.loads(line).items():
                sample.setdefault(key, set()).add(type(value))
    header, broken = list(sample), "is not a whole JSON object. JSON Lines has one on each line"
    table.refuse("text", np.array([not header]), broken)

    def read(wanted: list[int]) -> tuple[list[pa.ChunkedArray], Place]:
        kinds = {header[at]: sample[header[at]] for at in wanted}
        shape = json.dumps({k: ["TEXT"] if list in kind else "TEXT" for k, kind in kinds.items()})
        records = select("try(json_transform(value, ?))", lines, shape)
        table.refuse("text", records.is_null(), broken)
        return [  # pandas writes whole numbers as 1.0 after a join.
            pc.replace_substring_regex(cells, r"\.0$", "") if float in kind else cells
            for cells, kind in zip(records.flatten(), kinds.values(), strict=True)
        ], table.place

    return RawTable(header, [header], read, ("Read as JSON Lines.",))
