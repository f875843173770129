"""Halving the first run's wait, by compiling on a second core.

Numba compiles one kernel at a time in a process. A run begins with those of `trust`, so another
process compiles those that it will need next, and leaves them in the cache that the two share.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from engines.compute import kernels
from principals.prediction.crew import Threads


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Keep that process going meanwhile, if nothing has been compiled yet and there is a core."""
    cache = kernels.CACHE_FOLDER
    if not cache or any(cache.rglob("*.nbi")) or Threads().size == 1:
        yield
        return
    command = [sys.executable, "-P", "-m", __name__]  # -P keeps the user's own files out of it.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        finally:
            helper.terminate()


if __name__ == "__main__":
    import gc

    gc.disable()
    from principals.simulation import Simulation
    from scenarios.data.synthetic import SyntheticCommunity

    stream = SyntheticCommunity(users=300, items=300, ratings=600).stream()
    for policy in ("mf", "robust"):
        sim = Simulation(stream, policy, threads=1).run()
        sim.predictions()
        sim.lists(stream.user_ids, len(stream))
