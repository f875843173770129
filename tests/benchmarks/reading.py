"""Seconds to read 1 M ratings in each format.

python tests/benchmarks/reading.py [FORMAT...]
"""

import gzip
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from common import timed

from scenarios.data.ratings import read_ratings

ROWS = 1_000_000
rng = np.random.default_rng(0)
TABLE = pa.table(
    {
        "user": rng.integers(50_000, size=ROWS),
        "item": rng.integers(20_000, size=ROWS),
        "rating": rng.integers(1, 11, size=ROWS) / 2,
        "timestamp": rng.integers(10**9, 15 * 10**8, size=ROWS),
    }
)


def text(line="@,@,@,@\n", dates=None, point="."):
    """The ratings, with each @ of the line standing for a field."""
    fields = [column.cast(pa.string()) for column in TABLE.columns]
    fields[2] = pc.replace_substring(fields[2], ".", point)
    if dates:
        fields[3] = pc.strftime(TABLE["timestamp"].cast(pa.timestamp("s")), dates)
    *between, end = line.split("@")
    parts = [part for pair in zip(between, fields, strict=True) for part in pair]
    return "".join(pc.binary_join_element_wise(*parts, end, "").to_pylist()).encode()


def parquet():
    pyarrow.parquet.write_table(TABLE, content := io.BytesIO())
    return content.getvalue()


FORMATS = {
    "commas": text,
    "gzip": lambda: gzip.compress(text(), 1),
    "tabs": lambda: text("@\t@\t@\t@\n"),
    "spaces": lambda: text("@ @ @ @\n"),
    "::": lambda: text("@::@::@::@\n"),
    "decimal-commas": lambda: text("@;@;@;@\r\n", point=","),
    "quoted": lambda: text('"@","@","@","@"\n'),
    "reviews": lambda: b"user,item,rating,time,text\n" + text('@,@,@,@,"Good,\nbut long"\n'),
    "iso-dates": lambda: text(dates="%Y-%m-%d %H:%M:%S"),
    "day-first": lambda: text(dates="%d/%m/%Y %H:%M:%S"),
    "goodreads": lambda: text(dates="%a %b %d %H:%M:%S -0700 %Y"),
    "fractions": lambda: text("@,@,@,@.25\n"),
    "json-lines": lambda: text('{"user":"@","item":"@","rating":@,"timestamp":@}\n'),
    "parquet": parquet,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or FORMATS:
            (path := Path(folder, "ratings.txt")).write_bytes(FORMATS[name]())
            stream, wall, cpu = timed(read_ratings, path)
            assert len(stream) == ROWS
            print(f"{name:15} {wall:.2f} s ({cpu:.2f} CPU s)", flush=True)
