"""Label files: which users are known to be fake."""

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags
from scenarios.data.columns import USER, Schema
from scenarios.data.datasets import locate
from scenarios.data.formats import TableSource, read_table
from scenarios.data.table import TOTAL, Table, matching, read_numbers

LABELS = Schema(
    {"user": USER, "label": ("label", "spammer spam fake isspammer isspam isfake attacker class")},
    required=("user", "label"),
    headless={2: ("user", "label")},
    remedy=" A label file has the columns user and label.",
)


def read_labels(source: TableSource, *, encoding: str = "utf-8") -> dict[str, bool]:
    """Whether each listed user is fake (label 1) or genuine (label 0)."""
    source, dataset = locate(source, "labels")
    table = read_table(source, LABELS, encoding)
    table = table.only(~_totals(table))
    users, labels = table.ids("user"), table.numbers("label")
    if dataset:
        labels = (labels == dataset.fake_label).astype(float)
    table.refuse("label", ~np.isin(labels, (0, 1)), "is not 0 or 1", "Write 1 for a fake user.")
    first = pd.Series(labels).groupby(users.codes).transform("first").to_numpy()
    table.refuse("label", labels != first, "contradicts this user's earlier label")
    return dict(zip(users.tolist(), (labels == 1).tolist(), strict=True))


def _totals(table: Table) -> Flags:
    """The rows such as "Total" that add up the others, unlike a user who has that name."""
    named, labels = matching(table.text("user"), TOTAL), read_numbers(table.text("label"))
    others = labels[~named]
    return named & (~np.isin(labels, (0, 1)) | np.isin(labels, (others.sum(), len(others))))
