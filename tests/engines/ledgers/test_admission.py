"""What the band of `robust` holds back, and what it lets through."""

import numpy as np
import pytest

from principals.simulation import Simulation
from scenarios.data.synthetic import SyntheticCommunity


@pytest.fixture(scope="module")
def stream():
    return SyntheticCommunity(users=600, items=400, ratings=20_000).stream()


@pytest.fixture(scope="module")
def target(stream):
    """The worst liked of the items with 20 to 40 ratings."""
    items = stream.to_frame().groupby("item")["rating"].agg(["count", "mean"])
    return items[items["count"].between(20, 40)]["mean"].idxmin()


def shift(stream, target, users, ratings, policy="robust", **settings):
    """How far these ratings of the target move some users' predictions of it."""
    sim = Simulation(stream, policy, **settings).run()
    audience = [sim.principal(user) for user in stream.user_ids[:20]]
    before = [principal.predict(target) for principal in audience]
    sim.append(users, target, ratings)
    return np.subtract([principal.predict(target) for principal in audience], before).mean()


def strangers(count):
    return [f"stranger {number}" for number in range(count)]


@pytest.mark.parametrize("rating", [1, 5])
@pytest.mark.parametrize("count", [47, 95])
def test_a_crowd_below_the_quorum_barely_moves_an_item(stream, target, count, rating):
    assert abs(shift(stream, target, strangers(count), rating)) < 0.25
    assert abs(shift(stream, target, strangers(count), rating, "calibrated")) > 0.7


def test_rating_again_and_again_is_no_crowd(stream, target):
    ratings = np.random.default_rng(0).choice([1, 3, 5, 5, 5], 3000)
    assert shift(stream, target, strangers(10) * 301, np.append(ratings, [5] * 10)) < 0.25


def test_an_item_that_gets_better_is_not_locked(stream, target):
    raters = stream.user_ids[100:400]
    ratings = stream.scale.snap(np.random.default_rng(0).normal(4.3, 0.8, len(raters)))
    free = shift(stream, target, raters, ratings, "calibrated")
    assert free > 1
    # Not all the way: held ratings were capped around the old offset.
    assert shift(stream, target, raters, ratings) > 0.7 * free


def test_a_lower_quorum_yields_sooner(stream, target):
    assert shift(stream, target, strangers(47), 5, quorum=10) > 0.7


def test_a_fifth_of_a_small_community_is_a_quorum():
    stream = SyntheticCommunity(users=40, items=30, ratings=900).stream()
    assert shift(stream, "1", strangers(8), 1) > -0.25
    assert shift(stream, "1", strangers(47), 1) < -0.7
