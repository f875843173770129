"""How well each detector, scanning as ratings arrive, finds injected fakes.

python tests/benchmarks/detection.py ml-100k [--filler 5%]
"""

import argparse

import pandas as pd

from scenarios.attacks.profiles import PROFILES
from scenarios.detectors.detection import detection
from scenarios.detectors.detector import DETECTORS
from trustsim import Attack, Detector, Simulation, read_ratings


def against_attacks(stream, filler):
    def watched(*attacks):
        detectors = [Detector(method=method, period="10%") for method in DETECTORS]
        sim = Simulation(stream, "bias", interventions=[*attacks, *detectors], threads=1)
        return detection(sim.run(), list(DETECTORS)).set_index("detector")

    print("False alarms:", (watched()["flagged"] / len(stream.user_ids)).round(4).to_dict())
    runs = {
        profile: watched(Attack.of_those_that_apply(profile=profile, filler=filler))
        for profile in PROFILES
    }
    return pd.concat(runs)[["recall", "precision"]].unstack(sort=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--filler", default="auto")
    asked = parser.parse_args()
    print(against_attacks(read_ratings(asked.data), asked.filler).round(2).to_string())
