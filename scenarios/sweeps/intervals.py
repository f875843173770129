"""Means over seeds, with their 95% intervals, and the charts of them."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from scenarios.runs.charts import Chart, unit_of
from scenarios.runs.notation import SHARES, range_of

CONFIDENCE = 0.95
ACRONYMS = {"mae", "rmse", "auc", "map", "ndcg"}


def over_seeds(
    table: pd.DataFrame, labels: Sequence[str], measures: Sequence[str], span: float = math.inf
) -> pd.DataFrame:
    """Each measure's mean by the labels, with its 95% interval as `_low` and `_high`.

    The interval is Student's, cut to the measure's range (`span` is that of the rating scale).
    Where there is one seed, or all seeds agree, there is no spread to make one from: it is NaN.
    """
    from scipy.special import stdtrit  # It is slow to import.

    groups = table.groupby(list(labels) or np.zeros(len(table)), sort=False, dropna=False)
    columns = {"seeds": groups.size()}
    for measure in measures:
        values, (least, most) = groups[measure], range_of(measure, span)
        if not table[measure].dropna().between(least, most).all():  # Only its name is like ours.
            least, most = -math.inf, math.inf
        margin = stdtrit(values.count() - 1, (1 + CONFIDENCE) / 2) * values.sem()
        mean, margin = values.mean(), margin.where(values.max() > values.min())
        columns |= {
            measure: mean,
            f"{measure}_low": (mean - margin).clip(lower=least),
            f"{measure}_high": (mean + margin).clip(upper=most),
        }
    return pd.DataFrame(columns).reset_index(drop=not labels)


def interval_charts(
    means: pd.DataFrame, labels: Sequence[str], measures: Sequence[str]
) -> tuple[pd.DataFrame, list[Chart]]:
    """Plot against a numeric setting if one varies. The next labels get colours, then panels.

    Policies get the colours, so that they share axes.
    """
    varying = [label for label in labels if means[label].nunique() > 1] or [*labels, "seeds"][:1]
    numeric = [label for label in varying if pd.api.types.is_any_real_numeric_dtype(means[label])]
    x = (numeric or varying)[0]
    rest = sorted((label for label in varying if label != x), key=lambda label: label != "policy")
    if rest[1:]:
        means = means.assign(panel=settings_in_words(means, rest[1:]))
    charts = [
        Chart(
            name=measure.replace("_", "-"),
            title=f"{in_words(measure)} by {x.replace('_', ' ')}",
            table="intervals",
            x=x,
            y=measure,
            x_label=in_words(x),
            y_label=in_words(measure),
            kind="line" if numeric else "bar",
            colour=rest[0] if rest else None,
            panel="panel" if rest[1:] else None,
            percent=bool(SHARES.search(measure)),
            x_unit=unit_of(means[x]),
            caption="Means over the seeds, with 95% intervals.",
        )
        for measure in measures
    ]
    return means, charts


def settings_in_words(means: pd.DataFrame, labels: Sequence[str]) -> list[str]:
    """For each row, such as "policy = trust, size = 5%"."""
    columns = [
        [f"{name} = {f'{100 * value:g}%' if percent else value}" for value in means[name]]
        for name, percent in ((name, unit_of(means[name])) for name in labels)
    ]
    return [", ".join(column[row] for column in columns) for row in range(len(means))]


def in_words(column: str) -> str:
    words = [word.upper() if word in ACRONYMS else word for word in column.split("_")]
    text = " ".join(words).replace("MAE all", "MAE over all events")
    return text if len(text) == 1 else text[0].upper() + text[1:]
