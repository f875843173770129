"""Random streams, each derived from one seed by name so that none disturbs another."""

import hashlib
from typing import Any

import numpy as np

from engines.compute.arrays import Floats, Ints
from engines.compute.kernels import piece


def random_stream(seed: int, *names: object) -> np.random.Generator:
    digest = hashlib.sha256("\0".join(map(str, (seed, *names))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def uniform_by_key(seed: int, name: str, keys: Ints) -> Floats:
    """A draw from 0 up to 1 for each 64-bit key, whatever other keys there are."""
    salt = random_stream(seed, name).integers(2**64, dtype=np.uint64)
    return (scrambled(keys ^ salt) >> np.uint64(11)) * 2.0**-53  # type: ignore[no-any-return]


@piece
def scrambled(bits: Any) -> Any:
    """Mix the bits of a 64-bit number, or of an array of them, as SplitMix64 does."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
