"""MAE / RMSE of each event, predicted from those before it, with `bias` filling any gaps.

python tests/benchmarks/accuracy.py
"""

import numpy as np
from common import STREAMS, heading, row
from peer_jobs import river

import trustsim

POLICIES = [
    ("bias", {}),
    ("trust", {}),
    ("pearson", {}),
    ("user-knn", {}),
    ("item-knn", {}),
    ("mf", {}),
    ("calibrated", {}),
    ("calibrated", {"sway": 0}),
    ("robust", {}),
    ("vouched", {}),
    ("profile-trust", {}),
    ("influence-limiter", {}),
    ("wary", {}),
    ("beta-reputation", {}),
]


def predictions(stream, policy, **settings):
    return trustsim.Simulation(stream, policy, **settings).run().predictions()["prediction"]


def errors(stream, predicted, start=0):
    error = (np.asarray(predicted) - stream.rating)[start:]
    return f"{np.abs(error).mean():.3f} / {(error**2).mean() ** 0.5:.3f}"


def cell(stream, policy, start=0, **settings):
    own = predictions(stream, policy, **settings)
    coverage = f" ({own.notna().mean():.0%})" if own.isna().any() else ""
    return errors(stream, own.fillna(predictions(stream, "bias")), start) + coverage


def rivers(stream):
    predicted = river(stream.to_frame()[["user", "item", "rating"]])()
    return errors(stream, np.clip(predicted, stream.scale.low, stream.scale.high))


if __name__ == "__main__":
    streams = [trustsim.read_ratings(name) for name in STREAMS]
    heading("MAE / RMSE (coverage)", "Policy", *STREAMS)
    for policy, settings in POLICIES:
        name = ", ".join([f"`{policy}`", *(f"`{key}={x}`" for key, x in settings.items())])
        row(name, *(cell(stream, policy, **settings) for stream in streams))
    row("River's `BiasedMF`", *map(rivers, streams))
    for policy in ("calibrated", "robust"):
        row(f"`{policy}`, second half", *(cell(s, policy, len(s) // 2) for s in streams))
