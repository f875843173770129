"""The peers' side of the benchmarks. It runs in their own environment, without trustsim.

Usage: python peer_jobs.py JOB REPEATS FILE... It prints one line of JSON.
"""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
import pandas as pd

K = 30


def river(events):
    from river import optim, reco

    rows = list(events.itertuples(index=False, name=None))

    def replay():
        model = reco.BiasedMF(
            n_factors=10,
            bias_optimizer=optim.SGD(0.025),
            latent_optimizer=optim.SGD(0.05),
            weight_initializer=optim.initializers.Zeros(),
            latent_initializer=optim.initializers.Normal(mu=0, sigma=0.1, seed=73),
            l2_bias=0,
            l2_latent=0,
        )
        predictions = []
        for user, item, rating in rows:
            predictions.append(model.predict_one(user, item))
            model.learn_one(user, item, rating)
        return predictions

    return replay


def lenskit(train, test):
    """The scorer alone, called once a user, with no pipeline around it."""
    from lenskit.data import ItemList, from_interactions_df
    from lenskit.knn import UserKNNScorer

    def fold():
        scorer = UserKNNScorer(max_nbrs=K)
        scorer.train(
            from_interactions_df(train.rename(columns={"user": "user_id", "item": "item_id"}))
        )
        predictions, items = np.empty(len(test)), test["item"].to_numpy()
        for user, rows in test.groupby("user").indices.items():
            predictions[rows] = scorer(user, ItemList(items[rows])).scores()
        return predictions

    return fold


def cornac(train, test):
    from cornac.data import Dataset
    from cornac.models import UserKNN

    def fold():
        data = Dataset.from_uir(list(train.itertuples(index=False, name=None)))
        model = UserKNN(k=K, similarity="pearson", verbose=False).fit(data)
        users, items = data.uid_map, data.iid_map
        return [
            model.score(users[user], items[item]) if item in items else np.nan
            for user, item, _ in test.itertuples(index=False)
        ]

    return fold


def surprise(train, test):
    from surprise import Dataset, KNNWithMeans, Reader

    def fold():
        data = Dataset.load_from_df(train, Reader(rating_scale=(1, 5))).build_full_trainset()
        model = KNNWithMeans(k=K, sim_options={"name": "pearson"}, verbose=False).fit(data)
        return [answer.est for answer in model.test(test.itertuples(index=False, name=None))]

    return fold


def best_of(repeats, job):
    """The quickest of several runs, after one to warm up: its result, wall and CPU seconds."""
    result, times = job(), []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return result, *min(times)


def main(name, repeats, *files):
    frames = [pd.read_csv(file, usecols=["user", "item", "rating"]) for file in files]
    _, wall, cpu = best_of(int(repeats), globals()[name](*frames))
    package = "scikit-surprise" if name == "surprise" else name
    print(json.dumps({"wall": wall, "cpu": cpu, "version": version(package)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
