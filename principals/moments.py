"""The ways to name a moment in a stream: a count of events, a share of them, or a date."""

import re
from datetime import date, datetime

import numpy as np
import pandas as pd

from engines.errors import InputError
from principals.stream import Stream

Time = int | float | str | datetime | date


def events_before(time: Time, stream: Stream, end: float | None = None, clamp: bool = False) -> int:
    """How many genuine events come before a count, a share (0.5 or "50%") or a date.

    A count may be up to `end`, by default the stream's length. A date after the last event is
    refused, unless `clamp` lets it mean the end.
    """
    end = len(stream) if end is None else end
    if isinstance(time, str):
        time = _number_in(time.strip())
    if isinstance(time, float | np.floating) and time > 1 and float(time).is_integer():
        time = int(time)
    if isinstance(time, int | np.integer):
        if not 0 <= time <= end:
            raise InputError(
                f"The stream has {end:,} events, so there is no position {time:,}. "
                "Give a timestamp as a date, such as 1998-01-31T12:00."
            )
        return int(time)
    if not len(stream):
        raise InputError(
            f"A live run has no shares or dates yet: give {time!r} as a count of events."
        )
    if isinstance(time, float | np.floating):
        if not 0 <= time <= 1:
            raise InputError(f"A share of the stream is from 0 to 1, not {time}.")
        return round(time * len(stream))
    if not stream.source.timed:
        raise InputError(f"These ratings have no timestamps, so {time!r} means nothing in them.")
    try:
        seconds = pd.to_datetime(time, utc=True, format="ISO8601").timestamp()
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{time!r} is not a position, a share such as 50% or a date such as 1998-01-31."
        ) from None
    if seconds > stream.timestamp[-1] and not clamp:
        last = pd.Timestamp(stream.timestamp[-1], unit="s")
        raise InputError(f"{time} is after the last rating, which is from {last:%Y-%m-%d %H:%M}.")
    return int(np.searchsorted(stream.timestamp, seconds))


def _number_in(text: str) -> Time:
    if re.fullmatch(r"-?\d+(_\d+)*|\d{1,3}(,\d{3})+", text):
        return int(text.replace(",", ""))
    if share := re.fullmatch(r"(\d*\.?\d+) ?(%?)", text):
        if share[2] and float(share[1]) > 100:
            raise InputError(f"A share of the stream is at most 100%, not {text}.")
        return float(share[1]) / (100 if share[2] else 1)
    return text
