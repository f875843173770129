"""What the benchmarks share: Markdown tables, timing, and the choice of a job by its name."""

import os
import sys
import time
from pathlib import Path

STREAMS = ("ml-100k", "ml-latest-small", "ciaodvd")
PUBLISHED = {  # Files of fake profiles for ml-100k, each with its targets.
    "pga-28.csv": "1019,947,598,576,517",
    "aush-18.csv": "1019,947,598,576,517",
    "tna-18.csv": "1486,1321,822,1563,1532",
}


def published_attacks():
    """The settings of each published attack, by name. The files are in TRUSTSIM_DATA/attacks."""
    folder = Path(os.environ["TRUSTSIM_DATA"], "attacks")
    return {name: {"file": folder / name, "targets": ids} for name, ids in PUBLISHED.items()}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def timed(work, *arguments, **keywords):
    """The result of one call, its wall seconds and its CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments, **keywords)
    return result, time.perf_counter() - wall, time.process_time() - cpu


def run_named(*jobs):
    """Run the job that the first argument names, with the other arguments."""
    named = {job.__name__: job for job in jobs}
    if len(sys.argv) < 2 or sys.argv[1] not in named:
        raise SystemExit(f"Name a job: {', '.join(named)}")
    named[sys.argv[1]](*sys.argv[2:])
