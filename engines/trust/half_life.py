"""The setting `half_life`: a number of events such as 20, or a time such as "30 days"."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
SECONDS |= {"year": 365 * SECONDS["day"]}
SECONDS |= {name[0]: size for name, size in SECONDS.items() if name != "minute"}


def length_of(half_life: float | str) -> tuple[float, bool]:
    """A half-life's length, and whether that is in seconds rather than in events."""
    found = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?) ?([a-z]+?)?s?", str(half_life).strip())
    if not found or found[2] not in (None, *SECONDS) or not 1e-3 <= float(found[1]) < np.inf:
        raise ValueError('it is a number of events such as 20, or a time such as "30 days"')
    return float(found[1]) * SECONDS.get(found[2], 1), found[2] is not None


def _half_life(value: Any) -> float | str:
    length, timed = length_of(value)
    return str(value).strip() if timed else length


HalfLife = Annotated[float | str, PlainValidator(_half_life)]
