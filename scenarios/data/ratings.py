"""Reading ratings into a stream."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from engines.compute.arrays import Floats
from engines.errors import InputError, unknown
from engines.settings import listed
from engines.store.scale import Scale
from principals.stream import Source, Stream
from scenarios.data import doubts
from scenarios.data.columns import ITEM, RATING, TIME, USER, Columns, Schema
from scenarios.data.datasets import SYNTHETIC, dataset_named, locate
from scenarios.data.formats import File, TableSource, read_table
from scenarios.data.items import item_file_beside, read_items
from scenarios.data.order import replay_order
from scenarios.data.synthetic import SyntheticCommunity
from scenarios.data.table import Table, read_numbers
from scenarios.data.times import read_times

RATINGS = Schema(
    {"user": USER, "item": ITEM, "rating": (*RATING, "myrating ratinggiven"), "timestamp": TIME},
    required=("user", "item", "rating"),
    headless={3: ("user", "item", "rating"), 4: ("user", "item", "rating", "timestamp")},
    remedy=" Give each column's role with columns=, such as 'user,item,_,rating,timestamp', or "
    "'matrix' if there is a row for each user and a column for each item.",
    matrix=None,
)
PEER_NAMES = {
    "user": (*USER, "source sourceid from truster trustor buyer buyerid"),
    "item": (*ITEM, "target targetid to trustee ratee rateeid rated seller sellerid"),
}
PEERS = replace(RATINGS, names={**RATINGS.names, **PEER_NAMES})
ORDERS, COPIES = ("time", "file", "shuffle"), ("drop", "keep")


def read_ratings(
    source: TableSource | SyntheticCommunity,
    *,
    columns: Columns | None = None,
    scale: Scale | Sequence[float] | None = None,
    encoding: str = "utf-8",
    order: str | None = None,
    dayfirst: bool | None = None,
    seed: int = 0,
    items: TableSource | None = None,
    peers: bool = False,
    unrated: str | float | Sequence[str | float] | None = None,
    copies: str | None = None,
    strict: bool = True,
) -> Stream:
    """Read a file, a MovieLens zip, a data set's name, a DataFrame or a community as a stream.

    Args:
        source: What to read.
        columns: Each column's role in order ("user,item,_,rating"), a mapping from role to
            header name or position, counted from 0, or "matrix" for users by items.
        scale: (low, high, step), or (low, high) on the ratings' own grid.
        order: "time", "file" or "shuffle". The last two ignore any timestamps. By default, time
            if there are timestamps; else file order, unless rows are grouped by user or item.
        dayfirst: Whether 01/02/2024 is in February.
        seed: For a shuffle, and for the synthetic community.
        items: A file of titles and areas. MovieLens' own is found without it.
        peers: Whether the items are the users, as in a marketplace where people rate people.
        unrated: The codes, such as 0 or "NULL", of rows to leave out. Empty ratings go with them.
        copies: "drop" or "keep" the rows that repeat an earlier one exactly.
        strict: Whether to refuse a file that looks like something else, such as counts.
    """
    for kind, value, known in (("order", order, ORDERS), ("copies", copies, COPIES)):
        if value not in (None, *known):
            raise unknown(kind, str(value), known)
    copies = copies if strict else copies or "keep"
    if dataset_named(source) is SYNTHETIC:
        source = SyntheticCommunity(seed=seed)
    if isinstance(source, SyntheticCommunity):
        if order == "shuffle" or peers or any(x is not None for x in (scale, columns, unrated)):
            raise InputError("The synthetic community takes no scale=, columns= or the like.")
        stream = source.stream()
    else:  # Columns are dropped as they are read, or a large file would be held twice.
        source, dataset = locate(source, "ratings")
        origin = Source(source.name if isinstance(source, File) else "DataFrame", peers=peers)
        if dataset:
            origin = Source(dataset.name, credit=dataset.credit, peers=peers or dataset.peers)
            columns = dataset.columns if columns is None else columns
            scale = dataset.scale if scale is None else scale
        table = read_table(source, (PEERS if peers else RATINGS).given(columns), encoding)
        table = table if unrated is None else _without_unrated(table, unrated)
        users, things = table.ids("user"), table.ids("item")
        table.drop("user", "item")
        if strict and columns is None:
            doubts.refuse_items_first(table, users, things)
        if peers and users.categories.intersection(things.categories).empty:
            raise InputError("peers= says that the items are the users, but no id is both.")
        ratings, scale = _on_scale(table, scale, strict)
        if order == "time" and "timestamp" not in table.columns:
            raise InputError(f"{table.name} has no timestamps to order by.")
        timed = "timestamp" in table.columns and order in (None, "time")
        kept, dropped = doubts.without_copies(table, users, things, copies)
        times = read_times(table, dayfirst) if timed else None
        table.drop(*table.columns)
        rows, times, ordering = replay_order(users, things, times, order, seed)
        rows, origin = rows[kept[rows]], replace(origin, notes=table.notes + dropped + ordering)
        events = users[rows], things[rows], ratings[rows], times and times.values()[rows]
        del users, things, ratings, times, rows
        stream = Stream.of(*events, scale=scale, source=origin)
    if items is not None:
        return _with_items(stream, items, None if encoding == "utf-8" else encoding)
    try:
        return _with_items(stream, file, None) if (file := item_file_beside(source)) else stream
    except InputError as error:
        return _noting(stream, f"Left out {file and file.name}: {error}")


def _without_unrated(table: Table, unrated: object) -> Table:
    """The table without the rows whose rating is empty or one of these codes."""
    text, codes = table.text("rating"), pa.array(["", *map(str, listed(unrated))])
    out = np.asarray(pc.is_in(pc.utf8_lower(text), pc.utf8_lower(codes)))
    out = out | np.isin(read_numbers(text), read_numbers(codes))
    note = f"Left out {out.sum():,} unrated rows."
    if out.all():
        raise InputError(f"{table.name} has no ratings. {note}")
    return table.only(~out, note)


def _on_scale(
    table: Table, stated: Scale | Sequence[float] | None, strict: bool
) -> tuple[Floats, Scale]:
    ratings = table.numbers("rating", "If that means unrated, give it as unrated=.")
    if strict and stated is None:
        doubts.refuse_other_numbers(table, ratings)
    scale = stated_scale(stated, values := pd.unique(ratings))
    off = np.isin(ratings, values[~scale.holds(values)])
    table.refuse("rating", off, f"is not on the scale {scale}")
    return ratings, scale


def stated_scale(stated: Scale | Sequence[float] | None, ratings: ArrayLike) -> Scale:
    """The scale that the user stated, completed from the ratings."""
    if stated is None:
        return Scale.of(ratings)
    if isinstance(stated, Scale):
        return stated
    try:
        low, high, *step = map(float, stated.split(",") if isinstance(stated, str) else stated)
        if len(step) > 1:
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(f"A scale is (low, high) or (low, high, step), not {stated!r}.") from None
    if step:
        return Scale(low, high, *step)
    Scale(low, high, float(low == high))  # Refuses bad ends.
    seen = np.append(np.clip(ratings, low, high), [low, high])
    # Ratings of 1, 3 and 5 on a scale of 1 to 5 are whole stars, not steps of 2.
    return Scale(low, high, 1.0) if (seen % 1 == 0).all() else Scale.of(seen)


def _with_items(stream: Stream, source: TableSource, encoding: str | None) -> Stream:
    items = read_items(source, encoding=encoding)
    name = "the item table" if isinstance(source, pd.DataFrame) else PurePath(str(source)).name
    if set(items.titles).union(*items.areas.values()).isdisjoint(stream.item_ids.tolist()):
        raise InputError(f"No item in {name} is among the rated items.")
    note = f"Took {len(items.titles):,} titles and {len(items.areas):,} areas from {name}."
    return _noting(replace(stream, titles=items.titles, areas=items.areas), note)


def _noting(stream: Stream, note: str) -> Stream:
    return replace(stream, source=replace(stream.source, notes=(*stream.source.notes, note)))
