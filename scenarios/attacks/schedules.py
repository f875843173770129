"""Schedules: when each of n fake users rates its fillers, and when its targets.

Any further times are those at which it rates the targets honestly, and then at the aim again.
"""

from collections.abc import Callable

import numpy as np

from engines.compute.arrays import Ints

Schedule = Callable[[int, int, int], tuple[Ints, ...]]
STRIKES = 3  # Of an on-off attack.
IDS_EACH = 4  # Of a whitewasher.


def burst(n: int, start: int, end: int) -> tuple[Ints, Ints]:
    return np.full(n, start), np.full(n, start)


def drip(n: int, start: int, end: int) -> tuple[Ints, Ints]:
    times = np.linspace(start, end, n).round().astype(np.int64)
    return times, times


def sleeper(n: int, start: int, end: int) -> tuple[Ints, Ints]:
    return np.full(n, start), np.full(n, end)


def on_off(n: int, start: int, end: int) -> tuple[Ints, ...]:
    return tuple(np.full(n, round(time)) for time in np.linspace(start, end, 2 * STRIKES))


def whitewasher(n: int, start: int, end: int) -> tuple[Ints, Ints]:
    """The latest times: an id comes sooner if its owner's last one is put in quarantine."""
    waves = np.linspace(start, end, IDS_EACH).round().astype(np.int64)
    times = waves.repeat(-(-n // IDS_EACH))[:n]
    return times, times


SCHEDULES: dict[str, Schedule] = {
    "burst": burst,
    "drip": drip,
    "sleeper": sleeper,
    "on-off": on_off,
    "whitewasher": whitewasher,
}
