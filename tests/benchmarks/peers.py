"""The time of a train/test fold beside the peers', in one run on one machine.

    python tests/benchmarks/peers.py [--python PEERS_PYTHON]

The peers live in .venv-peers, which uv builds on first use (LensKit brings PyTorch, several GB).
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from common import heading, row
from peer_jobs import best_of

import trustsim
from principals.prediction.crew import Threads

HERE = Path(__file__).parent
PEERS = ["lenskit>=2026.4", "cornac", "scikit-surprise", "pandas"]
REPEATS = 5


def peers_python():
    python = Path(".venv-peers/bin/python")
    if not shutil.which("uv"):
        raise SystemExit(
            "This needs uv (pip install uv), or --python with a Python that has the peers."
        )
    if not python.exists():
        subprocess.run(["uv", "venv", "--python", ">=3.13", ".venv-peers"], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, *PEERS], check=True)
    return python


def peer(python, name, *streams):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{n}.csv") for n in range(len(streams))]
        for stream, file in zip(streams, files, strict=True):
            stream.to_frame().to_csv(file)
        command = [python, HERE / "peer_jobs.py", name, str(REPEATS), *files]
        return json.loads(subprocess.check_output(command).splitlines()[-1])


def race(job, ours, theirs):
    """`ours` takes a number of threads. `theirs` maps names to the peers' figures."""
    walls = []
    for threads in (Threads().size, 1):
        _, wall, cpu = best_of(4 * REPEATS, lambda threads=threads: ours(threads))
        walls.append(wall)
        row(job, "trustsim", threads, f"{wall:.3f}", f"{cpu:.3f}", "")
    for name, figures in theirs.items():
        wall, cpu = figures["wall"], figures["cpu"]
        ratios = " / ".join(f"{wall / own:.1f}x" for own in walls)
        row("", f"{name} {figures['version']}", "default", f"{wall:.3f}", f"{cpu:.3f}", ratios)


def speed(python):
    heading("Speed", "Job", "Tool", "Threads", "Wall s", "CPU s", "Our lead, all cores / one")
    fold = next(trustsim.folds(trustsim.read_ratings("ml-100k", order="file")))
    theirs = {name: peer(python, name.lower(), *fold) for name in ("LensKit", "Cornac", "Surprise")}
    race("Fold u1", lambda n: trustsim.evaluate(*fold, k=30, threads=n), theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", help="a Python that has the peers already")
    arguments = parser.parse_args()
    speed(arguments.python or peers_python())
