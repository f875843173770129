"""The estimates of `trustsim/estimates.py` beside measurements, in CPU seconds.

python tests/benchmarks/estimates.py policies [POLICY ...]      A replay, and 1,000 lists.
python tests/benchmarks/estimates.py scenarios [SCENARIO ...]   A run with default settings.

The variable DATA lists the ratings: data sets' names, or such as dense:200000 or sparse:100000.
Each job is first done on a few ratings, so that compiling does not count.
"""

import os
import tempfile

import numpy as np
from common import heading, row, run_named, timed
from growth import ratings_file

import trustsim
from scenarios.framework.loading import SCENARIOS
from trustsim.estimates import Counts, seconds_of_run

DATA = os.environ.get("DATA", "ml-100k,dense:200000,sparse:100000").split(",")


def streams():
    with tempfile.TemporaryDirectory() as folder:
        for name in DATA:
            shape, _, ratings = name.partition(":")
            source = ratings_file(folder, shape, int(ratings)) if ratings else name
            yield name, trustsim.read_ratings(source)


def show(job, data, estimate, measured):
    row(job, data, f"{estimate:.2f}", f"{measured:.2f}", f"{estimate / measured:.1f}")


def replay_and_lists(policy, stream):
    sim = trustsim.Simulation(stream, policy, threads=1)
    users = np.random.default_rng(0).choice(stream.user_ids, 200).repeat(5)
    positions = np.tile(np.linspace(len(stream) // 2, len(stream), 5).astype(int), 200)
    return timed(lambda: sim.run().answers())[2], timed(sim.lists, users, positions)[2]


def policies(*names):
    for data, stream in streams():
        counts = Counts.of(stream)
        for policy in (trustsim.POLICIES[name] for name in names or trustsim.POLICIES):
            replay_and_lists(policy, stream.take(slice(5_000)))
            replay, lists = replay_and_lists(policy, stream)
            show(f"{policy.name}: replay", data, counts.seconds(policy, 1), replay)
            show(f"{policy.name}: lists", data, counts.seconds(policy, 0, 1_000), lists)


def scenarios(*names):
    for data, stream in streams():
        for name in names or SCENARIOS:
            own = name in ("feedback", "market")  # They make their own ratings.
            if own and data != DATA[0]:
                continue
            scenario = trustsim.load_scenario(name, **({} if own else {"data": stream}))
            for policy in scenario.policies:
                replay_and_lists(policy, stream.take(slice(5_000)))
            estimate = seconds_of_run(scenario, None)
            show(name, "its own" if own else data, estimate, timed(scenario.run)[2])


if __name__ == "__main__":
    heading("CPU seconds", "Job", "Data", "Estimate", "Measured", "Ratio")
    run_named(policies, scenarios)
