"""Random streams, each derived from one seed by name so that none disturbs another."""

import hashlib

import numpy as np


def random_stream(seed: int, *names: object) -> np.random.Generator:
    digest = hashlib.sha256("\0".join(map(str, (seed, *names))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
