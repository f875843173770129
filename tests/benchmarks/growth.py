"""Each scenario and command as a user types it, at one size and at ten times that.

python tests/benchmarks/growth.py [WORD ...]     Only the rows that contain every word.

A cell is one run, with start-up and report. Run `trustsim run` first, to compile the kernels.
The variable MOST_SECONDS limits each. The whole table is slow, so choose rows.
"""

import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import heading, row

SIZES = (20_000, 200_000)  # Ratings.
MOST_SECONDS = int(os.environ.get("MOST_SECONDS", 300))  # Of CPU, after which a run is stopped.
TRUSTSIM = [sys.executable, "-m", "trustsim"]

ON_FILES = [
    "run replay --data {}",
    "run cold-start --data {}",
    "run initial-trust --data {}",
    "run attack --data {}",
    "run experts --data {}",
    "run screen --data {}",
    "run dealings --data {} --set peers=true",
    "run tournament --data {} --policy trust --policy mf --set seeds=1",
    "run audit --data {} --policy robust --policy mf",
    "run replay --data {} --policy vouched --policy user-knn --policy item-knn --policy mf",
    "sweep attack --data {} --policy trust --vary size=1%,5% --seeds 1",
    "inspect {}",
    "evaluate --data {}",
    "graph --data {} --out web.html",
    "step --data {}",
]
FEEDBACK = (
    "run feedback --set synthetic.users={} --set synthetic.items={} --set synthetic.ratings={}"
)
SELF_MADE = [
    ("dense", FEEDBACK, (250, 500, 20_000), (2_500, 1_581, 200_000)),
    ("sparse", FEEDBACK, (10_000, 4_000, 20_000), (100_000, 40_000, 200_000)),
    ("traders", "run market --set principals={}", (200,), (2_000,)),
    ("rounds", "run market --set rounds={}", (100,), (1_000,)),
]
ONCE = ["--help", "list", "run", "run feedback", "run tournament", "audit", "reproduce"]


def dense(random, ratings):
    """About 80 ratings a user. The catalogue grows as the root of the ratings."""
    items = round(500 * (ratings / SIZES[0]) ** 0.5)
    counts = random.lognormal(4.1, 0.75, ratings // 40).astype(int).clip(10, items // 2)
    return counts, 1 / (np.arange(items) + items / 20)


def sparse(random, ratings):
    """One to three ratings a user, of items whose popularity follows Zipf's law."""
    return random.integers(1, 4, ratings), 1 / np.arange(1, ratings // 5 + 1)


@cache
def ratings_file(folder, shape, ratings):
    """Users come one after another over three years, and each stays for some weeks."""
    random = np.random.default_rng(ratings)
    counts, appeal = {"dense": dense, "sparse": sparse}[shape](random, ratings)
    user = np.repeat(np.arange(len(counts)), counts)
    drawn = random.choice(len(appeal), len(user), p=appeal / appeal.sum())
    frame = pd.DataFrame({"user": user, "item": drawn}).query("user != item")
    frame = frame.drop_duplicates().head(ratings)
    user, item = frame["user"].to_numpy(), frame["item"].to_numpy()
    own, its = (random.normal(0, 0.55, (count, 4)) for count in (len(counts), len(appeal)))
    liking = 3.6 + own[user, 0] + its[item, 0] + (own[user, 1:] * its[item, 1:]).sum(axis=1)
    frame["rating"] = (liking + random.normal(0, 0.6, ratings)).round().clip(1, 5).astype(int)
    days = random.uniform(0, 1_000, len(counts))[user] + random.exponential(30, ratings)
    frame["timestamp"] = (1.5e9 + 86_400 * days).astype(int)
    path = Path(folder, f"{shape}-{ratings}.csv")
    frame.sort_values("timestamp").to_csv(path, index=False)
    return path


def cost(command, **environment):
    """CPU seconds and peak memory, and when the run said that it would be long."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as typed:
        typed.write(b"seek 50%\nstep 10\n")
        typed.seek(0)
        start, warned, last = time.perf_counter(), "", ""
        process = subprocess.Popen(
            [*TRUSTSIM, *shlex.split(command)], cwd=folder, env=os.environ | environment,
            stdin=typed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
        )  # fmt: skip
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (MOST_SECONDS, 2 * MOST_SECONDS))
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        for last in process.stderr:
            if "long run" in last:
                warned = f", warned after {time.perf_counter() - start:.0f} s"
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    stopped = os.waitstatus_to_exitcode(status) == -signal.SIGXCPU
    if status and not stopped:
        return f"failed: {last.strip()}"
    return f"{'over ' * bool(stopped)}{seconds:.1f} s, {usage.ru_maxrss / 1e3:.0f} MB{warned}"


def main(words):
    def wanted(*cells):
        return all(word in " ".join(cells) for word in words)

    heading("Growth", "Command", "Data", "Usual size", "Ten times that")
    with tempfile.TemporaryDirectory() as folder:
        for command in ON_FILES:
            for shape in ("dense", "sparse"):
                if wanted(command, shape):
                    files = (ratings_file(folder, shape, size) for size in SIZES)
                    costs = (cost(command.format(file)) for file in files)
                    row(f"`{command.format('D')}`", shape, *costs)
    for shape, command, *sizes in SELF_MADE:
        if wanted(command, shape):
            costs = (cost(command.format(*size)) for size in sizes)
            row(f"`{command.format(*sizes[0])}`", shape, *costs)

    heading("With no settings", "Command", "Cost")
    if wanted("run defaults"):
        with tempfile.TemporaryDirectory() as empty:
            row("`run`, the first time", cost("run", NUMBA_CACHE_DIR=empty))
    for command in ONCE:
        if wanted(command, "defaults"):
            row(f"`{command}`", cost(command))


if __name__ == "__main__":
    main(sys.argv[1:])
