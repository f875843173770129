"""Trust files: who says that they trust whom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from engines.errors import InputError
from engines.store.scale import Scale
from principals.stream import Stream
from scenarios.data.columns import TIME, USER, Columns, Schema
from scenarios.data.datasets import locate
from scenarios.data.formats import TableSource, read_table
from scenarios.data.ratings import stated_scale
from scenarios.data.table import Table, matching
from scenarios.data.times import EARLIEST, from_serial_days, read_times

ROLES = ("truster", "trustee", "value", "timestamp")
DISTRUST = r"(?i)^([-\x{2212}]\d[\d.,]*|(dis|mis|un)trust\w*|foe|enemy|block(ed)?|neg\w*|-)$"
DEGREE = r"(?i)^([01]([.,]\d*)?|true|false|yes|no|[+-])$"
TRUST = Schema(
    {
        "truster": (
            "truster trustor trusterid trustorid",
            "source sourceid sourceuser sourceuserid src from fromuser user1 userid1 follower",
            *USER,
        ),
        "trustee": (
            "trustee trusteeid trusted",
            "target targetid targetuser targetuserid dst to touser user2 userid2 followee",
            "friend friendid",
        ),
        "value": (
            "value trust trustvalue",
            "weight trustrating trustscore rating score strength",
            "sign",
        ),
        "timestamp": TIME,
    },
    required=ROLES[:2],
    headless={width: ROLES[:width] for width in (2, 3, 4)},
    remedy=" Give each column's role with columns=, such as 'truster,trustee,_,value'.",
)


@dataclass(frozen=True, eq=False)
class TrustStatements:
    """`frame` has truster, trustee, value and perhaps timestamp, by which it is then ordered."""

    frame: pd.DataFrame
    read: int
    notes: tuple[str, ...] = ()
    name: str = "the statements"

    @property
    def used(self) -> int:
        return len(self.frame)

    def among(self, stream: Stream) -> "TrustStatements":
        """Those between two different users of the stream.

        Of a pair's repeated statements the last counts, unless they carry different times.
        """
        frame = self.frame
        if "timestamp" in frame and stream.source.timed:
            frame = frame.assign(timestamp=self._times_beside(stream))
        known = frame[list(ROLES[:2])].apply(stream.user_ids.get_indexer).min(axis=1) >= 0
        used = frame[known & (frame["truster"] != frame["trustee"])]
        used = used.drop_duplicates(used.columns.drop("value"), keep="last").reset_index(drop=True)
        if used.empty:
            truster, trustee = frame.iloc[0, :2]
            raise InputError(
                f"No statement in {self.name} is between two users of the ratings. The first is "
                f"from {truster!r} to {trustee!r}; the ratings have users such as "
                f"{stream.user_ids[0]!r}."
            )
        note = (
            f"Used {len(used):,} of {len(frame):,} trust statements: {(~known).sum():,} name a "
            f"user with no ratings, and {known.sum() - len(used):,} are repeats or trust in "
            "oneself."
        )
        return TrustStatements(used, len(frame), (*self.notes, note), self.name)

    def _times_beside(self, stream: Stream) -> ArrayLike:
        """The times on the ratings' clock: beside dates, 45444 is a spreadsheet's day."""
        times, dated = self.frame["timestamp"].to_numpy(), stream.timestamp.max() >= EARLIEST
        if dated != (times.max() >= EARLIEST) and (times := from_serial_days(times)) is None:
            raise InputError(f"{self.name} and the ratings must both have dates, or both counters.")
        return np.asarray(times)


def read_trust(
    source: TableSource,
    stream: Stream,
    *,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    dayfirst: bool | None = None,
    scale: Scale | Sequence[float] | None = None,
) -> TrustStatements:
    """Read the statements between two different users of the stream.

    Values run from -1 (distrust) to 1, and are 1 if the file has none. `scale` is the file's own
    (low, high). One that reaches below 0 is signed, and keeps its 0; any other maps to 0 to 1.
    """
    return read_statements(source, columns, encoding, dayfirst, scale).among(stream)


def read_statements(
    source: TableSource,
    columns: Columns | None,
    encoding: str,
    dayfirst: bool | None,
    scale: Scale | Sequence[float] | None = None,
) -> TrustStatements:
    schema = TRUST.given(columns)
    schema = replace(schema, spares="value" not in schema.chosen)
    table = read_table(locate(source, "trust")[0], schema, encoding)
    _refuse_hidden_distrust(table)
    frame = pd.DataFrame({role: pd.Series(table.ids(role)).astype("str") for role in ROLES[:2]})
    frame["value"], notes = 1.0, table.notes
    if "value" in table.columns:
        values = table.numbers("value")
        ends = Scale(-1, 1) if scale is None else stated_scale(scale, values)
        off, fix = (values < ends.low) | (values > ends.high), "Give its own scale=."
        table.refuse("value", off, f"is not between {ends.low:g} and {ends.high:g}", fix)
        zero = max(ends.low, 0)
        frame["value"] = (values - zero) / np.where(values < 0, -ends.low, (ends.high - zero) or 1)
    if "timestamp" in table.columns:
        times = read_times(table, dayfirst)
        frame = frame.assign(timestamp=times.values()).iloc[times.order()]
        notes += times.notes
    return TrustStatements(frame, len(frame), notes, table.name)


def _refuse_hidden_distrust(table: Table) -> None:
    """A column that is left out must not be the one that tells trust from distrust."""
    fix = "Name the column of values, from -1 to 1, with columns=, or say there is none: 'value='."
    for label, column in table.columns.items():
        if label not in (*ROLES, "''") and not pa.types.is_nested(column.type):
            text = table.text(label)
            table.refuse(label, matching(text, DISTRUST), "may mean distrust", fix)
            if "value" not in table.columns and matching(text, DEGREE).all():
                table.refuse(label, ~matching(text, "(?i)^(1|true|yes)"), "may be a value", fix)
