"""What a scenario wants plotted, said without knowing how plots are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

SHARE_SETTINGS = {
    "accounts", "at", "filler", "follow", "period", "pick_until", "popular", "reliability", "share",
    "shifted", "size", "start", "suspects", "trained", "turnover", "until", "urgency",
}  # fmt: skip


@dataclass(frozen=True)
class Chart:
    """A plot of two columns of one of a result's tables.

    If the table has `{y}_low` and `{y}_high`, they are drawn as an interval, and so are `{x}_low`
    and `{x}_high` in a scatter plot. If a line's `x` is "position", the result's marks are drawn.
    In a heat map, `colour` is the column of values. Either axis of a scatter plot may hold text.
    """

    name: str  # For file names.
    title: str
    table: str
    x: str
    y: str
    x_label: str
    y_label: str
    kind: Literal["line", "bar", "heat", "scatter"] = "line"
    colour: str | None = None  # The column whose values get a colour each...
    dash: str | None = None  # ...a line style each...
    panel: str | None = None  # ...or a plot each.
    where: Mapping[str, str | float] = field(default_factory=dict)  # Keep only these rows.
    percent: bool = False  # Whether the values are shares.
    caption: str = ""
    label: str | None = None  # The column that names a scatter plot's points.
    x_log: bool = False  # Whether `x` is on a logarithmic axis.
    x_unit: Literal["", "percent", "date"] = ""  # Whether `x` holds shares, or Unix seconds.


def unit_of(setting: pd.Series) -> Literal["", "percent"]:
    """Whether a column is of a setting that people give in per cent, such as `size`."""
    named = str(setting.name).rpartition(".")[2] in SHARE_SETTINGS
    return "percent" if named and setting.dtype.kind == "f" and setting.max() <= 1 else ""


def over_time(name: str, title: str, table: str, y: str, y_label: str, **more: object) -> Chart:
    style = {"colour": "policy"} | more
    return Chart(name, title, table, "position", y, "Genuine events", y_label, **style)  # type: ignore[arg-type]


def accuracy_charts(dash: str = "variant") -> list[Chart]:
    caption = "Over the covered events of each window, so read it beside coverage."
    return [
        over_time("mae", "Error", "timeline", "mae", "MAE", dash=dash, caption=caption),
        over_time(
            "coverage", "Coverage", "timeline", "coverage", "Events with a prediction",
            dash=dash, percent=True,
        ),
    ]  # fmt: skip


def member_charts() -> list[Chart]:
    style = {"colour": "member", "dash": "variant", "panel": "policy"}
    return [
        over_time(
            "mae-by-member", "Error by the user's policy", "by_member", "mae", "MAE", **style
        ),
        over_time(
            "coverage-by-member", "Coverage by the user's policy", "by_member", "coverage",
            "Events with a prediction", percent=True, **style,
        ),
    ]  # fmt: skip
