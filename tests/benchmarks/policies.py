"""Each policy's cost: replays on dense and sparse data, a fold, a step and a seek.

python tests/benchmarks/policies.py [POLICY...]
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from peer_jobs import best_of
from peers import heading, replay, row

import trustsim

DATA = ("ml-100k", "ciaodvd", "ml-1m-retimed")


def replay_cost(policy, name):
    stream = trustsim.read_ratings(name)
    replay(stream.take(slice(len(stream) // 50)), policy)  # Loads the kernels.
    if len(stream) <= 200_000:  # Peak memory would be that of the process that started this one.
        return f"{min(timed(replay, stream, policy) for _ in range(3)):.2f} s"
    seconds = timed(replay, stream, policy)
    return f"{seconds:.2f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"


def timed(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def latencies(policy):
    """Median milliseconds: of steps from the middle of ml-100k, and of a seek and a prediction."""
    stream = trustsim.read_ratings("ml-100k")
    sim, events = trustsim.Simulation(stream, policy).run(0.5), stream.to_frame()
    steps = [timed(sim.step) for _ in range(3000)]

    def seek_and_predict(position):
        sim.seek(position).principal(events["user"][position]).predict(events["item"][position])

    seeks = [
        timed(seek_and_predict, n) for n in np.random.default_rng(0).integers(len(stream), size=300)
    ]
    return [f"{np.median(times) * 1e3:.2f} ms" for times in (steps, seeks)]


if __name__ == "__main__":
    fold = next(trustsim.folds(trustsim.read_ratings("ml-100k", order="file")))
    heading("Policies", "Policy", *DATA, "Fold u1", "Step", "Seek and predict")
    # A process for each replay, so that each has its own peak memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for policy in sys.argv[1:] or trustsim.POLICIES:
            replays = [fresh.submit(replay_cost, policy, name).result() for name in DATA]
            seconds = best_of(2, lambda policy=policy: trustsim.evaluate(*fold, policy))[1]
            row(policy, *replays, f"{seconds:.2f} s", *latencies(policy))
