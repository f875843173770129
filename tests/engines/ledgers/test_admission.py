"""What the band of `robust` holds back, and what it lets through."""

import numpy as np
import pytest

from engines.store.scale import Scale
from principals.simulation import Simulation
from principals.stream import Stream
from scenarios.attacks.attack import Attack
from scenarios.data.ratings import read_ratings
from scenarios.data.synthetic import SyntheticCommunity
from tests.benchmarks.review_bomb import CASES, both, gaps

CIAO = "user,item,_,_,rating,timestamp"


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
def test_a_crowd_short_of_eight_to_one_barely_moves_an_item(stream, target, count, rating):
    assert abs(shift(stream, target, strangers(count), rating)) < 0.25
    assert abs(shift(stream, target, strangers(count), rating, "calibrated")) > 0.7


def test_rating_again_and_again_is_no_crowd(stream, target):
    ratings = np.random.default_rng(0).choice([1, 3, 5, 5, 5], 3000)
    assert shift(stream, target, strangers(10) * 301, np.append(ratings, [5] * 10)) < 0.25


def test_an_item_that_gets_better_is_not_locked(stream, target):
    raters = stream.user_ids[100:500]
    ratings = stream.scale.snap(np.random.default_rng(0).normal(4.3, 0.8, len(raters)))
    free = shift(stream, target, raters, ratings, "calibrated")
    assert free > 1
    assert shift(stream, target, raters, ratings) == pytest.approx(free, abs=0.25)


def test_a_quorum_takes_the_place_of_eight_to_one(stream, target):
    assert shift(stream, target, strangers(60), 5, quorum=50) > 1
    assert shift(stream, target, strangers(600), 5, quorum=1000) < 0.25


def test_mild_ratings_cannot_creep(stream, target):
    ratings = stream.scale.snap(np.linspace(2.8, 4, 150) + np.resize([-0.3, 0, 0.3], 150))
    crowd = (stream, target, strangers(150), ratings)
    assert shift(*crowd) < 0.25 < shift(*crowd, "calibrated") / 2


@pytest.fixture(scope="module", params=[Scale(1, 5, 1), Scale(0, 10, 1)], ids=["stars", "tens"])
def runs(request):
    small, scale = SyntheticCommunity(users=200, items=100, ratings=4000).stream(), request.param
    ratings = scale.snap(scale.low + (small.rating - 1) / 4 * (scale.high - scale.low))
    return both(Stream.of(small.user, small.item, ratings, scale=scale))


@pytest.mark.parametrize("fakes", [1, 3, 10, 100])
@pytest.mark.parametrize("case", CASES)
def test_ten_honest_raters_to_each_earlier_fake_win(runs, case, fakes):
    assert gaps(runs, fakes, CASES[case], draws=10 if fakes < 100 else 1).mean() <= 0.25


@pytest.mark.parametrize("ratio", [10, 30])
def test_ten_zeros_do_not_outweigh_a_hundred_nines(runs, ratio):
    assert gaps(runs, 10, (0, 0.9, 0), draws=1, ratio=ratio) <= 0.25


@pytest.mark.parametrize("harshest", [2, 5, 10, 25])
def test_fakes_cannot_prolong_the_lock_by_softening(stream, harshest):
    honest = stream.scale.snap(np.random.default_rng(0).normal(4.2, 0.8, 300))
    ratings = [*[1] * harshest, *[2] * (30 - harshest), *honest]

    def opinion(policy):
        sim = Simulation(stream, policy).run()
        sim.append(strangers(330), "new", ratings)
        return sim.principal(stream.user_ids[0]).predict("new")

    assert opinion("robust") == pytest.approx(opinion("calibrated"), abs=0.25)


def test_raters_who_are_held_back_are_no_evidence_in_a_list(stream, target):
    sim = Simulation(stream, "robust").run()
    sim.append("asker", "elsewhere", 3)

    def place():
        return [item for item, _ in sim.principal("asker").recommend(400)].index(target)

    def evidence(position):
        item = sim.community.items.numbers([target])
        return sim.community.ledgers[0].evidence(item, np.array([position]), None)[0]

    before, start = place(), sim.position
    sim.append(strangers(20), target, 5)
    pressed, middle = place(), sim.position
    sim.append(strangers(100)[20:], target, 5)
    assert place() == pytest.approx(pressed, abs=2)
    assert pressed < before
    assert evidence(start) < evidence(middle) == evidence(sim.position) < evidence(start) + 15

    sim.community.quarantine(sim.community.users.numbers(strangers(100)))
    assert evidence(sim.position) == evidence(start) < evidence(middle)


def test_a_dozen_single_ratings_do_not_list_a_new_item(data):
    stream = read_ratings(data / "ciaodvd/movie-ratings.txt", columns=CIAO).take(slice(36_000))
    audience = stream.user_ids[stream.user[-40:]]

    def listed(accounts):
        sim = Simulation(stream, "robust").run()
        sim.append(strangers(accounts), "new", 5)
        return np.mean(["new" in dict(sim.principal(user).recommend(10)) for user in audience])

    assert listed(12) == 0
    assert listed(300) > 0.1


@pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="A known miss: 18 accounts outvote 0 to 2 raters"
)
def test_published_profiles_move_little_rated_items_no_further_than_under_trust(data):
    stream, targets = read_ratings(data / "ml-100k/u.data"), ["1486", "1321", "822", "1563", "1532"]
    attack = Attack(file=data / "attacks/tna-18.csv", targets=targets)

    def moved(policy):
        sims = [Simulation(stream, policy, interventions=some).run() for some in ([attack], [])]
        users = stream.user_ids[::50]
        said = [[sim.principal(u).predict(i) for u in users for i in targets] for sim in sims]
        return np.nanmean(np.subtract(*np.array(said, float)))

    assert moved("robust") <= moved("trust")
