"""Array types, and a few operations on arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.compute.kernels import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Numbers = NDArray[Any]  # Whole or not.
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any  # One element of `Records`. Kernels read its fields as attributes.


@kernel
def count_below(values: Ints, bound: int) -> int:
    """How many of the sorted values are below the bound. It compiles quicker than searchsorted."""
    low, size = 0, len(values)
    if size == 0 or values[size - 1] < bound:
        return size
    while size > 1:
        half = size // 2
        low += half * (values[np.uint64(low + half - 1)] < bound)
        size -= half
    return low + int(values[low] < bound)


def record(**fields: Any) -> np.dtype[Any]:
    """The type of a record with these fields."""
    return np.dtype(list(fields.items()), align=True)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, end to end."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum()))


def copied(array: NDArray[Any]) -> NDArray[Any]:
    """As `array.copy()`, and quicker for records."""
    return _plain(array).copy().view(array.dtype)


def picked(array: NDArray[Any], chosen: Flags) -> NDArray[Any]:
    """As `array[chosen]`, and quicker for records."""
    return _plain(array)[chosen].view(array.dtype)


def grown(array: NDArray[Any], size: int, fill: object = 0) -> NDArray[Any]:
    """The array, or a longer copy if it has fewer than `size` rows. Growth is geometric."""
    if size <= len(array):
        return array
    longer = np.zeros((max(size, len(array) * 5 // 4), *array.shape[1:]), array.dtype)
    _plain(longer)[: len(array)] = _plain(array)
    if fill:
        longer[len(array) :] = fill
    return longer


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    """Records as blocks of bytes, which NumPy copies ten times as fast as it does their fields."""
    return array.view(f"V{array.itemsize}") if array.dtype.names else array
