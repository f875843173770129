"""A mixed community's results, split by the policy that each user has."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from engines.compute.arrays import Flags
from principals.simulation import Simulation

EVERYONE = "all"  # In the column `member`, for a row that is not split.


class Split(NamedTuple):
    """Some measures of one run: over everyone, and over each member policy's users."""

    policy: str
    whole: Mapping[str, float]
    parts: Mapping[str, Mapping[str, float]]


def members_of(sim: Simulation) -> Iterator[tuple[str, Flags]]:
    """Each policy in a mixed community, by label, with flags for the users who have it."""
    if len(members := sim.policy.members) > 1:
        membership = sim.community.membership[: len(sim.stream.user_ids)]
        for place, member in enumerate(members):
            if (users := membership == place).any():
                yield member.label, users


def with_members(summary: pd.DataFrame, splits: list[Split]) -> pd.DataFrame:
    """The summary with, under each row that holds a split's measures, a row for each member."""
    labels, rows = list(summary.select_dtypes(exclude="number")), []
    for row in summary.to_dict("records"):
        members: dict[str, dict[str, float]] = {}
        for policy, whole, parts in splits:
            shared = [measure for measure in whole if measure in row]
            same = np.array_equal([whole[m] for m in shared], [row[m] for m in shared], True)
            if shared and same and row.get("policy", policy) == policy:
                for member, measures in parts.items():
                    members.setdefault(member, {}).update({m: measures.get(m) for m in shared})  # type: ignore[misc]
        own = {label: row[label] for label in labels}
        rows.append(own | {"member": EVERYONE} | row)
        rows += [own | {"member": member} | measures for member, measures in members.items()]
    return summary if len(rows) == len(summary) else pd.DataFrame(rows)
