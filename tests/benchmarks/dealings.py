"""The figures of docs/dealings.md on bitcoin-otc.

python tests/benchmarks/dealings.py
"""

import numpy as np
import pandas as pd

import trustsim
from scenarios.measures.decisions import auc_and_precision, calibration, decision_measures

POLICIES = [
    ("wary", {}),
    ("wary", {"own_record": False}),
    ("wary", {"reply": False}),
    ("wary", {"own_record": False, "reply": False}),
    ("calibrated", {}),
    ("beta-reputation", {}),
    ("trust", {}),
    ("beta-reputation", {"memory": 1, "calibrate": False}),
]


def on_bitcoin():
    stream = trustsim.read_ratings("bitcoin-otc")
    lost, half, rows = stream.rating < 0, len(stream) // 2, {}
    # Dealings with a partner whom nobody has yet rated badly.
    clean = (pd.Series(lost).groupby(stream.item).cumsum() == lost).to_numpy()
    for name, settings in POLICIES:
        sim = trustsim.Simulation(stream, name, **settings).run()
        risk = sim.decisions(below=0)["risk"].to_numpy()
        row = {}
        for stake in (1, 10):
            measures = decision_measures(
                risk, sim.decisions(0, stake)["act"].to_numpy(), lost, stake
            )
            row |= {f"{key} {stake}": measures[key] for key in ("payoff", "payoff_always")}
        row |= {key: measures[key] for key in ("auc", "average_precision", "calibration_error")}
        row |= {f"late {key}": x for key, x in auc_and_precision(risk[half:], lost[half:]).items()}
        row |= {f"clean {key}": x for key, x in auc_and_precision(risk[clean], lost[clean]).items()}
        rows[f"{name} {settings or ''}"] = row
        if len(rows) == 1:
            print(calibration(risk, lost).round(3))
    print(f"{np.sum(lost & clean):,} of {lost.sum():,} losses are a partner's first")
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    on_bitcoin()
