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
    return worst_liked(stream)


def worst_liked(stream):
    """Among the items with 20 to 40 ratings."""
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


@pytest.mark.parametrize(("count", "share"), [(300, 0.5), (1000, 0.7)])
def test_an_item_that_gets_better_is_not_locked(stream, target, count, share):
    raters = [*stream.user_ids[100:], *strangers(500)][:count]
    ratings = stream.scale.snap(np.random.default_rng(0).normal(4.3, 0.8, count))
    free = shift(stream, target, raters, ratings, "calibrated")
    assert free > 1
    assert shift(stream, target, raters, ratings) > share * free


@pytest.mark.parametrize(("count", "quorum"), [(130, None), (40, 10)])
def test_past_the_quorum_each_account_buys_a_hundredth(stream, target, count, quorum):
    some, more = (shift(stream, target, strangers(count + n), 5, quorum=quorum) for n in (0, 30))
    assert more - some == pytest.approx(0.3, abs=0.07)


def test_without_give_mild_ratings_cannot_creep(stream, target):
    ratings = stream.scale.snap(np.linspace(2, 4, 600) + np.resize([-0.3, 0, 0.3], 600))
    crowd = (stream, target, strangers(600), ratings)
    assert shift(*crowd, quorum=1000, give=0) < 0.2 < shift(*crowd, quorum=1000)


def test_a_fifth_of_a_small_community_is_a_quorum():
    stream = SyntheticCommunity(users=40, items=30, ratings=900).stream()
    assert shift(stream, "1", strangers(8), 1) > -0.25
    assert shift(stream, "1", strangers(47), 1) < -0.5


def test_the_quorum_grows_with_a_large_community():
    stream = SyntheticCommunity(users=4000, items=1000, ratings=40_000).stream()
    crowd = (stream, worst_liked(stream), strangers(200), 5)
    assert shift(*crowd) < 0.2
    assert shift(*crowd, quorum=100) > 0.8
