"""How well each detector finds fakes: injected ones, or those of a labelled data set.

python tests/benchmarks/detection.py ml-100k
python tests/benchmarks/detection.py profiles.txt --labels labels.txt
"""

import argparse
from itertools import product

import pandas as pd

from scenarios.attacks.profiles import PROFILES
from scenarios.data.labels import read_labels
from scenarios.detectors.detector import DETECTORS
from scenarios.detectors.verdicts import detection
from trustsim import Attack, Detector, Simulation, read_ratings


def against_attacks(stream, seeds):
    def watched(seed, *attacks):
        detectors = [Detector(method=method) for method in DETECTORS]
        sim = Simulation(stream, interventions=[*attacks, *detectors], seed=seed, threads=1)
        return detection(sim.run(), list(DETECTORS)).set_index("detector")

    print("False alarms:", (watched(0)["flagged"] / len(stream.user_ids)).round(4).to_dict())
    runs = {
        (filler, profile, seed): watched(seed, Attack(profile=profile, filler=filler, profiles=47))
        for filler, profile, seed in product(("5%", "100%"), PROFILES, range(seeds))
    }
    table = pd.concat(runs, names=["filler", "profile", "seed"]).drop(columns="flagged")
    return table.groupby(["filler", "profile", "detector"], sort=False).mean()


def against_labels(stream, labels):
    sim, rows = Simulation(stream, "bias").run(), []
    for least, method in product((1, 10), DETECTORS):
        scores = Detector(method=method, least_ratings=least).scores(sim)
        scores = scores[scores.index.isin(labels)]
        fake = scores.index.map(labels).to_numpy(bool)
        auc = (scores.rank()[fake].mean() - (fake.sum() + 1) / 2) / (~fake).sum()
        rows.append((method, least, len(fake), fake.sum(), auc))
    return pd.DataFrame(rows, columns=["detector", "least_ratings", "users", "fakes", "auc"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--labels", help="Score these users, in place of injecting attacks")
    parser.add_argument("--seeds", type=int, default=1)
    asked = parser.parse_args()
    stream = read_ratings(asked.data)
    if asked.labels:
        print(against_labels(stream, read_labels(asked.labels)).round(3).to_string())
    else:
        print(against_attacks(stream, asked.seeds).round(3).to_string())
