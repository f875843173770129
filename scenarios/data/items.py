"""Item files: titles, and the areas (such as genres) that items belong to."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePath
from typing import cast
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engines.errors import InputError
from scenarios.data.columns import ITEM, Schema
from scenarios.data.formats import File, TableSource, read_table
from scenarios.data.table import Table

FLAGGED_GENRES = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime"),
    *("Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery"),
    *("Romance", "Sci-Fi", "Thriller", "War", "Western"),
)
NO_AREA = ("", "(no genres listed)")
ITEMS = Schema(
    {
        "item": (*ITEM, "id"),
        "title": ("title movietitle itemtitle booktitle", "name itemname productname"),
        "area": ("area areas", "genre genres", "category categories class mood topic"),
    },
    required=("item",),
    headless={2: ("item", "area"), 3: ("item", "title", "area")},
    remedy=" An item file has a header with item, and title or area.",
)
U_ITEM = Schema(
    dict.fromkeys(("item", "title", *FLAGGED_GENRES), ()),
    required=("item", "title", *FLAGGED_GENRES),
    headless={24: ("item", "title", "", "", "", *FLAGGED_GENRES)},
)
BESIDE = {"u.data": "u.item", "ratings.csv": "movies.csv", "ratings.dat": "movies.dat"}


@dataclass(frozen=True)
class Items:
    titles: dict[str, str]
    areas: dict[str, tuple[str, ...]]  # Item ids by area.


def read_items(source: TableSource, *, encoding: str | None = None) -> Items:
    """Read MovieLens' item files, or a table of item, and title or area."""
    name = "" if isinstance(source, pd.DataFrame) else PurePath(str(source)).name.lower()
    schema = U_ITEM if name == "u.item" else ITEMS
    try:
        table = read_table(source, schema, encoding or "utf-8")
    except InputError:
        if encoding or name not in ("u.item", "movies.dat"):
            raise
        table = read_table(source, schema, "latin-1")  # As MovieLens 100K and 1M are.
    if len(table.columns) == 1:
        raise InputError(f"{table.name} has no title or area column.")
    ids = np.asarray(table.ids("item"), dtype=object)
    titles = table.text("title").to_pylist() if "title" in table.columns else []
    if schema is U_ITEM:
        areas = {genre: tuple(ids[table.numbers(genre) == 1]) for genre in FLAGGED_GENRES}
    else:
        areas = _listed_areas(table, ids.tolist()) if "area" in table.columns else {}
    return Items(
        {item: normalize("NFC", title) for item, title in zip(ids, titles, strict=False) if title},
        {area: items for area, items in areas.items() if items},
    )


def item_file_beside(ratings: object) -> File | None:
    """The item file that MovieLens keeps with this ratings file."""
    if isinstance(ratings, File) and ratings.name in BESIDE:
        sibling = cast(File, ratings.parent) / BESIDE[ratings.name]
        return sibling if sibling.is_file() else None
    return None


def _listed_areas(table: Table, ids: list[str]) -> dict[str, tuple[str, ...]]:
    lists = table.columns["area"]
    if not pa.types.is_list(lists.type):
        spaced = table.header.get("area", "").endswith(":token_seq")  # As RecBole writes lists.
        lists = pc.split_pattern(table.text("area"), " " if spaced else "|")
    members: dict[str, dict[str, None]] = defaultdict(dict)
    for item, areas in zip(ids, lists.to_pylist(), strict=True):
        for area in areas or ():
            members[normalize("NFC", str(area).strip())][item] = None
    return {area: tuple(members[area]) for area in sorted(members) if area not in NO_AREA}
