"""`user-knn` and `item-knn` beside Surprise, and `mf` beside River, on one thread in CPU time.

python tests/benchmarks/victims.py folds | shifts | stream
"""

import numpy as np
import pandas as pd
import surprise
from common import STREAMS, published_attacks, run_named, timed
from peer_jobs import best_of, river

import trustsim
from scenarios.attacks.plan import Plan

PEERS = {
    "user-knn": (surprise.KNNWithMeans, {"name": "pearson"}),
    "item-knn": (surprise.KNNBaseline, {"name": "pearson_baseline", "user_based": False}),
}
PAIR = ["user", "item"]


def show(rows):
    print(pd.DataFrame(rows).T.sort_index().round(4).to_string())


def theirs(policy, train, test):
    """Surprise's predictions, and its wall and CPU time to fit and predict."""
    kind, similarity = PEERS[policy]
    reader = surprise.Reader(rating_scale=(train.scale.low, train.scale.high))
    data = surprise.Dataset.load_from_df(train.to_frame()[[*PAIR, "rating"]], reader)
    known, pairs = data.build_full_trainset(), test.to_frame()[PAIR].to_numpy().tolist()

    def job():
        model = kind(sim_options=dict(similarity), verbose=False).fit(known)
        return np.array([model.predict(user, item).est for user, item in pairs])

    return timed(job)


def folds():
    rows = {}
    for fold, (train, test) in enumerate(
        trustsim.folds(trustsim.read_ratings("ml-100k", order="file"))
    ):
        for policy in PEERS:
            job = lambda: trustsim.evaluate(train, test, policy, threads=1)  # noqa: B023, E731
            (score, _, own), (peer, _, seconds) = best_of(3, job), theirs(policy, train, test)
            rows[policy, f"u{fold + 1}"] = {
                "mae": score.mae, "mae_all": score.mae_all, "coverage": score.coverage,
                "Surprise": np.abs(peer - test.rating).mean(),
                "equal": (np.abs(peer - score.predictions) < 1e-4).mean(),
                "seconds": own, "Surprise's": seconds, "times as fast": seconds / own,
            }  # fmt: skip
    show(rows)


def shifts():
    """The targets' mean shift over all users, from training on all ratings and the fakes'."""
    clean, rows = trustsim.read_ratings("ml-100k"), {}
    for name, chosen in published_attacks().items():
        attack = trustsim.Attack(**chosen)
        plan = Plan(attack, clean, seed=0)
        events = trustsim.Simulation(clean, "bias", interventions=[attack]).run().predictions()
        attacked = trustsim.read_ratings(events[[*PAIR, "rating", "timestamp"]])
        pairs = pd.MultiIndex.from_product([clean.user_ids, plan.item_ids[plan.targets]])
        pairs = pairs.difference(pd.MultiIndex.from_frame(clean.to_frame()[PAIR])).to_frame()
        test = trustsim.Stream.of(pairs[0], pairs[1], np.ones(len(pairs)), scale=clean.scale)
        for policy in PEERS:
            own = [trustsim.evaluate(s, test, policy).predictions for s in (clean, attacked)]
            peer = [theirs(policy, s, test)[0] for s in (clean, attacked)]
            shift, peers = own[1] - own[0], peer[1] - peer[0]
            rows[policy, name] = {
                "covered": np.isfinite(shift).mean(), "shift": np.nanmean(shift),
                "Surprise, same pairs": peers[np.isfinite(shift)].mean(), "Surprise": peers.mean(),
            }  # fmt: skip
    show(rows)


def stream():
    rows = {}
    for name in STREAMS:
        events = trustsim.read_ratings(name)
        job = lambda: trustsim.Simulation(events, "mf", threads=1).run().predictions()  # noqa: B023, E731
        *_, seconds = best_of(5, job)
        *_, peers = timed(river(events.to_frame()[[*PAIR, "rating"]]))
        rows[name] = {"seconds": seconds, "River's": peers, "times as fast": peers / seconds}
    show(rows)


if __name__ == "__main__":
    run_named(folds, shifts, stream)
