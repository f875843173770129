"""Cutting one stream into training and test sets."""

from collections.abc import Iterator

import numpy as np

from engines.errors import InputError
from principals.stream import Stream, require_streams
from principals.times import Time, events_before


def folds(stream: Stream, count: int = 5) -> Iterator[tuple[Stream, Stream]]:
    """Test on each of `count` consecutive parts in turn, and train on the rest.

    On MovieLens 100K, read with `order="file"`, these are its folds u1 to u5.
    """
    require_streams(stream)
    if not 2 <= count <= min(len(stream), 100):
        raise InputError(f"There can be 2 to 100 folds, each with a rating, not {count}.")
    part = np.arange(len(stream)) * count // len(stream)
    return ((stream.take(part != fold), stream.take(part == fold)) for fold in range(count))


def split(stream: Stream, at: Time = 0.8) -> tuple[Stream, Stream]:
    """Train on the events before a time, and test on the rest."""
    require_streams(stream)
    if not 0 < (cut := events_before(at, stream)) < len(stream):
        raise InputError(f"A split at {at} leaves nothing to train on, or nothing to test on.")
    return stream.take(slice(cut)), stream.take(slice(cut, None))
