"""How far predictions follow five items that become 1.5 stars better, by number of new raters."""

import numpy as np

from trustsim import Simulation, SyntheticCommunity

RATERS = (100, 200, 300, 500, 900)


def followed(stream, policy):
    items = stream.to_frame().groupby("item")["rating"].agg(["count", "mean"])
    means = items[items["count"].between(20, 40)]["mean"].nsmallest(5)
    sim, rng = Simulation(stream, policy, threads=1).run(), np.random.default_rng(0)
    audience, raters = stream.user_ids[:10], stream.user_ids[10:]

    def opinion():
        return np.mean([sim.principal(u).predict(item) for u in audience for item in means.index])

    before = opinion()
    for start, stop in zip((0, *RATERS), RATERS, strict=False):
        for item, mean in means.items():
            ratings = stream.scale.snap(rng.normal(mean + 1.5, 0.9, stop - start))
            sim.append(raters[start:stop], item, ratings)
        yield f"{stop}: {opinion() - before:.2f}"


if __name__ == "__main__":
    for community in SyntheticCommunity(), SyntheticCommunity(users=6000, ratings=300_000):
        for policy in ("calibrated", "robust"):
            print(f"{community.users} users, {policy}", *followed(community.stream(), policy))
