"""A mixed community's results, split by the policy that each user has."""

from collections.abc import Hashable, Iterator, Mapping
from math import nan

import pandas as pd

from engines.compute.arrays import Flags
from principals.simulation import Simulation

EVERYONE = "all"  # In the column `member`, for a row that is not split.
Parts = Mapping[str, Mapping[str, float]]  # Measures, by member.


class _Split:
    """A figure over everyone, which takes its members' figures with it to the summary."""

    by_member: dict[str, float]


class _SplitFloat(_Split, float): ...


class _SplitCount(_Split, int): ...


def members_of(sim: Simulation) -> Iterator[tuple[str, Flags]]:
    """Each policy in a mixed community, by label, with flags for the users who have it."""
    if len(members := sim.policy.members) > 1:
        membership = sim.community.membership[: len(sim.stream.user_ids)]
        for place, member in enumerate(members):
            if (users := membership == place).any():
                yield member.label, users


def split(whole: Mapping[str, float], parts: Parts) -> dict[str, float]:
    """The same figures, such that a summary's row that holds them gets a row for each member."""
    figures = dict(whole)
    for measure, value in whole.items() if parts else ():
        figure = _SplitCount(value) if isinstance(value, int) else _SplitFloat(value)
        figure.by_member = {member: own.get(measure, nan) for member, own in parts.items()}
        figures[measure] = figure
    return figures


def parts_of(row: Mapping[str, object]) -> Parts:
    """What each member has of those figures in the row that came from `split`."""
    parts: dict[str, dict[str, float]] = {}
    for column, figure in row.items():
        if isinstance(figure, _Split):
            for member, value in figure.by_member.items():
                parts.setdefault(member, {})[column] = value
    return parts


def with_members(summary: pd.DataFrame, parts: Mapping[Hashable, Parts]) -> pd.DataFrame:
    """The summary with each row followed by one for each member, given the parts by index."""
    labels, rows = list(summary.select_dtypes(exclude="number")), []
    for index, row in summary.to_dict("index").items():
        own, members = {label: row[label] for label in labels}, parts.get(index, {})
        rows.append(own | {"member": EVERYONE} | row)
        rows += [{**own, "member": member, **measures} for member, measures in members.items()]
    return pd.DataFrame(rows)
